package target

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/model/formula"
	"github.com/mixwell/mixwell/internal/model/regress"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// Formula is a regression model written as in R.
type Formula struct {
	Text     string   `json:"text"`
	Family   string   `json:"family,omitempty"`
	Link     string   `json:"link,omitempty"`
	Priors   []string `json:"priors,omitempty"`
	Subset   string   `json:"subset,omitempty"`
	Complete []string `json:"complete,omitempty"`
	ColumnChoices
}

// ColumnChoices say how a table is to be read.
type ColumnChoices = table.Choices

// ReadTable reads the table of a formula.
func ReadTable(file File, choices table.Choices) (*table.Table, error) {
	if !file.Given() {
		return nil, errors.New("a formula needs a table: give a CSV, Excel or Parquet file")
	}
	return table.ReadWith(file.Name, file.Content, choices)
}

// Bind evaluates the formula on a table, read as its choices say.
func (f *Formula) Bind(t *table.Table) (*formula.Design, error) {
	parse := formula.Parse
	if f.Released {
		parse = formula.ParseReleased
	}
	parsed, err := parse(f.Text)
	if err != nil {
		return nil, err
	}
	chosen := slices.Concat(slices.Collect(maps.Keys(f.Types)), slices.Collect(maps.Keys(f.References)), slices.Collect(maps.Keys(f.Levels)))
	if i := slices.IndexFunc(chosen, func(name string) bool { return t.Column(name) == nil }); i >= 0 {
		return nil, fmt.Errorf("a type, a reference level or an order is set for %q, but the table has only %s", chosen[i], table.Quote(t.Names()))
	}
	t, err = t.With(f.ColumnChoices)
	if err != nil {
		return nil, err
	}
	if f.Subset != "" {
		t, err = formula.Select(t, f.Subset)
	}
	if len(f.Complete) > 0 && err == nil {
		t, err = t.CompleteIn(f.Complete)
	}
	if err != nil {
		return nil, err
	}
	return parsed.Bind(t)
}

func (f *Formula) Model(t *table.Table) (*regress.Model, error) {
	design, err := f.Bind(t)
	if err != nil {
		return nil, err
	}
	return regress.New(design, f.Options())
}

func (f *Formula) Options() regress.Options {
	return regress.Options{Family: f.Family, Link: f.Link, Priors: f.Priors}
}

// Regression binds the formula to its table.
func (r *Source) Regression() (*regress.Model, error) {
	t, err := ReadTable(r.Data, r.Formula.ColumnChoices)
	if err != nil {
		return nil, err
	}
	return r.Formula.Model(t)
}

// OnDemand lists the arrays that a fit of m computes from its draws.
func OnDemand(m *regress.Model) []Array {
	return lists.Map(m.Arrays(), func(a regress.Array) Array { return Array{a.Name, m.Fitted.Len(), a.Integer} })
}

// ReportedVariables picks the model's parameters from the program's variables, and names them for the user.
func ReportedVariables(m *regress.Model, variables []draws.Variable) []draws.Variable {
	byName := make(map[string]draws.Variable, len(variables))
	for _, v := range variables {
		byName[v.Name] = v
	}
	reported := make([]draws.Variable, len(m.Parameters))
	for i, p := range m.Parameters {
		v := byName[p.Column]
		v.Name, v.Base, v.Block = p.Name, p.Base, draws.Parameter
		if p.Class == regress.Effect {
			v.Block = draws.Group
		}
		v.Lower, v.Upper = p.Bounds()
		reported[i] = v
	}
	return reported
}
