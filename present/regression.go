package present

import (
	"fmt"
	"math"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
)

// Regression has a formula's standardised coefficients, under its R².
func Regression(g *workflow.Regression) Result {
	r := Result{
		Table: NewTable("Standardised coefficients", "standardized", "Coefficient", "mean", "", "sd", "", "median", "Median", "", "MAD-SD", "q2.5", "2.5%", "q97.5", "97.5%"),
		Help:  "The change in " + g.StandardUnit + " per standard deviation of each column. Unlike the plain coefficients, these can be compared with each other.",
	}
	for _, v := range g.Standardized {
		row := []Cell{Text(v.Name)}
		for _, x := range []fitcore.Number{v.Mean, v.SD, v.Median, v.MAD, v.Q2_5, v.Q97_5} {
			row = append(row, AtScale(x, v.SD))
		}
		r.Add(row...)
	}
	var sentences []string
	eachRSquared(g, func(title string, median, interval Cell) {
		if interval.Text != "" {
			median.Text += " (95% interval " + interval.Text + ")"
		}
		sentences = append(sentences, title+": "+median.Text)
	})
	r.Headline = fmt.Sprintf("%s, from %s.", strings.Join(sentences, "; "), Count(g.Rows, "row"))
	if sentences == nil {
		r.Headline = fmt.Sprintf("From %s. There is no R² under the %s family, which has no mean.", Count(g.Rows, "row"), g.Family)
	}
	return r
}

// eachRSquared visits the responses that have one. The interval is undefined for an optimum, which has no spread.
func eachRSquared(g *workflow.Regression, visit func(title string, median, interval Cell)) {
	all, title := g.ByResponse, func(name string) string { return "Bayesian R² of " + name }
	if all == nil {
		all, title = []fitcore.VariableSummary{g.RSquared}, func(string) string { return "Bayesian R²" }
	}
	for _, v := range all {
		interval := Cell{kind: phrase}
		if v.SD > 0 {
			interval = Join(Fixed(v.Q2_5, 2), " to ", Fixed(v.Q97_5, 2))
		}
		if !math.IsNaN(float64(v.Median)) {
			visit(title(v.Name), Fixed(v.Median, 2), interval)
		}
	}
}

// RegressionFacts are a formula fit's R², with its interval, and what was fitted.
func RegressionFacts(g *workflow.Regression) (facts []Fact) {
	eachRSquared(g, func(title string, median, interval Cell) {
		facts = append(facts, Fact{title, median}, Fact{"Its 95% interval", interval})
	})
	return append(facts, Fact{"Rows", Int(g.Rows)}, Fact{"Family", Text(g.Family)}, Fact{"Link", Text(g.Link)})
}

// Priors lists those of a formula model, and who chose each.
func Priors(priors []fitcore.Prior) Table {
	t := Labelled("Priors", "Parameter", "Prior", "From")
	t.Generate(len(priors), func(i int) []Cell {
		p, origin := priors[i], "you"
		if p.Default {
			origin = "default"
		}
		if p.Remark != "" {
			origin += "; " + p.Remark
		}
		return Texts(p.Name, p.Prior, origin)
	})
	return t
}

// Design is a model matrix, with the other columns that the model reads.
func Design(d *workflow.Design) Result {
	r := Keyed(append([]string{"row"}, d.Columns...)...)
	r.Notes = d.Notes
	var others [][]fitcore.Number
	for i, values := range [][]fitcore.Number{d.Offset, d.Response, d.Trials} {
		if len(values) > 0 {
			others, r.Columns = append(others, values), append(r.Columns, Column{Key: []string{"offset", "response", "trials"}[i]})
		}
	}
	r.Generate(len(d.Matrix), func(i int) []Cell {
		row := append([]Cell{Int(d.Rows[i])}, figures(d.Matrix[i])...)
		for _, values := range others {
			row = append(row, Figure(values[i]))
		}
		return row
	})
	return r
}

func figures[T ~float64](values []T) (cells []Cell) {
	for _, x := range values {
		cells = append(cells, Figure(x))
	}
	return cells
}
