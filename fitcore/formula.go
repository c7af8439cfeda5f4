package fitcore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/mixwell/mixwell/internal/model/formula"
	"github.com/mixwell/mixwell/internal/model/regress"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// Formula is a regression model written as in R.
type Formula struct {
	// Text is such as "y | cens(lower = 0) ~ x + (1 | g); sigma ~ x".
	Text   string `json:"text"`
	Family string `json:"family,omitempty"`
	Link   string `json:"link,omitempty"`
	// Priors holds "flat", or statements such as "sigma ~ exponential(1)".
	Priors []string `json:"priors,omitempty"`
	ColumnChoices
}

// ColumnChoices change, by column name, the Types that a table is read with
// ("number" or "text") and the References that its categories are compared with.
// They also name the Sheet of a workbook.
type ColumnChoices = table.Choices

// Table is a table that has been read.
type Table = table.Table

// Prior is one prior of a formula model, spelled as [Formula.Priors] takes it.
type Prior = regress.Statement

// ErrNoFormula is matched by the error of asking another kind of fit for what only a formula fit has.
var ErrNoFormula = errors.New("this needs a fit of a formula")

// ReadTable reads delimited text, perhaps gzipped, or an Excel or Parquet file.
func ReadTable(file File) (*Table, error) { return ReadSheet(file, "") }

// ReadSheet is [ReadTable] for the sheet of a workbook that has this name or number, unless that is empty.
func ReadSheet(file File, sheet string) (*Table, error) {
	return readTable(file, ColumnChoices{Sheet: sheet})
}

func readTable(file File, choices ColumnChoices) (*Table, error) {
	if !file.Given() {
		return nil, errors.New("a formula needs a table: give a CSV, Excel or Parquet file")
	}
	return table.ReadWith(file.Name, file.Content, choices)
}

func (f *Formula) bind(t *Table) (*formula.Design, error) {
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
	if t, err = t.With(f.ColumnChoices); err != nil {
		return nil, err
	}
	return parsed.Bind(t)
}

func (f *Formula) model(t *Table) (*regress.Model, error) {
	design, err := f.bind(t)
	if err != nil {
		return nil, err
	}
	return regress.New(design, f.options())
}

func (f *Formula) options() regress.Options {
	return regress.Options{Family: f.Family, Link: f.Link, Priors: f.Priors}
}

func requestModel(r Request) (*regress.Model, error) {
	t, err := readTable(r.Data, r.Formula.ColumnChoices)
	if err != nil {
		return nil, err
	}
	return r.Formula.model(t)
}

// translateFormula turns r.Formula and the table in r.Data into a Stan program.
func translateFormula(_ context.Context, r Request) (*translation, error) {
	m, err := requestModel(r)
	if err != nil {
		return nil, err
	}
	return translateModel(m, m.Fitted), nil
}

// translateModel fits m to some of its rows.
func translateModel(m *regress.Model, rows *regress.Rows) *translation {
	n := rows.Len()
	onDemand := []array{{regress.LogLikName, n, false}, {regress.ReplicateName, n, m.Discrete()}, {regress.ExpectedName, n, false}}
	if m.Counts() != nil { // one replicate cannot stand for a row's many cases
		onDemand = slices.Delete(onDemand, 1, 2)
	}
	return &translation{
		program: m.Program(), data: m.Data(rows), notes: m.Notes, warnings: m.Warnings,
		priors: m.Priors(), predictors: m.Design.Predictors, adaptDelta: m.AdaptDelta(),
		arrange:  func(variables []Variable) []Variable { return reportedVariables(m, variables) },
		onDemand: onDemand,
	}
}

// reportedVariables picks the model's parameters from the program's variables, and names them for the user.
func reportedVariables(m *regress.Model, variables []Variable) []Variable {
	byName := make(map[string]Variable, len(variables))
	for _, v := range variables {
		byName[v.Name] = v
	}
	reported := make([]Variable, len(m.Parameters))
	for i, p := range m.Parameters {
		v := byName[p.Column]
		if v.Name, v.Base, v.Block = p.Name, p.Base, Parameter; p.Class == regress.Effect {
			v.Block = Group
		}
		v.Lower, v.Upper = p.Bounds()
		reported[i] = v
	}
	return reported
}

// regression returns the model of a formula fit.
func (f *Fit) regression(ctx context.Context) (*regress.Model, error) {
	if f.Formula == nil {
		return nil, fmt.Errorf("%w, and %q is not one", ErrNoFormula, f.Name)
	}
	return Memo(f.Whole(), "regression", func() (*regress.Model, error) {
		r, err := f.fittedRequest(ctx)
		if err != nil {
			return nil, err
		}
		r.Formula = cmp.Or(r.Formula, f.Formula)
		return requestModel(r)
	})
}

// posterior returns the model with its draws, one chain after another.
func (f *Fit) posterior(ctx context.Context) (*regress.Posterior, error) {
	return Memo(f, "posterior", func() (*regress.Posterior, error) {
		m, err := f.regression(ctx)
		if err == nil {
			err = f.NeedDraws()
		}
		if err != nil {
			return nil, err
		}
		pooled, err := f.pooled(ctx, draws.Names(reportedVariables(m, nil)))
		if err != nil {
			return nil, err
		}
		return m.Posterior(pooled), nil
	})
}

// byChain splits draws that lie one chain after another.
func (f *Fit) byChain(pooled []float64) [][]float64 {
	return slices.Collect(slices.Chunk(pooled, f.Length()))
}

// formulaDraws computes count elements, from first on, of an array that the
// translation offered on demand, as values[element][chain][draw]. The same
// element has the same draws in every call. They may go into room.
func formulaDraws(ctx context.Context, f *Fit, name string, first, count int, room []float64) ([][][]float64, error) {
	pool, err := Memo(f, "predictors", func() (*regress.Pool, error) {
		posterior, err := f.posterior(ctx)
		if err != nil {
			return nil, err
		}
		return posterior.Pool(f.Settings.Seed), nil
	})
	if err != nil {
		return nil, err
	}
	rows, err := pool.Draws(ctx, name, first, count, room)
	columns := make([][][]float64, len(rows))
	for i, pooled := range rows {
		columns[i] = f.byChain(pooled)
	}
	return columns, err
}

// formulaCovariates returns the columns of a formula fit's table, in the fitted rows.
func (f *Fit) formulaCovariates(ctx context.Context, _ int) ([]*Covariate, error) {
	return Memo(f.Whole(), "covariates", func() (covariates []*Covariate, err error) {
		m, err := f.regression(ctx)
		if err != nil {
			return nil, err
		}
		for _, c := range m.Design.Bound().Columns {
			c = c.Subset(m.Design.Rows)
			covariate := &Covariate{Name: c.Name, Values: c.Numbers, Date: c.Kind == table.Date}
			if c.Kind != table.Number && !covariate.Date {
				c = c.AsText()
				covariate.Levels, covariate.Values = c.Levels, c.Positions(0)
			}
			covariates = append(covariates, covariate)
		}
		return covariates, nil
	})
}
