package present

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/base/advice"
)

// Coefficients sets the estimates of fits side by side, with what each was fitted to below.
func Coefficients(c *workflow.Coefficients) Result {
	level := fmt.Sprintf("%.4g%%", 100*c.Level)
	r := Result{Table: NewTable("Coefficients", "term", "Term")}
	r.Notes = slices.Concat([]string{"Posterior medians, with central " + level + " intervals."}, referenceNotes(c.Fits), c.Notes)
	exponentiated := false
	for _, fit := range c.Fits {
		heading := cmp.Or(fit.Ratio, "estimate")
		if len(c.Fits) > 1 {
			heading = fit.Name + ": " + heading
		} else {
			heading = advice.Capitalized(heading)
		}
		r.Columns = append(r.Columns, Column{Key: fit.Name, Label: heading}, Column{Key: fit.Name + "_interval", Label: level + " interval"})
		exponentiated = exponentiated || fit.Ratio != ""
		switch fit.Verdict {
		case fitcore.VerdictFailed:
			r.Warn("Do not use the estimates of %s: it failed its diagnostics.", fit.Name)
		case fitcore.VerdictWarning:
			r.Warn("The diagnostics of %s give a warning.", fit.Name)
		}
		if fit.Unreliable > 0 {
			r.Warn("The elpd of %s is unreliable: Pareto k is too high for %s.", fit.Name, Count(fit.Unreliable, "observation"))
		}
	}
	rows := sideBySide{&r.Table, map[string]int{}}
	for _, coefficients := range []bool{true, false} {
		for i, fit := range c.Fits {
			for _, t := range fit.Terms {
				if t.Coefficient != coefficients {
					continue
				}
				if !coefficients && exponentiated {
					rows.at("other", Text("Other parameters, not exponentiated"))
				}
				median, interval := EstimateCells(t.Median, t.Lower, t.Upper, fitcore.Number(math.Inf(1))) // the digits of a paper, which are few
				rows.set("term "+t.Name, Cell{Text: t.Label, Name: t.Name}, i, median, interval)
			}
		}
	}
	if slices.ContainsFunc(r.Rows, func(row []Cell) bool { return exponentiated && row[0].Name == "(Intercept)" }) {
		r.Notes = append(r.Notes, "An exponentiated intercept is no ratio, but the baseline that the ratios multiply.")
	}
	r.Footer = len(r.Rows)
	rows.addFacts(c.Fits)
	r.Footer = len(r.Rows) - r.Footer
	return r
}

// referenceNotes name the levels that the terms are compared with, fit by fit if those disagree.
func referenceNotes(fits []workflow.FitCoefficients) []string {
	var shared, each []string
	levels, agree := map[string]string{}, true
	for _, fit := range fits {
		var own []string
		for _, r := range fit.References {
			own = append(own, r.Level+" for "+r.Column)
			if known, ok := levels[r.Column]; ok {
				agree = agree && known == r.Level
			} else {
				shared, levels[r.Column] = append(shared, own[len(own)-1]), r.Level
			}
		}
		if own != nil {
			each = append(each, "The reference in "+fit.Name+" is "+english.WordSeries(own, "and")+".")
		}
	}
	if agree && shared != nil {
		return []string{"The reference is " + english.WordSeries(shared, "and") + "."}
	}
	return each
}

// sideBySide fills a table that has two columns for each fit. A row is added when its key is first met.
type sideBySide struct {
	table *Table
	rows  map[string]int
}

func (s sideBySide) at(key string, name Cell) []Cell {
	if _, ok := s.rows[key]; !ok {
		s.rows[key] = len(s.table.Rows)
		s.table.Add(append([]Cell{name}, make([]Cell, len(s.table.Columns)-1)...)...)
	}
	return s.table.Rows[s.rows[key]]
}

func (s sideBySide) set(key string, name Cell, fit int, cells ...Cell) {
	copy(s.at(key, name)[1+2*fit:], cells)
}

func (s sideBySide) addFacts(fits []workflow.FitCoefficients) {
	for k, label := range []string{"Rows used", "Cases", "Events"} {
		for i, fit := range fits {
			count := []int{fit.Rows, fit.Cases, fit.Events}[k]
			if count > 0 {
				s.set(label, Text(label), i, Int(count))
			}
		}
	}
	for i, fit := range fits {
		for _, g := range fit.Groups {
			s.set("groups "+g.Name, Text("Groups: "+g.Name), i, Int(g.Count))
		}
	}
	for i, fit := range fits {
		if !math.IsNaN(float64(fit.ElpdLoo)) {
			s.set("elpd", Text("elpd (LOO)"), i, Fixed(fit.ElpdLoo, 1), Join(Text("SE"), " ", Fixed(fit.SEElpdLoo, 1)))
		}
	}
}
