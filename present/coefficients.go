package present

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
)

// Coefficients sets the estimates of fits side by side, with what each was fitted to below.
func Coefficients(c *workflow.Coefficients) Result {
	level := fmt.Sprintf("%.4g%%", 100*c.Level)
	r := Result{Table: NewTable("Estimates", "term", "Term")}
	r.Notes = append([]string{"Posterior medians, with central " + level + " intervals."}, c.Notes...)
	exponentiated := false
	for _, fit := range c.Fits {
		heading := cmp.Or(fit.Ratio, "estimate")
		if len(c.Fits) > 1 {
			heading = fit.Name + ": " + heading
		} else {
			heading = strings.ToUpper(heading[:1]) + heading[1:]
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
				rows.set("term "+t.Name, Cell{Text: t.Label, Name: t.Name}, i, termCells(t)...)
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

// termCells gives an estimate and its interval the same decimals. A ratio's lower end may be tiny, and must not read as 0.
func termCells(t workflow.Term) []Cell {
	spread := (t.Upper - t.Lower) / 4
	if t.Exponentiated {
		spread = min(spread, t.Lower)
	}
	return []Cell{AtScale(t.Median, spread), Join(AtScale(t.Lower, spread), " to ", AtScale(t.Upper, spread))}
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
	for i, fit := range fits {
		if fit.Rows > 0 {
			s.set("rows", Text("Rows used"), i, Int(fit.Rows))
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
