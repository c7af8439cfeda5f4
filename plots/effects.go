package plots

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/chart"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/stats/diag"
	"github.com/mixwell/mixwell/internal/stats/estimate"
	"github.com/mixwell/mixwell/present"
)

// noGroup is the option group that asks for one line, though the formula has an interaction.
const noGroup = "-"

var (
	predictorOption = Option{Key: "x", Label: "Predictor", Type: "predictor", Default: "each"}
	setOption       = Option{Key: "set", Label: "Hold, as age=50, sex=f", Type: "text"}
	typicalOption   = Option{Key: "typical", Label: "Hold the rest at typical values", Type: "switch"}
	responseOption  = Option{Key: "observed", Label: "Response", Type: "response"}
)

func (v *view) estimator() (*estimate.Model, error) {
	return contents.Of(v.fit).Estimator(v.ctx, v.Observed)
}

// modelHas makes the test of whether a kind applies to a formula fit.
func modelHas(suits func(*estimate.Model) bool) func(context.Context, *fitcore.Fit) bool {
	return func(ctx context.Context, fit *fitcore.Fit) bool {
		model, err := contents.Of(fit).Estimator(ctx, "")
		return err == nil && suits(model)
	}
}

// band is the mean and the central interval of each of some estimates.
type band struct{ mean, lower, upper []float64 }

func (v *view) bandOf(rows [][]float64) (b band) {
	for _, draws := range rows {
		values, mean, lo, hi := sample(diag.Sorted([][]float64{draws})), math.NaN(), math.NaN(), math.NaN() // a few infinite draws leave the interval
		if len(values) == len(draws) {
			mean = values.mean()
		}
		if len(values) == len(draws) && contents.Of(v.fit).HasSpread() {
			lo, hi = values.interval(v.level())
		}
		b = band{append(b.mean, mean), append(b.lower, lo), append(b.upper, hi)}
	}
	return b
}

// lines are estimates along one column, a line for each label.
type lines struct {
	quantity string
	along    []estimate.Value
	labels   []string
	bands    []band
	// observations is where new ones would fall. It is empty unless there is one line, of rows that are all alike.
	observations band
	// remarks say how the other columns were treated.
	remarks []string
}

// linesOf splits an estimate's rows among lines, by their labels, which keep the order in which they first appear.
func (v *view) linesOf(result *estimate.Result, label func(estimate.Row) string) (l lines) {
	byLabel := map[string][][]float64{}
	for _, row := range result.Rows {
		if byLabel[label(row)] == nil {
			l.labels = append(l.labels, label(row))
		}
		byLabel[label(row)] = append(byLabel[label(row)], row.Draws)
	}
	l.quantity, l.bands = result.Quantity, lists.Map(l.labels, func(label string) band { return v.bandOf(byLabel[label]) })
	l.remarks = result.Warnings
	if result.Condensed > 0 {
		l.remarks = append(slices.Clip(l.remarks), fmt.Sprintf("Where an average has over %d rows, half as many stand for them, spread evenly over their predictions.", 2*result.Condensed))
	}
	return l
}

// settings returns what the options hold the model's columns at, but for those that vary.
func (v *view) settings(model *estimate.Model, varied ...string) (set []string, spec estimate.Spec) {
	isFor := func(name string) func(string) bool {
		return func(setting string) bool { return strings.HasPrefix(strings.ReplaceAll(setting, " =", "="), name+"=") }
	}
	set = estimate.List(v.Set...)
	for _, name := range model.Inputs {
		in, err := model.Input(name)
		switch {
		case slices.Contains(varied, name):
			set = slices.DeleteFunc(set, isFor(name))
		case !v.Typical || err != nil || slices.ContainsFunc(set, isFor(name)):
		case slices.Contains(model.Grouping, name) && !slices.Contains(model.Predictors, name):
			spec.Groups = estimate.None
		default:
			set = append(set, in.Typical().Setting())
		}
	}
	spec.Set, spec.Response = set, v.Observed
	return set, spec
}

