package workflow

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"
	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stan/derive"
	"github.com/mixwell/mixwell/internal/stats/checks"
)

// So many terms, groups of each grouping, and rows are left out at most.
const mostTermsLeftOut, mostGroupsLeftOut, mostRowsLeftOut = 12, 2, 3

// variation is another reasonable choice. Its Label follows a sentence's verb, as "Without row 7" does.
type variation struct {
	Kind string
	Change
	// Without lists rows to leave out, from 0 and ascending: those of a formula's table, or a program's observations.
	Without []int
}

func (v variation) request(r fitcore.Request) (fitcore.Request, error) {
	name := r.Name
	r = v.applyTo(r)
	r.Name = name
	switch {
	case v.Without == nil:
		return r, nil
	case r.Formula != nil:
		return withoutTableRows(r, v.Without)
	}
	return withoutObservations(r, v.Without)
}

func withoutTableRows(r fitcore.Request, rows []int) (fitcore.Request, error) {
	m, err := sourceOf(r).Regression()
	if err != nil {
		return r, err
	}
	// Only the rows that were fitted are written, so that none is taken for a total that was not before.
	kept := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(m.Design.Rows))), func(row int) bool {
		_, left := slices.BinarySearch(rows, row)
		return left
	})
	formula := *r.Formula
	r.Formula, r.Data.Name = &formula, "rows.csv"
	r.Data.Content, formula.ColumnChoices, err = tableAsCSV(m.Design.Bound().Subset(kept), formula.ColumnChoices)
	return r, err
}

func withoutObservations(r fitcore.Request, rows []int) (fitcore.Request, error) {
	program, err := sourceOf(r).Analyze()
	if err != nil {
		return r, err
	}
	layout, err := program.RowLayout(nil)
	if err != nil {
		return r, err
	}
	set, err := sourceOf(r).ReadData()
	if err == nil {
		r.Init = fitcore.File{} // which may have a value for each row
		r.Data, err = dataFile("the data", layout.Pick(set, checks.Fold{Test: rows}.Train(layout.Len(set))))
	}
	return r, err
}

// variator finds the variations that leave a number its meaning.
type variator struct {
	fit     *fitcore.Fit
	request fitcore.Request
	number  followed
	all     []variation
}

func (v *variator) add(kind, label string, change Change) {
	change.Label = label
	v.all = append(v.all, variation{Kind: kind, Change: change})
}

func variationsOf(ctx context.Context, f *fitcore.Fit, r fitcore.Request, number followed, answer *Answer) ([]variation, error) {
	v := &variator{fit: f, request: r, number: number}
	vary := v.varyProgram
	if f.Formula != nil {
		vary = v.varyFormula
	}
	if err := vary(ctx); err != nil {
		return nil, err
	}
	err := v.varyRows(ctx, answer)
	return v.all, err
}

var priorWidths = []struct {
	label  string
	factor float64
}{
	{"With priors three times as wide", 3}, {"With priors a third as wide", 1.0 / 3},
}

// readsScale reports whether the number reads a parameter whose meaning goes with the family.
func (v *variator) readsScale() bool {
	return slices.ContainsFunc([]string{"sigma", "nu", "phi", "shape"}, func(name string) bool { return mentions(v.number.text(), name) })
}

func (v *variator) varyProgram(context.Context) error {
	program, err := sourceOf(v.request).Analyze()
	if err != nil {
		return err
	}
	// What stands in an included file cannot be rewritten, and is left as it is.
	for _, width := range priorWidths {
		file, _ := derive.Rescaled(program.File, program.Flow, width.factor)
		if file != nil {
			v.add("prior", width.label, Change{Program: file.Text})
		}
	}
	for _, w := range []derive.Widening{derive.ToStudent, derive.ToNegativeBinomial} {
		file, _ := derive.Widened(program.File, program.Flow, w)
		if file != nil && !v.readsScale() {
			v.add("family", "With "+w.To+" for "+w.From, Change{Program: file.Text})
		}
	}
	return nil
}

// likeFamilies lists, for a family, those in which the slopes mean the same.
var likeFamilies = map[string][]string{
	"gaussian": {"student"}, "student": {"gaussian"}, "skew_normal": {"gaussian", "student"},
	"poisson": {"negbinomial"}, "negbinomial": {"poisson"}, "binomial": {"beta_binomial"}, "beta_binomial": {"binomial"},
	"zero_inflated_poisson": {"zero_inflated_negbinomial"}, "zero_inflated_negbinomial": {"zero_inflated_poisson"},
	"hurdle_poisson": {"hurdle_negbinomial"}, "hurdle_negbinomial": {"hurdle_poisson"},
	"gamma": {"lognormal"}, "lognormal": {"gamma"}, "weibull": {"lognormal", "gamma"}, "exponential": {"weibull"},
}

