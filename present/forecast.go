package present

import (
	"fmt"
	"math"
	"slices"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/model/table"
)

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
		return slices.Concat(row, forecastCells(f, f.Rows[i]), probabilities(f, f.Rows[i]), figures(values[i]))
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
	for i, cell := range forecastCells(f, row) {
		facts = append(facts, Fact{labels[i], cell})
	}
	if f.Bounded {
		facts = append(facts, Fact{"Expected without the bounds", AtScale(row.Latent, (row.MeanUpper-row.MeanLower)/4)})
	}
	r = forecastSentences(f)
	r.Table = Labelled("Probabilities of the categories", "Category", "Probability", fmt.Sprintf("%.4g%% interval", 100*f.Level))
	for i, ends := range row.ProbabilityIntervals {
		r.Add(Text(f.Categories[i]), Percent(row.Probabilities[i]), Join(Percent(ends[0]), " to ", Percent(ends[1])))
	}
	return facts, r
}

func forecastSentences(f *workflow.Forecast) Result {
	r := Result{Warnings: f.Warnings, Notes: f.Notes}
	if f.Quantity != "" && !f.YesNo {
		r.Say("The first interval is that of the mean of many such rows. A single one varies more, which the second allows for.")
	}
	return r
}

// forecastLabels has none for categories without an order, and none for a new observation that is a yes or a no.
func forecastLabels(f *workflow.Forecast) []string {
	level := fmt.Sprintf("%.4g%%", 100*f.Level)
	labels := []string{f.Quantity, "Its " + level + " interval", level + " of new observations"}
	switch {
	case f.Quantity == "":
		return nil
	case f.YesNo:
		return labels[:2]
	}
	return labels
}

func forecastCells(f *workflow.Forecast, row workflow.ForecastRow) []Cell {
	spread := (row.MeanUpper - row.MeanLower) / 4
	between := func(lower, upper fitcore.Number) Cell {
		if math.Mod(float64(lower), 1) == 0 && math.Mod(float64(upper), 1) == 0 {
			return Join(Fixed(lower, 0), " to ", Fixed(upper, 0))
		}
		return Join(AtScale(lower, spread), " to ", AtScale(upper, spread))
	}
	return []Cell{AtScale(row.Mean, spread), between(row.MeanLower, row.MeanUpper), between(row.Lower, row.Upper)}[:len(forecastLabels(f))]
}

// probabilities are undefined for a row that could not be predicted.
func probabilities(f *workflow.Forecast, row workflow.ForecastRow) []Cell {
	cells := slices.Repeat([]Cell{Percent(math.NaN())}, len(f.Categories))
	for i, p := range row.Probabilities {
		cells[i] = Percent(p)
	}
	return cells
}
