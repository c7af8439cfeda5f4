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
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/chart"
	"github.com/mixwell/mixwell/internal/fit/contents"
)

// Effects is the group of the kinds that only a formula fit has.
const Effects = "effects"

const standardizedHelp = "Each coefficient is the change for one standard deviation of its column, so that columns in different units can be compared."

var effectKinds = []Kind{
	{
		Name: "effects", Title: "Conditional effects", Group: Effects, draw: drawEffects, applies: hasPredictors, ShowsData: true,
		Options: []Option{
			{Key: "x", Label: "Predictor", Type: "predictor", Default: "each"}, {Key: "group", Label: "One line per", Type: "predictor", Default: "none"},
			hideOption, levelOption,
		},
		Help: "The expected response as one predictor changes and the others stay put. The dots are the data, in which the other predictors vary too.",
	},
	{
		Name: "standardized", Title: "Standardised violins", Group: Effects, draw: onStandardScale(byRow(40, violinRow)), applies: hasPredictors,
		Options: []Option{variablesOption, hideOption, levelOption}, Help: standardizedHelp,
	},
	{
		Name: "standardized-intervals", Title: "Standardised intervals", Group: Effects, draw: onStandardScale(byRow(22, intervalRow)), applies: hasPredictors,
		Options: []Option{variablesOption, hideOption, levelOption}, Help: standardizedHelp,
	},
	{
		Name: "group-effects", Title: "Group effects", Group: Effects, draw: drawGroupEffects, applies: hasGroups,
		Options: []Option{hideOption, levelOption},
		Help:    "How far each group lies from the common coefficient. Groups with few rows have wide intervals and are drawn towards 0.",
	},
}

func hasPredictors(_ context.Context, fit *fitcore.Fit) bool { return len(fit.Predictors) > 0 }

func hasGroups(_ context.Context, fit *fitcore.Fit) bool {
	return slices.ContainsFunc(contents.Of(fit).Stored(), func(v fitcore.Variable) bool { return v.Block == fitcore.Group })
}

// onStandardScale draws the coefficients alone, each times its factor, on one axis.
func onStandardScale(draw func(*view) error) func(*view) error {
	return func(v *view) error {
		scale, err := workflow.StandardScaleOf(v.ctx, v.fit)
		if err != nil {
			return err
		}
		v.factors, v.SharedAxis, v.Transforms = scale.Factors, true, nil
		v.only = func(name string) bool { return scale.Factors[name] != 0 }
		v.axes("Change in "+scale.Unit+" per standard deviation of the column", "")
		return draw(v)
	}
}

func drawEffects(v *view) error {
	const panelsPerPage = 12
	outline, err := workflow.OutlineOf(v.ctx, v.fit)
	if err != nil {
		return err
	}
	predictors := outline.Predictors
	if v.X != "" {
		predictors = []string{v.X}
	} else if len(predictors) > 1 {
		predictors = slices.DeleteFunc(slices.Clone(predictors), func(name string) bool { return name == v.Group })
	}
	if len(predictors) == 0 {
		return errors.New("the formula has no predictors")
	}
	v.fig.PanelHeight = 200
	if len(predictors) == 1 {
		v.fig.PanelHeight = 340
	}
	v.header("predictor", "value", "line", "mean", "lower", "upper", "predictive_lower", "predictive_upper")
	var held []string
	for _, name := range pageOf(v.sheet, predictors, panelsPerPage, "predictor") {
		effect, err := workflow.ConditionalEffectOf(v.ctx, v.fit, name, v.Group, v.level())
		if err != nil {
			return err
		}
		v.axes("", effect.Response)
		v.drawEffect(v.panel(chart.Panel{X: chart.Axis{Label: v.Label(name), Categories: effect.Levels, Date: effect.Date}}), name, effect)
		for _, value := range effect.Held {
			if !slices.Contains(held, value) {
				held = append(held, value)
			}
		}
	}
	v.noteHeld(held, len(predictors) > 1)
	if hasGroups(v.ctx, v.fit) {
		v.note("The lines are for an average group.")
	}
	return nil
}

// noteHeld names the held values of all the panels together.
func (v *view) noteHeld(held []string, severalPanels bool) {
	const most = 60
	if len(held) == 0 {
		return
	}
	list := strings.Join(held[:min(len(held), most)], ", ")
	if len(held) > most {
		list += fmt.Sprintf(", and %d more predictors at their first category or the value nearest their mean", len(held)-most)
	}
	if severalPanels {
		list += ", but for the one that a panel varies"
	}
	v.note("Held at %s.", list)
}

