package checks

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/mixwell/mixwell/internal/diag"
	"github.com/mixwell/mixwell/internal/regress"
	"github.com/mixwell/mixwell/internal/source"
	"github.com/mixwell/mixwell/internal/table"
)

// CompileFormula compiles the program that fits a formula's model.
func CompileFormula(m *regress.Model) (*Program, error) {
	return Compile(&source.File{Name: "formula.stan", Text: m.Program()}, nil, 0)
}

// FormulaColumns returns where each of a formula's parameters lies in the rows of its program.
func FormulaColumns(m *regress.Model, bound *Model) []int {
	places := map[string]int{}
	for column, name := range bound.Columns() {
		places[name] = column
	}
	columns := make([]int, len(m.Parameters))
	for i, p := range m.Parameters {
		columns[i] = places[p.Column]
	}
	return columns
}

// FormulaRefitter is the [Refitter] of a formula.
type FormulaRefitter struct {
	Refitting
	Model   *regress.Model
	Options regress.Options
}

// Run does one fold. The default priors are scaled by the rows that the refit sees.
func (r *FormulaRefitter) Run(ctx context.Context, fold Fold, rng *rand.Rand) (p Prediction, err error) {
	train := fold.Train(r.Model.Fitted.Len())
	if p.Rows = fold.Test; fold.Past {
		order := r.Model.Fitted.TimeOrder()
		train, p.Rows = table.Pick(order, train), table.Pick(order, fold.Test)
	} else if r.Model.Design.Lags > 0 {
		return p, errors.New("with ar() each row depends on those before it, so rows cannot be left out freely: leave out the future instead")
	}
	options := r.Options
	options.Seen = train
	m, err := regress.New(r.Model.Design, options)
	if err != nil {
		return p, err
	}
	posterior, troubled, err := r.posterior(ctx, m, train, rng)
	if err != nil {
		return p, err
	}
	p.Troubled = troubled
	var w diag.Workspace
	predictor, draws := posterior.Predictor(ctx, m.Fitted, rng.Uint64()), make([]float64, posterior.Size)
	for _, row := range p.Rows {
		if err := predictor.LogLik(row, draws); err != nil {
			return p, err
		}
		p.Elpd = append(p.Elpd, floats.LogSumExp(draws)-math.Log(float64(len(draws))))
		if err = predictor.Replicate(row, draws); err == nil {
			err = r.addIntervals(&p, &w, row, m.Fitted.Response()[row], draws)
		}
		if err != nil {
			return p, err
		}
	}
	return p, nil
}

func (r *FormulaRefitter) posterior(ctx context.Context, m *regress.Model, train []int, rng *rand.Rand) (*regress.Posterior, bool, error) {
	program, err := CompileFormula(m)
	if err != nil {
		return nil, false, err
	}
	bound, err := program.Bind(ctx, m.Data(m.Fitted.Subset(train)))
	if err != nil {
		return nil, false, err
	}
	points, troubled, err := r.fit(ctx, bound, rng)
	if err != nil {
		return nil, false, err
	}
	columns, draws := FormulaColumns(m, bound), make([][]float64, len(m.Parameters))
	fill, row := bound.filler(ctx, rng, columns), make([]float64, bound.width)
	for _, x := range points {
		if err := fill(x, row); err != nil {
			return nil, false, err
		}
		for i, column := range columns {
			draws[i] = append(draws[i], row[column])
		}
	}
	return m.Posterior(draws), troubled, nil
}