// effect estimates along a predictor, with a line for each value of a second one, or for each category.
func (v *view) effect(model *estimate.Model, x *estimate.Input, second string, categories bool) (lines, error) {
	const gridPoints, mostLevels, mostLines = 32, 60, 6
	held, spec := v.settings(model, x.Name, second)
	along := model.Span(x, gridPoints)
	if model.Discrete(x) {
		along = model.Span(x, mostLevels)
	}
	spec.Set = slices.Concat(lists.Map(along, estimate.Value.Setting), held)
	if second != "" {
		in, err := model.Input(second)
		if err != nil {
			return lines{}, err
		}
		spec.Set = append(spec.Set, lists.Map(model.Few(in, mostLines), estimate.Value.Setting)...)
	}
	switch {
	case categories:
	case v.Survival != "":
		time, err := parseNumber(v.Survival)
		if err != nil {
			return lines{}, fmt.Errorf("the time %.40q: %w", v.Survival, err)
		}
		spec.Survival, spec.Parameter = []float64{time}, v.Parameter
	case v.Parameter != "":
		spec.Parameter = v.Parameter
	case model.Ordered:
		spec.Parameter = estimate.Mean
	case model.Expected == "" && model.Times != nil:
		spec.Survival = []float64{model.UsualTime()}
	}
	return contents.Memo(v.fit, fmt.Sprintf("effect %v %g %q", spec.Query(), v.level(), v.Labels), func() (lines, error) {
		result, err := model.Sketch(v.ctx, spec)
		if err != nil {
			return lines{}, err
		}
		l := v.linesOf(result, func(row estimate.Row) string {
			parts := []string{v.names().Level(model.Name, row.Category)}
			for i, value := range row.Set[1:] {
				if value.Column() == second || slices.ContainsFunc(result.Rows, func(other estimate.Row) bool { return other.Set[i+1] != value }) {
					parts = append(parts, v.names().Value(value.Column(), value.String()))
				}
			}
			return strings.TrimPrefix(strings.Join(parts, ", "), ", ")
		})
		l.along = along
		if len(result.Rows) != len(l.labels)*len(along) {
			return l, errors.New("two lines have the same name: give each level its own")
		}
		if len(l.labels) > 1 || model.Discrete(x) || model.Proportion || model.Categories != nil || spec.Survival != nil || spec.Parameter != "" {
			return l, nil
		}
		draws, err := model.NewObservations(v.ctx, spec)
		l.observations = v.bandOf(draws)
		return l, err
	})
}

// byPredictor returns a kind's function that draws a panel for each predictor.
func byPredictor(categories bool) func(*view) error {
	return func(v *view) error {
		model, err := v.estimator()
		switch {
		case err != nil:
			return err
		case categories && model.Categories == nil:
			return errors.New("the response has no categories: use the plot effects")
		case len(model.Predictors) == 0:
			return errors.New("the formula has no predictors")
		}
		predictors := slices.DeleteFunc(slices.Clone(model.Predictors), func(name string) bool { return name == v.Group && len(model.Predictors) > 1 })
		if v.X != "" {
			predictors = []string{v.X}
		}
		v.fig.PanelHeight = 200
		if len(predictors) == 1 {
			v.fig.PanelHeight = 340
		}
		if v.Group == "" && model.Categories == nil && len(predictors) > 1 {
			v.toneOf("") // a lone line keeps the first colour, wherever an interaction comes
		}
		v.header("predictor", "value", "line", "mean", "lower", "upper", "predictive_lower", "predictive_upper")
		categories := categories || model.Categories != nil && !model.Ordered && v.Parameter == ""
		// Rows of zeros and ones say little in a small panel.
		observed := !categories && model.Followed == nil && v.Parameter+v.Survival == "" && (len(predictors) == 1 || !yesNo(model.Observed))
		// The panels that show the data share one axis and the rest another, so that effects can be compared.
		spans := map[bool]*chart.Blank{true: {}, false: {}}
		for _, name := range pageOf(v.sheet, predictors, 12, "predictor") {
			if err := v.drawEffect(model, name, categories, observed, spans); err != nil {
				return err
			}
		}
		if contents.Of(v.fit).HasSpread() {
			v.key(chart.AreaKey, chart.Style{Tone: chart.Muted, Opacity: 0.3}, percent(v.level())+" interval")
		}
		if spans[true].Y != nil {
			v.key(chart.DotKey, chart.Style{Tone: chart.Muted, Width: 4}, "Observed")
		}
		if spans[true].Y != nil && spans[false].Y != nil {
			v.note("Panels whose estimates the data would flatten leave them out, and have an axis of their own.")
		}
		v.noteHeld(model, predictors)
		return nil
	}
}

