package regress

import (
	"cmp"
	"context"
	"slices"

	"github.com/mixwell/mixwell/internal/base/parallel"
)

// RowDraws holds what is predicted of one row, in each draw.
type RowDraws struct {
	// Latent is Expected before any censoring or truncation. In them and in New, an observation, categories count as their [Response.CategoryValues].
	Expected, Latent, New []float64
	// Shares has the probability of each category in turn, if the response is predicted by category.
	Shares []float64
}

// EachRow predicts rows of the query's response, with its groups and seed. Unlike an [Evaluator], it carries the errors of ar()
// from row to row. The terms whose groups come from a column among average have effects of 0. Each goroutine makes a visitor of its own.
func (p *Posterior) EachRow(ctx context.Context, rows *Rows, q Query, average []string, visitor func() func(row int, draws *RowDraws)) error {
	r, err := p.FindResponse(q.Response)
	if err = cmp.Or(err, p.RequireGroups(rows, average...)); err != nil {
		return err
	}
	first := p.Predictor(ctx, rows, q.Seed)
	first.freshGroups = q.Groups == NewGroups
	for _, g := range p.groups {
		first.without[g.index] = g.uses(average)
	}
	series := p.Design.Series
	if series != nil && (first.freshGroups || slices.Contains(average, series.Name)) {
		first.before = make([][]place, rows.Len()) // such a series has no errors to carry
	}
	share := 256
	if p.ar != nil { // each row is predicted from those before it
		share = max(rows.Len(), 1)
	}
	shares := slices.Collect(slices.Chunk(rows.TimeOrder(), share))
	return parallel.EachWith(len(shares), func() *Predictor { return first.Clone(ctx) }, func(own *Predictor, i int) error {
		return own.visitRows(r, shares[i], visitor())
	})
}

func (p *Predictor) visitRows(r *Response, rows []int, visit func(int, *RowDraws)) error {
	d, values, bounded := &RowDraws{Expected: make([]float64, p.Size), New: make([]float64, p.Size)}, r.CategoryValues(), p.Bounded(r)
	d.Latent = d.Expected
	if bounded {
		d.Latent = make([]float64, p.Size)
	}
	if r.HasShares() {
		d.Shares = make([]float64, len(values)*p.Size)
	}
	for _, row := range rows {
		err := p.expectedOf(r, row, d.Expected)
		if err == nil && bounded {
			err = p.evaluate(r, r.latentMean(), row, d.Latent)
		}
		if err == nil {
			err = p.replicateOf(r, row, d.New)
		}
		if err == nil && r.HasShares() {
			for s, category := range d.New {
				d.New[s] = values[int(category)-1]
			}
			err = p.shares(r, row, d.Shares)
		}
		if err != nil {
			return err
		}
		visit(row, d)
	}
	return nil
}

// OnlyGroups reports whether a column names the groups of some term, and is no predictor besides.
func (m *Model) OnlyGroups(column string) bool {
	return slices.Contains(m.GroupColumns(), column) && !slices.Contains(m.Design.Predictors, column)
}

// Bounded reports whether predictions are censored or truncated. Those of a response that an indicator censors are not.
func (m *Model) Bounded(r *Response) bool { return r.bounded(m.Fitted.Observed[r.index]) }

// observed is the first fitted response on the scale of Predictor.Expected.
func (m *Model) observed() []float64 {
	if !m.HasShares() {
		return m.Fitted.Response()
	}
	y, values := slices.Clone(m.Fitted.Response()), m.CategoryValues()
	for i, category := range y {
		y[i] = values[int(category)-1]
	}
	return y
}

// spaced returns up to most of the positions below n, evenly spread.
func spaced(n, most int) []int {
	chosen := positions(min(n, most))
	for i := range chosen {
		chosen[i] = i * n / len(chosen)
	}
	return chosen
}