func (v *variator) varyFormula(ctx context.Context) error {
	m, err := contents.Of(v.fit).Regression(ctx)
	if err != nil {
		return err
	}
	e, err := newFormulaEditor(ctx, v.fit)
	if err != nil {
		return err
	}
	e.formula = *v.request.Formula
	v.varyPriors(e)
	for _, family := range likeFamilies[e.family] {
		// A lognormal's intercept is of the median, and the others' of the mean.
		shifts := (family == "lognormal") != (e.family == "lognormal")
		if v.readsScale() || shifts && (e.formula.Link != "" || strings.Contains(v.number.text(), "Intercept")) {
			continue
		}
		change := e.withFamily(family)
		change.Formula.Link, change.Formula.Text = e.formula.Link, ownFormula.ReplaceAllString(e.formula.Text, "")
		change.Formula.Priors = slices.DeleteFunc(slices.Clone(e.formula.Priors), ownParameter.MatchString)
		v.add("family", "With the family "+family, change)
	}
	for _, term := range v.adjustingTerms(m.Design.Terms, m.Design.Predictors) {
		change := e.withText("", e.text().without(term))
		// The rows stay the same, and a prior of the term goes with it.
		change.Formula.Complete = slices.Concat(e.formula.Complete, m.Design.Predictors)
		change.Formula.Priors = slices.DeleteFunc(slices.Clone(e.formula.Priors), func(statement string) bool {
			return strings.HasPrefix(strings.TrimLeft(statement, " `"), strings.Trim(term, "`")) && !mentions(v.number.text(), strings.Trim(strings.Split(statement, "~")[0], " `"))
		})
		v.add("term", "Without "+term, change)
	}
	return nil
}

var (
	// ownParameter and ownFormula match a prior, and a formula, of a parameter that another family may lack.
	ownParameter = regexp.MustCompile(`^\s*(linear predictor of )?(nu|phi|shape|alpha)(_\S+)?\s*~`)
	ownFormula   = regexp.MustCompile(`;\s*(nu|phi|shape|alpha)\s*~[^;]*`)
	scalePrior   = regexp.MustCompile(`^((` + strings.Join(derive.ScaleFamilies, "|") + `)\((?:.*, *)?)([-+.\deE]+)(\).*)$`)
)

func (v *variator) varyPriors(e *formulaEditor) {
	for _, width := range priorWidths {
		changed, scaled := e.formula, false
		changed.Priors = nil
		for _, p := range v.fit.Priors {
			part := scalePrior.FindStringSubmatch(p.Prior)
			if part == nil {
				if !p.Default {
					changed.Priors = append(changed.Priors, p.Name+" ~ "+p.Prior)
				}
				continue
			}
			scale, _ := strconv.ParseFloat(part[3], 64) // it was written as a number
			factor := width.factor
			if part[2] == "exponential" {
				factor = 1 / factor
			}
			changed.Priors, scaled = append(changed.Priors, fmt.Sprintf("%s ~ %s%.6g%s", p.Name, part[1], scale*factor, part[4])), true
		}
		if scaled {
			v.add("prior", width.label, Change{Formula: &changed})
		}
	}
	if len(e.formula.Priors) > 0 {
		changed := e.formula
		changed.Priors = nil
		v.add("prior", "With the default priors", Change{Formula: &changed})
	}
}

// adjustingTerms returns those of the mean that have no column of the number, and are part of no interaction.
func (v *variator) adjustingTerms(terms, predictors []string) []string {
	focal := v.focalColumns(terms, predictors)
	adjusting := slices.DeleteFunc(slices.Clone(terms), func(term string) bool {
		contains := func(other string) bool {
			factors := strings.Split(other, ":")
			return other != term && !slices.ContainsFunc(strings.Split(term, ":"), func(f string) bool { return !slices.Contains(factors, f) })
		}
		return strings.ContainsAny(term, "~|") || strings.HasPrefix(term, "ar(") || slices.ContainsFunc(terms, contains) ||
			slices.ContainsFunc(focal, func(column string) bool { return mentions(term, column) })
	})
	return adjusting[:min(len(adjusting), mostTermsLeftOut)]
}

// focalColumns returns the predictors that the number is about.
func (v *variator) focalColumns(terms, predictors []string) (focal []string) {
	for _, p := range v.fit.Parameters() {
		if !mentions(v.number.text(), p.Name) && !mentions(v.number.text(), "b_"+p.Name) {
			continue
		}
		// A coefficient's name is that of its term, with a level after each factor.
		for part := range strings.SplitSeq(p.Name, ":") {
			longest := ""
			for _, factor := range strings.Split(strings.Join(terms, ":"), ":") {
				if strings.HasPrefix(part, factor) && len(factor) > len(longest) {
					longest = factor
				}
			}
			for _, column := range predictors {
				if mentions(longest, column) || mentions(part, column) {
					focal = append(focal, column)
				}
			}
		}
	}
	return append(focal, v.number.columns()...)
}