// noteHeld says what became of the columns that a panel does not vary.
func (v *view) noteHeld(model *estimate.Model, predictors []string) {
	var varied []string
	if len(predictors) == 1 {
		varied = predictors
	}
	held, spec := v.settings(model, append(slices.Clip(varied), v.Group)...)
	if len(held) > 0 {
		v.note("Held at %s, unless a panel varies it.", strings.ReplaceAll(listed(held, ", "), "=", " = "))
	}
	switch {
	case spec.Groups == estimate.None:
		v.note("The estimates are for an average group.")
	case !v.Typical && len(model.Inputs) > len(held)+1:
		v.note("Each estimate is averaged over the %s, with their other columns as they are.", present.Count(len(model.Rows), "fitted row"))
	}
}

// toneOf gives each label a colour of its own, and keeps it from panel to panel.
func (s *sheet) toneOf(label string) chart.Tone {
	if !slices.Contains(s.coloured, label) {
		s.coloured = append(s.coloured, label)
	}
	return chart.Series(slices.Index(s.coloured, label))
}

func (v *view) drawEffect(model *estimate.Model, name string, categories, observed bool, spans map[bool]*chart.Blank) error {
	x, err := model.Input(name)
	if err != nil {
		return err
	}
	second := v.Group
	if second == "" && !categories {
		second = model.Partner(x)
	}
	if second == noGroup || second == name {
		second = ""
	}
	l, err := v.effect(model, x, second, categories)
	if err != nil {
		return err
	}
	v.axes("", l.quantity)
	p := v.panel(chart.Panel{X: chart.Axis{Label: v.Label(name), Date: x.IsDate()}, Y: chart.Axis{Zero: categories}})
	at := lists.Map(l.along, estimate.Value.Code)
	if model.Discrete(x) {
		p.X.Categories, at = lists.Map(l.along, func(level estimate.Value) string { return v.names().Level(name, level.String()) }), sequence(0, len(at))
	}
	span := spans[v.addObserved(p, model, x, second, l, observed)]
	p.Add(span)
	for i, label := range l.labels {
		b, style := l.bands[i], chart.Style{Tone: v.toneOf(label), Width: 2}
		at := lists.Map(at, func(x float64) float64 { return x + dodge(p, i, len(l.labels)) })
		v.key(chart.LineKey, style, cmp.Or(label, "Expected value"))
		if p.X.Categories != nil {
			p.Add(chart.Segments{X0: at, Y0: b.lower, X1: at, Y1: b.upper, Style: chart.Style{Tone: style.Tone, Width: 2.6}},
				chart.Points{X: at, Y: b.mean, Style: chart.Style{Tone: style.Tone, Width: 9}}, chart.Points{X: at, Y: b.mean, Style: chart.Style{Tone: chart.Paper, Width: 4}})
		} else {
			p.Add(chart.Band{X: at, Lower: b.lower, Upper: b.upper, Style: chart.Style{Tone: style.Tone, Opacity: 0.22}}, chart.Line{X: at, Y: b.mean, Style: style})
		}
		span.Y = slices.Concat(span.Y, b.lower, b.mean, b.upper)
		wide := l.observations
		if wide.mean == nil {
			wide.lower = slices.Repeat([]float64{math.NaN()}, len(at))
			wide.upper = wide.lower
		}
		for j, value := range l.along {
			v.rows([]string{name, value.String(), label}, b.mean[j:j+1], b.lower[j:], b.upper[j:], wide.lower[j:], wide.upper[j:])
		}
		last := len(at) - 1
		v.fact("%s", strings.TrimSpace(fmt.Sprintf("%s where %s is %s, and %s where it is %s %s",
			number(b.mean[0]), name, l.along[0], number(b.mean[last]), l.along[last], label)))
	}
	if l.observations.mean != nil && contents.Of(v.fit).HasSpread() {
		faint := chart.Style{Tone: chart.Primary, Opacity: 0.1}
		p.Add(chart.Band{X: at, Lower: l.observations.lower, Upper: l.observations.upper, Style: faint})
		v.key(chart.AreaKey, faint, percent(v.level())+" of new observations")
	}
	for _, remark := range l.remarks {
		v.note("%s", remark)
	}
	return nil
}

