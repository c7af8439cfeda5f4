package present

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/model/table"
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

// Forecast has the predictions for the rows of a table, after the inputs that are given, or after all its columns if the rows have those.
func Forecast(f *workflow.Forecast, inputs []workflow.Input) Result {
	r, t := forecastSentences(f), f.Table
	r.Table = NewTable("Predictions", "row", "No.", "", "Row of the file") // the notes go by the second
	var shown []*table.Column
	for _, column := range t.Columns {
		if len(f.Rows) > 0 && f.Rows[0].Inputs != nil {
			shown, r.Columns = append(shown, column), append(r.Columns, Column{Key: column.Name, Label: column.Name})
		} else if slices.ContainsFunc(inputs, func(input workflow.Input) bool { return input.Name == column.Name }) {
			shown, r.Columns = append(shown, column), append(r.Columns, Column{Label: column.Name})
		}
	}
	keys, values := f.Columns()
	r.Columns = slices.Concat(r.Columns, Labelled("", append(forecastLabels(f), f.Categories...)...).Columns, Keyed(keys...).Columns)
	r.Generate(len(f.Rows), func(i int) []Cell {
		row := []Cell{Int(i + 1), Int(t.Line(i))}
		for _, column := range shown {
			row = append(row, Text(column.Spelling(i)))
		}
		return slices.Concat(row, forecastCells(f.Rows[i]), probabilities(f, f.Rows[i]), figures(values[i]))
	})
	return r
}

// ForecastDraws has a line for each draw of each row, after the row's own columns if those are wanted.
func ForecastDraws(f *workflow.Forecast, inputs bool) Result {
	var columns []*table.Column
	r := Keyed(".row", ".draw")
	if inputs {
		columns, r.Columns = f.Table.Columns, append(r.Columns, Keyed(f.Table.Names()...).Columns...)
	}
	r.Columns, r.Warnings, r.Notes = append(r.Columns, Keyed(".expected", ".new").Columns...), f.Warnings, f.Notes
	var predicted []int
	for i := range f.Rows {
		if len(f.Rows[i].NewDraws) > 0 {
			predicted = append(predicted, i)
		}
	}
	draws := len(f.Rows[predicted[0]].NewDraws) // a table of which no row can be predicted is refused
	r.Generate(len(predicted)*draws, func(i int) []Cell {
		row, draw, expected := predicted[i/draws], i%draws, fitcore.Number(math.NaN())
		cells := []Cell{Int(row + 1), Int(draw + 1)}
		for _, column := range columns {
			cells = append(cells, inputCell(column, row))
		}
		if len(f.Rows[row].ExpectedDraws) > 0 {
			expected = f.Rows[row].ExpectedDraws[draw]
		}
		return append(cells, Figure(expected), Figure(f.Rows[row].NewDraws[draw]))
	})
	return r
}

func inputCell(column *table.Column, row int) Cell {
	if column.Kind == table.Number {
		return Figure(column.Numbers[row])
	}
	return Text(column.Spelling(row))
}

// OneForecast has the numbers for a typed row, and a table if the response has categories.
func OneForecast(f *workflow.Forecast) (facts []Fact, r Result) {
	row, labels := f.Rows[0], forecastLabels(f)
	for i, cell := range forecastCells(row) {
		facts = append(facts, Fact{labels[i], cell})
	}
	if f.Bounded {
		facts = append(facts, Fact{"Expected without the bounds", AtScale(row.Latent, (row.MeanUpper-row.MeanLower)/4)})
	}
	r = forecastSentences(f)
	r.Table = Labelled("Probabilities of the categories", "Category", "Probability")
	for i, p := range probabilities(f, row) {
		r.Add(Text(f.Categories[i]), p)
	}
	return facts, r
}

func forecastSentences(f *workflow.Forecast) Result {
	r := Result{Warnings: f.Warnings, Notes: f.Notes}
	// Categories without an order have no mean.
	if slices.ContainsFunc(f.Rows, func(row workflow.ForecastRow) bool { return !math.IsNaN(float64(row.Mean)) }) {
		r.Say("The expected value is the mean %s of many such rows. A single one varies more, which the wider interval allows for.", f.Response)
	}
	return r
}

func forecastLabels(f *workflow.Forecast) []string {
	level := fmt.Sprintf("%.4g%%", 100*f.Level)
	return []string{"Expected " + f.Response, "Its " + level + " interval", level + " of new observations"}
}

func forecastCells(row workflow.ForecastRow) []Cell {
	spread := (row.MeanUpper - row.MeanLower) / 4
	between := func(lower, upper fitcore.Number) Cell {
		if math.Mod(float64(lower), 1) == 0 && math.Mod(float64(upper), 1) == 0 {
			return Join(Fixed(lower, 0), " to ", Fixed(upper, 0))
		}
		return Join(AtScale(lower, spread), " to ", AtScale(upper, spread))
	}
	return []Cell{AtScale(row.Mean, spread), between(row.MeanLower, row.MeanUpper), between(row.Lower, row.Upper)}
}

// probabilities are undefined for a row that could not be predicted.
func probabilities(f *workflow.Forecast, row workflow.ForecastRow) []Cell {
	cells := slices.Repeat([]Cell{Percent(math.NaN())}, len(f.Categories))
	for i, p := range row.Probabilities {
		cells[i] = Percent(p)
	}
	return cells
}