// varyRows leaves out what moves the number most. Taking a term of the log density away moves a
// posterior mean by about their covariance.
func (v *variator) varyRows(ctx context.Context, answer *Answer) error {
	g, err := newGathering(ctx, v.fit)
	if err == nil {
		err = g.gather(ctx, 0, false)
	}
	if err != nil || g.LogLik == nil {
		return err
	}
	chains, err := answer.Fit.Draws(ctx, answer.Variables[0].Name)
	if err != nil {
		return err
	}
	number := contents.Thin(chains, g.drawsToRead(ctx))
	mean, sd := stat.MeanStdDev(number, nil)
	squares := make([]float64, len(number))
	vec.Affine(squares, number, 1, -mean)
	vec.Square(squares, squares)
	pulls, holds := make([]float64, len(g.LogLik)), make([]float64, len(g.LogLik))
	for i, logLik := range g.LogLik {
		pulls[i] = stat.Covariance(number, logLik, nil)
		// A row that has the number all to itself does not pull at it, but shows in its variance.
		holds[i] = math.Hypot(pulls[i], stat.Covariance(squares, logLik, nil)/sd)
	}
	places := g.chosen
	if v.fit.Formula != nil {
		m, err := contents.Of(v.fit).Regression(ctx)
		if err != nil {
			return err
		}
		places = table.Pick(m.Design.Rows, g.chosen)
		if err := v.varyGroups(ctx, g, m.Design.Rows, number, pulls); err != nil {
			return err
		}
	}
	if len(slices.Compact(slices.Clone(places))) < len(places) { // a counted row is many observations, and no one of them decides
		return nil
	}
	order := lists.Indices(len(holds))
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(holds[j], holds[i]) })
	// Of a few rows, three are too many to lose.
	for _, count := range slices.Compact([]int{1, min(mostRowsLeftOut, max(len(order)/10, 1))}) {
		rows := slices.Sorted(slices.Values(order[:count]))
		names := lists.Map(rows, func(i int) string { return strconv.Itoa(g.Rows[i]) })
		label := "Without " + english.PluralWord(count, "row ", "rows ") + english.WordSeries(names, "and")
		v.all = append(v.all, variation{"rows", Change{Label: label}, slices.Sorted(slices.Values(table.Pick(places, rows)))})
	}
	return nil
}

// varyGroups adds to the pull of each group's rows that of its effects, which go with them.
func (v *variator) varyGroups(ctx context.Context, g *gathering, tableRows []int, number, rowPulls []float64) error {
	effects, err := GroupEffects(ctx, v.fit)
	if err != nil {
		return err
	}
	columns, err := formulaCovariates(ctx, v.fit)
	if err != nil {
		return err
	}
	for _, c := range columns {
		pulls, level := map[string]float64{}, func(row int) string { return strings.TrimPrefix(c.Label(c.Values[row]), c.Name+" = ") }
		for _, effect := range effects {
			if effect.Group != c.Name {
				continue
			}
			draws, err := g.pooled(ctx, effect.Variables)
			if err != nil {
				return err
			}
			// The effects are about normal, with the variance that they have among themselves in each draw.
			variance := make([]float64, len(number))
			for _, squares := range draws {
				vec.Square(squares, squares)
				vec.AddScaled(variance, variance, 1/float64(len(draws)), squares)
			}
			for i, squares := range draws {
				vec.Div(squares, squares, variance)
				pulls[effect.Levels[i]] -= stat.Covariance(number, squares, nil) / 2
			}
		}
		if len(pulls) <= 2*mostGroupsLeftOut {
			continue
		}
		for i, row := range g.chosen {
			pulls[level(row)] += rowPulls[i]
		}
		levels := slices.SortedFunc(maps.Keys(pulls), func(a, b string) int {
			return cmp.Or(cmp.Compare(math.Abs(pulls[b]), math.Abs(pulls[a])), cmp.Compare(a, b))
		})
		for _, left := range levels[:mostGroupsLeftOut] {
			var rows []int
			for i, row := range tableRows {
				if level(i) == left {
					rows = append(rows, row)
				}
			}
			slices.Sort(rows)
			if rows != nil {
				v.all = append(v.all, variation{"group", Change{Label: "Without " + c.Name + " " + left}, rows})
			}
		}
	}
	return nil
}
