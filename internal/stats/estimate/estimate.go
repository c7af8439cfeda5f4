package estimate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/model/table"
)

// Result is the draws of an estimate.
type Result struct {
	// Definition says in a sentence what was estimated, and Quantity in a few words.
	Definition, Quantity string
	// Scale is that of the last comparison, or empty if the rows are plain averages. A slope is a difference.
	Scale Scale
	Rows  []Row
	// Warnings limit the answer, and Notes say what was assumed.
	Warnings, Notes []string
	// Condensed is how many rows stand for each large group of a sketch, or 0 if all are used.
	Condensed int
	// Work counts the values that were averaged.
	Work float64
}

// Row is one estimated quantity. What does not apply to it is empty.
type Row struct {
	By, Set []Value
	// Contrast and Between say what is compared, as in "yes - no".
	Contrast, Between string
	Category          string
	Time              *float64
	Draws             []float64 `json:"-"`
}

// plan is a spec in the terms of one model.
type plan struct {
	Spec
	Result
	population
	model *Model

	// settings holds the values of each column that is set, and contrasted those of the contrast.
	settings   [][]Value
	contrasted []Value
	slope      *Input
	slopeSD    float64
	// ungrouped lists the columns of groups that the rows are not given.
	ungrouped []string
	// unreached is the most draws in which a survival curve stays above one half, and latestMedian the latest typical time at which one crosses it.
	unreached    int
	latestMedian float64
	mu           sync.Mutex // guards Notes while rows are evaluated
}

// Compute answers a spec.
func (m *Model) Compute(ctx context.Context, spec Spec) (*Result, error) {
	p, err := m.plan(spec)
	if err != nil {
		return nil, err
	}
	return &p.Result, p.run(ctx)
}

func (m *Model) plan(spec Spec) (*plan, error) {
	p := &plan{Spec: spec, model: m}
	for _, step := range []func() error{p.Check, p.checkOutcome, p.readSettings, p.readContrast, p.readSlope, p.gather} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *plan) warn(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if text != "" && !slices.Contains(p.Warnings, text) {
		p.Warnings = append(p.Warnings, text)
	}
}

// noteRows keeps what the model remarks on a block of new rows, such as that it has new groups.
func (p *plan) noteRows(notes []string) {
	const most = 12
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, note := range notes {
		// What is assumed of trials, standard errors and a row's own mean bears on no average.
		ofOneRow := strings.HasPrefix(note, "The new rows give no ") || strings.HasPrefix(note, "The mean counts")
		if p.Newdata != nil && !ofOneRow && len(p.Notes) < most && !slices.Contains(p.Notes, note) {
			p.Notes = append(p.Notes, note)
		}
	}
}

// sets reports whether every row gets its value of a column from the spec.
func (p *plan) sets(name string) bool {
	return name == p.Contrast || slices.ContainsFunc(p.settings, func(values []Value) bool { return values[0].Column() == name })
}

// values reads typed values of a column, each once.
func (p *plan) values(in *Input, typed []string) (values []Value, err error) {
	for _, text := range typed {
		v, err := p.model.value(in, text)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(values, v) {
			values = append(values, v)
		}
		if slices.Contains(p.model.Predictors, in.Name) {
			p.warn("%s", in.outside(v.code, v.code))
		}
	}
	return values, nil
}

func (p *plan) readSettings() error {
	var names []string
	typed := map[string][]string{}
	for _, setting := range p.Set {
		name, value, ok := strings.Cut(setting, "=")
		for _, input := range p.model.Inputs { // whose name may itself hold "="
			if rest, found := strings.CutPrefix(setting, input+"="); found {
				name, value = input, rest
			}
		}
		name = strings.TrimSpace(name)
		if !ok {
			return fmt.Errorf("%.60q sets nothing: write a column and its value, as in age=50", setting)
		}
		if typed[name] == nil {
			names = append(names, name)
		}
		typed[name] = append(typed[name], value)
	}
	for _, name := range names {
		if name == p.Contrast {
			return fmt.Errorf("%s cannot be both set and contrasted: give the values to compare (--values)", name)
		}
		in, err := p.model.Input(name)
		if err != nil {
			return err
		}
		values, err := p.values(in, typed[name])
		if err != nil {
			return err
		}
		p.settings = append(p.settings, values)
	}
	return nil
}

