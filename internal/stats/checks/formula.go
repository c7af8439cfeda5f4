package checks

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/model/regress"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stats/diag"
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
	return lists.Map(m.Parameters, func(p *regress.Parameter) int { return places[p.Column] })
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
	if fold.Past {
		p, err = r.runFromPast(ctx, fold, rng)
		if err != nil {
			err = fmt.Errorf("with the first %d rows: %w", len(train), err)
		}
		return p, err
	}
	if r.Model.Design.Lags > 0 {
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
	p.Rows, p.Troubled = fold.Test, troubled
	return p, r.score(&p, posterior.Predictor(ctx, m.Fitted.Subset(fold.Test), rng.Uint64()), lists.Indices(len(fold.Test)))
}

// score predicts the rows of p, which lie at these places among the predictor's.
func (r *FormulaRefitter) score(p *Prediction, predictor *regress.Predictor, places []int) error {
	var w diag.Workspace
	draws := make([]float64, predictor.Size)
	for i, row := range p.Rows {
		if err := predictor.LogLik(places[i], draws); err != nil {
			return err
		}
		p.Elpd = append(p.Elpd, logMeanExp(draws))
		if err := predictor.Replicate(places[i], draws); err != nil {
			return err
		}
		if err := r.addIntervals(p, &w, row, r.Model.Fitted.Response()[row], draws); err != nil {
			return err
		}
	}
	return nil
}

// logMeanExp spoils x.
func logMeanExp(x []float64) float64 {
	highest := floats.Max(x)
	if math.IsInf(highest, 0) {
		return highest
	}
	vec.Affine(x, x, 1, -highest)
	vec.Exp(x, x)
	return highest + math.Log(vec.Sum(x)/float64(len(x)))
}

// runFromPast binds the formula to the earlier rows alone, so that its knots,
// centres, levels and priors owe nothing to the later ones. Those come as new rows.
func (r *FormulaRefitter) runFromPast(ctx context.Context, fold Fold, rng *rand.Rand) (p Prediction, err error) {
	order := r.Model.Fitted.TimeOrder()
	past := r.tableRows(order[:fold.Test[0]], -1)
	design, err := r.Model.Rebind(past)
	if err != nil {
		return p, err
	}
	m, err := regress.New(design, r.Options)
	if err != nil {
		return p, err
	}
	p.Rows = table.Pick(order, fold.Test)
	rows, places, err := r.laterRows(m, p.Rows, slices.Max(past))
	if err != nil {
		return p, err
	}
	posterior, troubled, err := r.posterior(ctx, m, lists.Indices(m.Fitted.Len()), rng)
	if err != nil {
		return p, err
	}
	p.Troubled = troubled
	if err := r.score(&p, posterior.Predictor(ctx, rows, rng.Uint64()), places); err != nil || fold.Ahead == nil {
		return p, err
	}

	p.Forecast = &Prediction{Rows: table.Pick(order, fold.Ahead)}
	rows, places, err = r.laterRows(m, p.Forecast.Rows, slices.Max(past))
	if err != nil {
		return p, err
	}
	var w diag.Workspace
	predictor, draws := posterior.Predictor(ctx, rows.WithResponse(nil), rng.Uint64()), make([]float64, posterior.Size)
	for i, row := range p.Forecast.Rows {
		err = predictor.Replicate(places[i], draws)
		if err == nil {
			err = r.addIntervals(p.Forecast, &w, row, r.Model.Fitted.Response()[row], draws)
		}
		if err != nil {
			return p, err
		}
	}
	return p, nil
}

// tableRows returns where fitted rows lie in the table, ascending. Where the
// table's order is the time, it adds the incomplete rows since after, which make gaps.
func (r *FormulaRefitter) tableRows(fitted []int, after int) []int {
	rows := table.Pick(r.Model.Fitted.Source, fitted)
	last := slices.Max(rows)
	for _, drop := range r.Model.Design.Dropped {
		if r.Model.Design.Time == nil && drop.Row > after && drop.Row < last {
			rows = append(rows, drop.Row)
		}
	}
	slices.Sort(rows)
	return rows
}

// laterRows reads fitted rows as new rows of past, and returns the place of each among those.
func (r *FormulaRefitter) laterRows(past *regress.Model, fitted []int, after int) (*regress.Rows, []int, error) {
	source := r.tableRows(fitted, after)
	rows, err := past.ObservedRows(r.Model.Design.Bound().Subset(source))
	if err != nil {
		return nil, nil, fmt.Errorf("%w\nThe new rows here start at row %d of the table; a later start may help", err, r.Model.Design.Bound().Line(source[0]))
	}
	source, places := table.Pick(source, rows.Source), make([]int, len(fitted))
	for i, row := range fitted {
		at, found := slices.BinarySearch(source, r.Model.Fitted.Source[row])
		places[i] = at
		if !found || rows.Response()[at] != r.Model.Fitted.Response()[row] {
			return nil, nil, fmt.Errorf("the response %s depends on later rows, by its centre, its scale or its categories, so the model would see the future. "+
				"Use fixed numbers in it, or start later", past.Design.ResponseName)
		}
	}
	return rows, places, nil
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
	points, troubled, err := r.fit(ctx, bound.posterior, rng)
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