// dodge sets several lines side by side within a category.
func dodge(p *chart.Panel, line, lines int) float64 {
	if p.X.Categories == nil {
		return 0
	}
	return 0.6 * ((float64(line)+0.5)/float64(lines) - 0.5)
}

// addObserved draws the fitted rows, or an even sample of them, and reports whether it did.
// Where they are not wanted, or would flatten the lines, only their places along x are marked.
func (v *view) addObserved(p *chart.Panel, model *estimate.Model, x *estimate.Input, second string, l lines, wanted bool) bool {
	const mostPoints, leastShare = 3000, 0.25
	n := min(len(model.Observed), mostPoints)
	clouds := make([]chart.Points, len(l.labels)+1) // the last has the rows that belong to no line
	in, _ := model.Input(second)
	for i := range n {
		k := i * len(model.Observed) / n
		row, line := model.Rows[k], len(l.labels)
		if in != nil && model.Discrete(in) && !in.Missing(row) {
			own := slices.Index(l.labels, v.names().Value(second, in.Of(row).String()))
			if own >= 0 {
				line = own
			}
		}
		at := x.Of(row).Code()
		if p.X.Categories != nil { // spread evenly, without randomness, so that a figure can be drawn again
			at = float64(slices.Index(l.along, x.Of(row))) + 0.4/float64(len(l.labels))*(math.Mod(float64(i)*math.Phi, 1)-0.5)
		}
		if line < len(l.labels) {
			at += dodge(p, line, len(l.labels))
		}
		clouds[line].X, clouds[line].Y = append(clouds[line].X, at), append(clouds[line].Y, model.Observed[k])
	}
	observed := sampleOf(lists.Map(clouds, func(c chart.Points) []float64 { return c.Y })...)
	estimated := sampleOf(lists.Map(l.bands, func(b band) []float64 { return slices.Concat(b.mean, b.lower, b.upper) })...)
	flattens := len(estimated) > 0 && len(observed) > 0 && l.observations.mean == nil && estimated.width() < leastShare*observed.width()
	wanted = wanted && !flattens && (p.X.Categories == nil || !yesNo(model.Observed))
	for line, cloud := range clouds {
		cloud.Style = cloudStyle(chart.Muted, n)
		cloud.Style.Opacity *= 0.55
		if line < len(l.labels) && cloud.X != nil {
			cloud.Style.Tone = v.toneOf(l.labels[line])
		}
		if wanted {
			p.Add(cloud)
		} else if p.X.Categories == nil {
			p.Add(chart.Rug{X: cloud.X, Style: chart.Style{Tone: chart.Muted, Width: 0.8, Opacity: 0.5}})
		}
	}
	return wanted
}