func (p *plan) readContrast() error {
	if p.Contrast == "" {
		return nil
	}
	in, err := p.model.Input(p.Contrast)
	switch {
	case err != nil:
	case len(p.Values) > 0:
		p.contrasted, err = p.values(in, p.Values)
	case !p.model.Discrete(in):
		err = fmt.Errorf("%s has no levels: give two values to compare, such as its quartiles %s,%s, or take its slope (--values or --slope)", in.Name, in.About(0.25), in.About(0.75))
	default:
		p.contrasted = in.Values()
	}
	if err == nil && len(p.contrasted) < 2 {
		err = fmt.Errorf("a contrast needs two different values of %s", in.Name)
	}
	return err
}

func (p *plan) readSlope() (err error) {
	if p.Slope == "" {
		return nil
	}
	p.slope, err = p.model.Input(p.Slope)
	if err != nil {
		return err
	}
	if !p.slope.onScale() || p.slope.OnlySeen() {
		return fmt.Errorf("the model takes %s as categories, which have no slope: contrast them instead (--contrast)", p.Slope)
	}
	p.slopeSD = spread(p.slope.Sorted)
	return nil
}

// grid lists every combination of the settings, the last changing fastest.
func (p *plan) grid() [][]Value {
	grid := [][]Value{nil}
	for _, values := range p.settings {
		var longer [][]Value
		for _, earlier := range grid {
			for _, v := range values {
				longer = append(longer, append(slices.Clip(earlier), v))
			}
		}
		grid = longer
	}
	return grid
}

// variants lists the scenarios of one combination of settings: one for each contrasted value or step of a slope.
func (p *plan) variants(set []Value) (scenarios []scenario) {
	for _, v := range p.contrasted {
		scenarios = append(scenarios, scenario{values: append(slices.Clip(set), v)})
	}
	for i := 0; p.slope != nil && i < len(slopeSteps); i++ {
		scenarios = append(scenarios, scenario{set, slopeSteps[i]})
	}
	if scenarios == nil {
		return []scenario{{values: set}}
	}
	return scenarios
}

func (p *plan) run(ctx context.Context) error {
	o, combinations := p.outcome(), 1
	for _, values := range p.settings {
		combinations = min(combinations*len(values), mostValues)
	}
	variants := len(p.variants(nil))
	if err := p.checkSize(combinations*max(variants, len(p.pairs(min(len(p.contrasted), 1000)))), o.outputs); err != nil {
		return err
	}
	grid := p.grid()
	var scenarios []scenario
	for _, set := range grid {
		scenarios = append(scenarios, p.variants(set)...)
	}
	sums, err := p.averageOutcome(ctx, scenarios, o)
	if err != nil {
		return err
	}
	byGroup := make([][]Row, len(p.groups))
	for g, group := range p.groups {
		for s, set := range grid {
			rows, err := p.compareVariants(sums[g][s*variants:][:variants], Row{By: group.by, Set: set}, o)
			if err != nil {
				return err
			}
			byGroup[g] = append(byGroup[g], rows...)
		}
	}
	p.Rows = slices.Concat(byGroup...)
	if p.Between != "" {
		p.Rows, err = p.compareGroups(byGroup)
		if err != nil {
			return err
		}
	}
	p.describe(o)
	return nil
}

func (p *plan) averageOutcome(ctx context.Context, scenarios []scenario, o outcome) (averages, error) {
	switch {
	case p.MedianSurvival:
		return p.medians(ctx, scenarios)
	case p.RestrictedMean != 0:
		return p.restrictedMeans(ctx, scenarios)
	}
	return p.average(ctx, scenarios, o)
}

