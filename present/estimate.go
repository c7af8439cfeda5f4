package present

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stats/findings"
)

// estimateLabel is a column that says which estimate a row is.
type estimateLabel struct {
	Column
	of func(*workflow.EstimateRow) string
}

// estimateLabels returns the label columns that an answer has. A column that is set to one value is in its definition.
func estimateLabels(e *workflow.Estimates) (labels []estimateLabel) {
	first := &e.Rows[0]
	add := func(has bool, key, label string, of func(*workflow.EstimateRow) string) {
		if has {
			labels = append(labels, estimateLabel{Column{Key: key, Label: label}, of})
		}
	}
	for i, name := range e.Estimand.By {
		_, has := first.By[name]
		add(has && slices.Index(e.Estimand.By, name) == i, name, name, func(r *workflow.EstimateRow) string { return r.By[name] })
	}
	for _, name := range slices.Sorted(maps.Keys(first.Set)) {
		varies := slices.ContainsFunc(e.Rows, func(r workflow.EstimateRow) bool { return r.Set[name] != first.Set[name] })
		heading := name
		if _, both := first.By[name]; both {
			heading += " set to"
		}
		add(varies, heading, heading, func(r *workflow.EstimateRow) string { return r.Set[name] })
	}
	add(first.Between != "", "between", e.Estimand.Between, func(r *workflow.EstimateRow) string { return r.Between })
	add(first.Contrast != "", "contrast", e.Estimand.Contrast, func(r *workflow.EstimateRow) string { return r.Contrast })
	add(first.Category != "", "category", "Category", func(r *workflow.EstimateRow) string { return r.Category })
	add(first.Time != nil, "time", "Time", func(r *workflow.EstimateRow) string { return table.FormatNumber(*r.Time) })
	add(len(labels) == 0, "", "Estimate", func(*workflow.EstimateRow) string { return e.Quantity })
	return labels
}

// EstimateNames says in a few words which estimate each row is. Its name is the last label that
// varies, as "arm: drug / placebo", and its heading has any others, as "sex: f".
func EstimateNames(e *workflow.Estimates) (headings, names []string) {
	labels := estimateLabels(e)
	own := len(labels) - 1
	for k, label := range labels {
		if slices.ContainsFunc(e.Rows, func(r workflow.EstimateRow) bool { return label.of(&r) != label.of(&e.Rows[0]) }) {
			own = k
		}
	}
	for i := range e.Rows {
		parts := lists.Map(labels, func(label estimateLabel) string {
			if label.Key == "" {
				return "All rows"
			}
			return strings.TrimPrefix(label.Label+": ", "Category: ") + label.of(&e.Rows[i])
		})
		names = append(names, parts[own])
		headings = append(headings, strings.Join(slices.Delete(parts, own, own+1), ", "))
	}
	return headings, names
}

// EstimateCells are an estimate's median and interval. Widest is the width of the widest interval that is shown with it.
func EstimateCells(median, lower, upper, widest fitcore.Number) (estimate, interval Cell) {
	spread := spreadAmong(lower, upper, widest)
	cell := func(x fitcore.Number) Cell {
		if lower > 0 && upper > 1e4*lower { // no one number of decimals suits both ends
			return formatted(float64(x), 'g', 3)
		}
		return AtScale(x, spread)
	}
	return cell(median), Join(cell(lower), " to ", cell(upper))
}

// spreadAmong decides an estimate's digits. Those of like precision get the same, so that a column lines up.
func spreadAmong(lower, upper, widest fitcore.Number) fitcore.Number {
	spread := (upper - lower) / 4
	if widest > upper-lower { // but the last digit is at most a tenth of the interval
		spread = min(widest/4, upper-lower)
	}
	if lower > 0 { // a long tail must not round the lower end away
		spread = min(spread, max(lower, min(10*lower, 1)))
	}
	if spread >= 10 && spread < 100 { // for which AtScale would keep two decimals
		spread = 100
	}
	return spread
}

// Estimates has a row for each estimate, under their definition.
func Estimates(e *workflow.Estimates) Result {
	labels, asked := estimateLabels(e), &e.Estimand
	r := Result{Table: Table{Title: e.Quantity}, Headline: e.Definition, Warnings: slices.Clone(e.Warnings), Notes: e.Notes}
	for _, label := range labels {
		r.Columns = append(r.Columns, label.Column)
	}
	quantile := func(sign float64) string { return fmt.Sprintf("q%.6g", 50+sign*50*asked.Level) }
	r.Columns = append(r.Columns, NewTable("", "", "Median", "", fmt.Sprintf("%.4g%% interval", 100*asked.Level),
		"mean", "Mean", "mcse_mean", "MCSE", "sd", "SD", "median", "", quantile(-1), "", quantile(1), "").Columns...)
	if asked.Above != nil {
		r.Columns = append(r.Columns, Column{Key: fmt.Sprintf("p(>%g)", *asked.Above), Label: fmt.Sprintf("P(> %g)", *asked.Above)})
	}
	if len(asked.Rope) == 2 {
		r.Columns = append(r.Columns, Column{Key: fmt.Sprintf("p(%g..%g)", asked.Rope[0], asked.Rope[1]), Label: fmt.Sprintf("P(%g to %g)", asked.Rope[0], asked.Rope[1])})
	}
	unmixed, certain, widest := 0, false, fitcore.Number(0)
	for i := range e.Rows {
		widest = max(widest, e.Rows[i].Upper-e.Rows[i].Lower)
	}
	for i := range e.Rows {
		row := &e.Rows[i]
		var cells []Cell
		for _, label := range labels {
			cells = append(cells, Text(label.of(row)))
		}
		median, interval := EstimateCells(row.Median, row.Lower, row.Upper, widest)
		spread := spreadAmong(row.Lower, row.Upper, widest)
		cells = append(cells, median, interval, AtScale(row.Mean, spread), Rounded(row.MCSEMean, row.MCSEMean), AtScale(row.SD, spread),
			median, AtScale(row.Lower, spread), AtScale(row.Upper, spread))
		for _, p := range []*fitcore.Number{row.Above, row.InRope} {
			if p != nil {
				cells, certain = append(cells, Fixed(*p, 3)), certain || math.Abs(float64(*p)-0.5) > 0.4995
			}
		}
		if row.Rhat > findings.RhatLimit || row.ESSBulk < fitcore.Number(findings.ESSPerChain*e.Fit.Chains()) {
			cells[0].Trouble = true
			unmixed++
		}
		r.Add(cells...)
	}
	if unmixed > 0 {
		r.Warn("The chains have not mixed well for %d of %s (R-hat above %g, or a bulk ESS under %d per chain).",
			unmixed, Count(len(e.Rows), "estimate"), findings.RhatLimit, findings.ESSPerChain)
	}
	r.Help = "MCSE is the Monte Carlo error of the mean."
	if certain {
		r.Help += " A probability of 0.000 or 1.000 is only near those values."
	}
	return r
}
