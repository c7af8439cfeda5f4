package workflow

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/infer/sampler"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stats/checks"
)

// derivation is a program to which replicates or a log-likelihood were added, and the draws at which to run it.
type derivation struct {
	model  *checks.Model
	points [][]float64
	seed   uint64
}

// readProgram evaluates a program's prior at the draws, and finds its responses and what can
// be derived for them. It reports false if there is no program that runs.
func (g *gathering) readProgram(ctx context.Context) bool {
	r, err := ModelOf(ctx, g.fit)
	if err != nil {
		return false
	}
	written := string(r.Program.Content)
	_ = AddCheckQuantities(&r) // what is still lacking gets its note
	program, err := sourceOf(r).Analyze()
	if err != nil {
		return false
	}
	set, _ := contents.Of(g.fit).Data(ctx) // without them the program is refused
	model, err := program.Bind(ctx, set)
	if err != nil || model.Dim() == 0 {
		return false
	}
	prior, err := checks.LogFactor(ctx, model, program.Flow.IsTopPrior)
	if err != nil {
		prior = func([]float64) (float64, error) { return 0, nil }
	}
	var logPrior []float64
	d := &derivation{model: model, seed: r.Settings.Seed}
	err = eachPoint(ctx, model, g.thinned, func(x []float64) error {
		value, err := prior(x)
		logPrior, d.points = append(logPrior, value), append(d.points, x)
		return err
	})
	if err != nil {
		return false
	}
	g.LogPrior = logPrior
	if string(r.Program.Content) != written {
		generated := slices.Concat(program.Declared(syntax.TransformedParameters), program.Declared(syntax.GeneratedQuantities))
		g.derived, g.pairs = d, pairsAmong(generated, set.Names())
	}
	// Beside the first, a pair counts if the model block observes its variable.
	var responses []Pair
	for i, pair := range g.pairs {
		observed := slices.ContainsFunc(program.Flow.Observed(), func(s *syntax.Symbol) bool { return s.Name == pair.Observed })
		if i == 0 || observed && !slices.ContainsFunc(responses, func(p Pair) bool { return p.Observed == pair.Observed }) {
			responses = append(responses, pair)
		}
	}
	g.pairs = responses
	return true
}

// run returns, for each quantity, the draws of its chosen elements. A draw that is rejected has NaN.
func (d *derivation) run(ctx context.Context, chosen []int, quantities []quantity) ([][][]float64, error) {
	model, few := d.model, d.onlyRows(ctx, chosen)
	if few != nil {
		model, chosen = few, lists.Indices(len(chosen))
	}
	row := floats.Span(make([]float64, model.Width()+1), 0, float64(model.Width()))[:model.Width()]
	read, places := make([][][]float64, len(quantities)), make([][]float64, len(quantities))
	for k, q := range quantities {
		if q.size > 0 {
			places[k] = table.Pick(model.Value(row, q.name).Reals, chosen)
			read[k] = slices.Collect(slices.Chunk(make([]float64, len(chosen)*len(d.points)), len(d.points)))
		}
	}
	writer := model.NewWriter(ctx, checks.Stream(d.seed, 0))
	for draw, x := range d.points {
		err := writer.Write(x, row)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil && !sampler.Recoverable(err) {
			return nil, err
		}
		if err != nil {
			vec.Fill(row, math.NaN())
		}
		for k := range places {
			for i, place := range places[k] {
				read[k][i][draw] = row[int(place)]
			}
		}
	}
	return read, nil
}

// onlyRows returns the model with the data of some rows of a long table. It is nil if a row's log-likelihood
// depends on which others there are, as under a lag or a predictor that the program centres.
func (d *derivation) onlyRows(ctx context.Context, rows []int) *checks.Model {
	const probed = 16
	layout, err := d.model.Program.RowLayout(nil)
	if err != nil || len(rows) < probed || layout.Len(d.model.Data) != d.model.Size(LogLik) || len(rows) >= d.model.Size(LogLik) {
		return nil
	}
	bind := func(rows []int) (*checks.Model, []float64) {
		m, err := d.model.Program.Bind(ctx, layout.Pick(d.model.Data, rows))
		if err != nil || m.Dim() != d.model.Dim() || m.Size(LogLik) != len(rows) {
			return nil, nil
		}
		row, err := m.Row(ctx, d.points[0], checks.Stream(d.seed, 0))
		if err != nil {
			return nil, nil
		}
		return m, m.Value(row, LogLik).Reals
	}
	some := lists.Map(lists.Indices(probed), func(k int) int { return (2*k + 1) * len(rows) / (2 * probed) })
	_, alone := bind(table.Pick(rows, some))
	if alone == nil {
		return nil
	}
	model, together := bind(rows)
	if model == nil || !floats.EqualApprox(alone, table.Pick(together, some), 1e-9) {
		return nil
	}
	return model
}