// pairs lists what to compare among n things, as the later and the earlier one.
func (p *plan) pairs(n int) (pairs [][2]int) {
	for a := 0; a == 0 || p.Pairs && a < n; a++ {
		for b := a + 1; b < n; b++ {
			pairs = append(pairs, [2]int{b, a})
		}
	}
	return pairs
}

// compareVariants turns the averages of one group and setting into rows like the given one.
func (p *plan) compareVariants(sums [][][]float64, like Row, o outcome) (rows []Row, err error) {
	pairs := [][2]int{{}}
	if p.contrasted != nil {
		pairs = p.pairs(len(p.contrasted))
	}
	for _, pair := range pairs {
		for k := range sums[0] {
			row := o.label(like, k)
			switch b, a := pair[0], pair[1]; {
			case p.contrasted != nil:
				row.Contrast = comparison(p.Spec.Scale, p.contrasted[b], p.contrasted[a])
				row.Draws, err = p.compare(p.Spec.Scale, sums[b][k], sums[a][k])
			case p.slope != nil:
				p.Result.Scale = Difference
				row.Draws, err = p.slopeOf([][]float64{sums[0][k], sums[1][k], sums[2][k], sums[3][k]})
			default:
				row.Draws = sums[0][k]
			}
			if err != nil {
				return nil, err
			}
			rows = append(rows, row)
		}
	}
	return rows, nil
}

// compareGroups compares the rows of groups that differ in their last column alone. Ratios of any kind are compared by their ratio.
func (p *plan) compareGroups(byGroup [][]Row) (rows []Row, err error) {
	scale, last := p.Spec.Scale, len(p.by)-1
	if p.contrasted != nil && scale.IsRatio() {
		scale = Ratio
	}
	for first, end := 0, 0; first < len(byGroup); first = end {
		for end < len(byGroup) && slices.Equal(p.groups[end].by[:last], p.groups[first].by[:last]) {
			end++
		}
		for _, pair := range p.pairs(end - first) {
			if (len(rows)+len(byGroup[0]))*p.model.Draws > mostValues {
				return nil, fmt.Errorf("%s has too many groups to compare in pairs: compare them with the first", p.Between)
			}
			for i, row := range byGroup[first+pair[0]] {
				other := byGroup[first+pair[1]][i]
				row.By, row.Between = row.By[:last], comparison(scale, row.By[last], other.By[last])
				row.Draws, err = p.compare(scale, row.Draws, other.Draws)
				if err != nil {
					return nil, err
				}
				rows = append(rows, row)
			}
		}
	}
	if rows == nil {
		return nil, fmt.Errorf("the rows have no two groups of %s to compare", p.Between)
	}
	return rows, nil
}

func comparison(scale Scale, b, a Value) string {
	if scale.IsRatio() {
		return b.String() + " / " + a.String()
	}
	return b.String() + " - " + a.String()
}

// compare holds b against a in each draw.
func (p *plan) compare(scale Scale, b, a []float64) ([]float64, error) {
	p.Result.Scale = cmp.Or(scale, Difference)
	out := make([]float64, len(a))
	switch scale {
	case Ratio:
		if !vec.InRange(a, 0, math.Inf(1)) || !vec.InRange(b, 0, math.Inf(1)) {
			p.warn("The averages are not positive in every draw, so their ratio means little. A difference suits them better.")
		}
		vec.Div(out, b, a)
	case OddsRatio:
		const slack = 1e-12 // of a sum of weights
		if !vec.InRange(a, 0, 1+slack) || !vec.InRange(b, 0, 1+slack) {
			return nil, fmt.Errorf("an odds ratio compares probabilities, but the average %s is %s: use a difference or a ratio",
				p.outcome().noun, table.FormatNumber(math.Round(100*vec.Sum(b)/float64(len(b)))/100))
		}
		for i := range out {
			out[i] = b[i] * max(1-a[i], 0) / (a[i] * max(1-b[i], 0))
		}
	default:
		vec.Sub(out, b, a)
	}
	if p.MedianSurvival {
		p.tieUnreached(out)
	}
	return out, nil
}