func (v *view) drawEffect(p *chart.Panel, name string, effect *workflow.ConditionalEffect) {
	lines, categorical := len(effect.Curves), effect.Levels != nil
	tone, shift := func(int) chart.Tone { return chart.Primary }, func(int) float64 { return 0 }
	if lines > 1 {
		tone = chart.Series
	}
	if categorical {
		shift = func(line int) float64 { return 0.6 * ((float64(line)+0.5)/float64(lines) - 0.5) }
	}
	for line := range lines {
		cloud := chart.Points{Style: cloudStyle(chart.Muted, len(effect.Points))}
		cloud.Style.Opacity *= 0.55
		if lines > 1 {
			cloud.Style.Tone = tone(line)
		}
		for i, point := range effect.Points {
			if point.Curve != line {
				continue
			}
			if categorical { // spread evenly, without randomness, so that a figure can be drawn again
				point.X += shift(line) + 0.4/float64(lines)*(math.Mod(float64(i)*math.Phi, 1)-0.5)
			}
			cloud.X, cloud.Y = append(cloud.X, point.X), append(cloud.Y, point.Y)
		}
		p.Add(cloud)
	}
	for line, curve := range effect.Curves {
		var mean, lower, upper, least, most []float64
		for i, at := range curve.Predictions {
			mean, lower, upper = append(mean, at.Mean), append(lower, at.Expected.Lower), append(upper, at.Expected.Upper)
			least, most = append(least, at.Predictive.Lower), append(most, at.Predictive.Upper)
			v.rows([]string{name, effect.Value(i), curve.Label}, mean[i:i+1], lower[i:], upper[i:], least[i:], most[i:])
		}
		x, style := mapped(effect.X, func(x float64) float64 { return x + shift(line) }), chart.Style{Tone: tone(line), Width: 2}
		v.key(chart.LineKey, style, cmp.Or(curve.Label, "Expected value"))
		if categorical {
			p.Add(chart.Segments{X0: x, Y0: lower, X1: x, Y1: upper, Style: chart.Style{Tone: tone(line), Width: 2.6}},
				chart.Points{X: x, Y: mean, Style: chart.Style{Tone: tone(line), Width: 9}}, chart.Points{X: x, Y: mean, Style: chart.Style{Tone: chart.Paper, Width: 4}})
		} else {
			p.Add(chart.Band{X: x, Lower: lower, Upper: upper, Style: chart.Style{Tone: tone(line), Opacity: 0.25}}, chart.Line{X: x, Y: mean, Style: style})
		}
		if lines == 1 {
			v.key(chart.AreaKey, innerArea, "Its "+percent(v.level())+" interval")
		} else {
			v.note("Each expected value has its %s interval.", percent(v.level()))
		}
		if lines == 1 && !categorical && !effect.Categorical {
			p.Add(chart.Band{X: x, Lower: least, Upper: most, Style: chart.Style{Tone: chart.Primary, Opacity: 0.1}})
			v.key(chart.AreaKey, chart.Style{Tone: chart.Primary, Opacity: 0.1}, percent(v.level())+" of new observations")
		}
		last := len(mean) - 1
		v.fact("%s", strings.TrimSpace(fmt.Sprintf("%s is %s where %s is %s, and %s where it is %s %s",
			effect.Response, number(mean[0]), name, effect.Value(0), number(mean[last]), effect.Value(last), curve.Label)))
	}
}

// drawGroupEffects has a panel for each varying effect of one page of groups, which keep their order across the panels of their term.
func drawGroupEffects(v *view) error {
	const groupsPerPage = 40
	effects, err := workflow.GroupEffects(v.ctx, v.fit)
	if err != nil {
		return err
	}
	if len(effects) == 0 {
		return errors.New("the formula has no group term, such as (1 | g)")
	}
	v.header("variable", "lower", "q25", "median", "q75", "upper")
	most := slices.MaxFunc(effects, func(a, b workflow.GroupEffect) int { return len(a.Levels) - len(b.Levels) })
	places := pageOf(v.sheet, sequence(0, len(most.Levels)), groupsPerPage, "group")
	var order []int
	for i, effect := range effects {
		if i == 0 || effect.Group != effects[i-1].Group {
			if order, err = v.byMedian(effect.Variables); err != nil {
				return err
			}
		}
		shown := order[min(int(places[0]), len(order)):min(int(places[0])+len(places), len(order))]
		if len(shown) == 0 {
			continue
		}
		p := v.panel(chart.Panel{Title: effect.Group + ": " + v.Label(effect.Effect), Y: chart.Axis{Pitch: 17}})
		p.Add(chart.VRule{Style: referenceLine})
		for _, level := range shown {
			s, err := v.load(effect.Variables[level].Name)
			if err != nil {
				return err
			}
			s.label = effect.Levels[level]
			v.addRow(p, s, intervalRow)
		}
	}
	v.fig.Columns = min(len(v.fig.Panels), 2)
	return nil
}

// byMedian orders the positions of variables from the highest median down.
func (v *view) byMedian(variables []fitcore.Variable) ([]int, error) {
	medians, order := make([]float64, len(variables)), make([]int, len(variables))
	err := v.fit.Each(v.ctx, variables, func(i int, chains [][]float64) error {
		order[i] = i
		values := sampleOf(chains...)
		if len(values) > 0 {
			medians[i] = values.quantile(0.5)
		}
		return nil
	})
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(medians[b], medians[a]) })
	return order, err
}
