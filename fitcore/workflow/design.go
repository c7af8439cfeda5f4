package workflow

import (
	"slices"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/fit/target"
	"github.com/mixwell/mixwell/internal/model/regress"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// Design is a formula's model matrix, before any aliased column is dropped.
type Design struct {
	Columns []string           `json:"columns"`
	Matrix  [][]fitcore.Number `json:"matrix"`
	// Response numbers categories from 1, in the order of ResponseLevels.
	Response       []fitcore.Number `json:"response"`
	ResponseLevels []string         `json:"response_levels,omitempty"`
	Trials         []fitcore.Number `json:"trials,omitempty"`
	Offset         []fitcore.Number `json:"offset"`
	// Rows and DroppedRows count the rows of data from 1.
	Rows        []int    `json:"rows"`
	DroppedRows []int    `json:"dropped_rows"`
	Aliased     []string `json:"aliased,omitempty"`
	Notes       []string `json:"notes,omitempty"`
}

// DesignOf returns the model matrix of a table or, if newRows is not nil, that of
// the new rows with the levels, centres and knots of the first.
func DesignOf(f *fitcore.Formula, t, newRows *fitcore.Table) (*Design, error) {
	design, err := (*target.Formula)(f).Bind(t)
	if err != nil {
		return nil, err
	}
	frame := &design.Frame
	d := &Design{Columns: frame.Mean().Names, Response: []fitcore.Number{}, DroppedRows: []int{}}
	var note string
	d.Aliased, note, err = regress.Aliased(design)
	if err != nil {
		return nil, err
	}
	d.Notes = design.Notes
	if note != "" {
		d.Notes = append(d.Notes, note)
	}
	if newRows != nil {
		frame, err = design.Apply(newRows)
		if err != nil {
			return nil, err
		}
		d.Notes = frame.Notes
	}
	for i, row := range frame.Rows {
		values := make([]fitcore.Number, len(d.Columns))
		for j, column := range frame.Mean().Columns {
			values[j] = fitcore.Number(column[i])
		}
		d.Matrix, d.Rows = append(d.Matrix, values), append(d.Rows, row+1)
	}
	for _, drop := range frame.Dropped {
		d.DroppedRows = append(d.DroppedRows, drop.Row+1)
	}
	y := frame.Responses[0].Values
	if y != nil && y.Kind == table.Text {
		d.Response, d.ResponseLevels = draws.Numbers(y.Positions(1)), y.Levels
	} else if y != nil {
		d.Response = draws.Numbers(y.Numbers)
	}
	d.Trials, d.Offset = draws.Numbers(frame.Responses[0].Trials), draws.Numbers(frame.Mean().Offset)
	return d, nil
}

// Outline is what a formula amounts to for one table.
type Outline struct {
	Response string `json:"response"`
	Family   string `json:"family"`
	Link     string `json:"link"`
	Rows     int    `json:"rows"`
	Dropped  int    `json:"dropped"` // rows of the table that are not used
	// Terms are those of the formula, and Coefficients the columns that they expand to.
	Terms        []string `json:"terms"`
	Coefficients []string `json:"coefficients"`
	// Predictors are the table's columns that the terms use.
	Predictors []string        `json:"predictors"`
	Priors     []fitcore.Prior `json:"priors"`
	Notes      []string        `json:"notes,omitempty"`
	Warnings   []string        `json:"warnings,omitempty"`
}

// OutlineFormula checks the model against a table and describes it, without fitting it.
func OutlineFormula(f *fitcore.Formula, t *fitcore.Table) (*Outline, error) {
	m, err := (*target.Formula)(f).Model(t)
	if err != nil {
		return nil, err
	}
	return outline(m), nil
}

func outline(m *regress.Model) *Outline {
	o := &Outline{
		Response: m.Design.ResponseName, Family: m.Family.Name, Link: m.Link, Rows: len(slices.Compact(slices.Clone(m.Design.Rows))), Terms: m.Design.Terms,
		Dropped: len(m.Design.Dropped), Predictors: m.Design.Predictors, Priors: m.Priors(), Notes: m.Notes, Warnings: m.Warnings,
	}
	for _, p := range m.Parameters {
		if p.IsCoefficient() {
			o.Coefficients = append(o.Coefficients, p.Name)
		}
	}
	return o
}
