package present

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/stats/findings"
)

// Loo gives the estimates of predictive accuracy, and says whether they are reliable.
func Loo(ctx context.Context, fit *fitcore.Fit, loo *workflow.Loo) (Result, error) {
	const mostRows = 10
	r := Result{
		Table:    NewTable("Leave-one-out cross-validation", "quantity", "Quantity", "estimate", "Estimate", "se", "SE"),
		Verdict:  warnIf(len(loo.Unreliable) > 0 || loo.Troubled > 0),
		Headline: "Leave-one-out cross-validation is reliable: no observation has a high Pareto k.",
	}
	add := func(name string, estimate, se fitcore.Number) { r.Add(Text(name), Fixed(estimate, 1), Fixed(se, 1)) }
	add("elpd_loo", loo.ElpdLoo, loo.SEElpdLoo)
	add("p_loo", loo.PLoo, loo.SEPLoo)
	add("looic", loo.Looic, loo.SELooic)
	add("elpd_waic", loo.ElpdWaic, loo.SEElpdWaic)
	add("p_waic", loo.PWaic, loo.SEPWaic)
	n := len(loo.Pointwise.ParetoK)
	r.Say("From %s of %s.", Count(loo.Draws, "draw"), Count(n, "observation"))
	if len(loo.Refitted) > 0 {
		r.Headline = fmt.Sprintf("Leave-one-out cross-validation is exact, by refitting, for the %s with a high Pareto k.", Count(len(loo.Refitted), "observation"))
	}
	r.warnOfRefits(loo.Troubled, len(loo.Refitted))
	if len(loo.Unreliable) == 0 {
		return r, nil
	}
	numbers, err := workflow.RowNumbers(ctx, fit, n)
	if err != nil {
		return r, err
	}
	var rows []string
	for _, observation := range loo.Unreliable[:min(len(loo.Unreliable), mostRows)] {
		rows = append(rows, strconv.Itoa(numbers[observation-1]))
	}
	r.Headline = fmt.Sprintf("Leave-one-out cross-validation is unreliable for %s of %s.", Thousands(len(loo.Unreliable)), Count(n, "observation"))
	r.Warn("Pareto k is above %.2f for %s, starting with the rows %s of the data. They sway the fit, so check them for errors; --refit makes the estimate exact.",
		loo.KThreshold, Count(len(loo.Unreliable), "observation"), strings.Join(rows, ", "))
	return r, nil
}

func (r *Result) warnOfRefits(troubled, refits int) {
	if troubled > 0 {
		r.Warn("%d of %s had divergences or an R-hat above %v.", troubled, Count(refits, "refit"), findings.RhatHopeless)
	}
}

// Unreliable shows the observations with a high Pareto k beside their data. rows numbers all the observations.
func Unreliable(loo *workflow.Loo, rows []int, covariates []*workflow.Covariate) Table {
	const mostColumns = 12
	covariates = covariates[:min(len(covariates), mostColumns)]
	t := Labelled("Observations with a high Pareto k", "Row", "Pareto k", "elpd")
	for _, c := range covariates {
		t.Columns = append(t.Columns, Column{Label: c.Name})
	}
	t.Generate(len(loo.Unreliable), func(k int) []Cell {
		i := loo.Unreliable[k] - 1
		row := []Cell{Int(rows[i]), Fixed(loo.Pointwise.ParetoK[i], 2).Marked(true), Fixed(loo.Pointwise.ElpdLoo[i], 1)}
		for _, c := range covariates {
			cell := Figure(c.Values[i])
			if c.Levels != nil {
				cell = Text(c.Label(c.Values[i]))
			}
			row = append(row, cell)
		}
		return row
	})
	return t
}

// CrossValidation has one row, for the accuracy that refitting found.
func CrossValidation(cv *workflow.CrossValidation) Result {
	elpd := Join(Fixed(cv.Elpd, 1), " ± ", Fixed(cv.SEElpd, 1))
	r := Result{
		Table:    NewTable("By refitting: "+cv.Method, "method", "", "", "elpd", "rows", "Rows predicted", "refits", "Refits", "elpd", "", "se_elpd", ""),
		Verdict:  warnIf(cv.Troubled > 0 || cv.Coverage != nil && beyondChance(cv.Coverage.Share)),
		Headline: fmt.Sprintf("Cross-validation by refitting gives an elpd of %s.", elpd.Text),
	}
	r.Add(Text(cv.Method), elpd, Int(len(cv.Rows)), Int(cv.Refits), Fixed(cv.Elpd, 1), Fixed(cv.SEElpd, 1))
	if cv.Coverage != nil {
		r.Say("%s", covered(cv.Coverage, "held-out rows"))
	}
	r.Say("Method: %s, with seed %d.", cv.Method, cv.Seed)
	if cv.RowVariables != nil {
		r.Say("Rows were taken from %s.", strings.Join(cv.RowVariables, ", "))
	}
	r.warnOfRefits(cv.Troubled, cv.Refits)
	return r
}

// Comparison ranks fits by their predictive accuracy.
func Comparison(comparison *workflow.Comparison) Result {
	r := Result{
		Table: NewTable("Predictive accuracy, best first", "name", "Fit", "elpd_loo", "elpd_loo", "elpd_diff", "Difference", "se_diff", "SE of difference",
			"", "p_loo", "stacking_weight", "Stacking weight", "verdict", "", "", "High Pareto k"),
		Headline: comparison.Models[0].Reading, Notes: comparison.Notes,
		Help: "elpd_loo is the expected log predictive density of an observation left out, summed; higher is better.",
	}
	var rough []string
	for place, m := range comparison.Models {
		r.Add(Name(m.Name), Fixed(m.ElpdLoo, 1), Fixed(m.ElpdDiff, 1), Fixed(m.SEDiff, 1), Fixed(m.PLoo, 1),
			Fixed(m.StackingWeight, 2), Text(m.Verdict), Int(m.Unreliable).Marked(m.Unreliable > 0))
		if place > 0 {
			r.Reading = append(r.Reading, m.Reading)
		}
		if m.Unreliable > 0 {
			rough = append(rough, Count(m.Unreliable, "observation")+" of "+strconv.Quote(m.Name))
		}
	}
	if rough != nil {
		r.Warn("Pareto k is too high for %s, so the ranking is rough; see `mixwell loo`.", strings.Join(rough, " and "))
	}
	return r
}
