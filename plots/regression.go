package plots

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/chart"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/stats/estimate"
)

// Effects is the group of the kinds that only a formula fit has.
const Effects = "effects"

const standardizedHelp = "Each coefficient is the change for one standard deviation of its column, so that columns in different units can be compared."

var effectKinds = []Kind{
	{
		Name: "effects", Title: "Effects of the predictors", Group: Effects, draw: byPredictor(false), applies: hasPredictors, ShowsData: true,
		Options: []Option{
			predictorOption, {Key: "group", Label: "One line per", Type: "predictor", Default: "interaction"},
			responseOption, {Key: "parameter", Label: "Effect on", Type: "parameter", Default: "the response"}, {Key: "survival", Label: "Survival to", Type: "time"},
			setOption, typicalOption, hideOption, levelOption,
		},
		Help: "The average if every row had that value of the predictor. It may differ from the observed rows, in which the other predictors vary along with it.",
	},
	{
		Name: "categories", Title: "Probabilities by category", Group: Effects, draw: byPredictor(true),
		applies: modelHas(func(m *estimate.Model) bool { return m.Categories != nil && len(m.Predictors) > 0 }),
		Options: []Option{predictorOption, responseOption, setOption, typicalOption, hideOption, levelOption},
		Help:    "The probability of each category if every row had that value of the predictor. At any one value they add up to 1.",
	},
	{
		Name: "survival", Title: "Survival curves", Group: Effects, draw: drawSurvival, ShowsData: true, applies: modelHas(func(m *estimate.Model) bool { return m.Followed != nil }),
		Options: []Option{{Key: "group", Label: "One curve per", Type: "predictor", Default: "first factor"}, responseOption, hideOption, levelOption},
		Help:    "The share that outlives each time, by the model and by Kaplan–Meier. Steps that leave the band for long, while many are at risk, show a poor fit.",
	},
	{
		Name: "contrasts", Title: "Contrasts and ratios", Group: Effects, draw: drawContrasts, applies: hasContrasts, Options: []Option{variablesOption, levelOption},
		Help: "Each dot is an estimate, and its line the interval.",
	},
	{
		Name: "forest", Title: "Forest plot", Group: Effects, draw: drawForest, ShowsData: true, applies: modelHas(hasStudies),
		Options: []Option{{Key: "group", Label: "One row per", Type: "text"}, responseOption, exponentiateOption, hideOption, levelOption},
		Help:    "Each group on its own, and drawn towards the others by the model. The diamond is the average group, and the last bar where a new one would lie.",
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
			order, err = v.byMedian(effect.Variables)
			if err != nil {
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
