package regress

import (
	"context"
	"fmt"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/model/table"
)

// The quantities of [Posterior.Evaluate], besides the parameters of the family.
const (
	MeanQuantity       = "mean" // per trial
	LinkQuantity       = "link"
	CategoriesQuantity = "categories"
	ReplicateQuantity  = "replicate"
)

// FamilyParameters names those of the family besides its mean.
func (m *Model) FamilyParameters() (names []string) {
	if m.Family.scale != "" {
		names = append(names, m.Family.scale)
	}
	if m.nu != nil {
		names = append(names, m.nu.Name)
	}
	return names
}

// Recorded returns the fitted response per trial, with the trials and the weights, which may be nil.
func (m *Model) Recorded() (y, trials, weights []float64) {
	y = slices.Clone(m.observed())
	for i, n := range m.Fitted.trials {
		y[i] /= max(n, 1)
	}
	return y, m.Fitted.trials, m.Fitted.weights
}

// Evaluate passes the draws of a quantity in each row to visit, without the errors of ar(). With fresh, every group is a new one,
// and otherwise a term whose columns the rows lack, or with none every term, has effects of 0.
func (p *Posterior) Evaluate(ctx context.Context, t *table.Table, quantity string, none, fresh bool, seed uint64, visit func(row int, values [][]float64)) (notes []string, err error) {
	filled, absent := *t, []string(nil)
	_, grouping := p.Design.Inputs()
	for _, name := range grouping {
		if t.Column(name) == nil {
			filled.Columns = append(slices.Clip(filled.Columns), p.Design.Bound().Column(name).Subset(slices.Repeat(p.Design.Rows[:1], t.Rows)))
			absent = append(absent, name)
		}
	}
	rows, err := p.NewRows(&filled)
	if err != nil {
		return nil, err
	}
	if rows.Len() < t.Rows {
		return nil, fmt.Errorf("the formula has no value for %d of the rows", t.Rows-rows.Len())
	}
	for term, g := range rows.groups {
		if fresh {
			rows.groups[term].levels, rows.groups[term].index = slices.Concat(p.groups[term].levels, g.levels), slices.Clone(g.index)
			for i := range g.index {
				rows.groups[term].index[i] += int32(len(p.groups[term].levels))
			}
		} else if none || slices.ContainsFunc(p.Design.Groups[term].Columns, func(name string) bool { return slices.Contains(absent, name) }) {
			rows.groups[term].effects = nil
		}
	}
	predictor := (&Predictor{Posterior: p, rows: rows, seed: seed, before: make([][]place, rows.Len())}).Clone(ctx)
	values := [][]float64{make([]float64, p.Size)}
	for quantity == CategoriesQuantity && len(values) < len(p.Categories) {
		values = append(values, make([]float64, p.Size))
	}
	for row := 0; row < rows.Len() && err == nil; row++ {
		if err = predictor.evaluate(quantity, row, values); err == nil {
			visit(row, values)
		}
	}
	return rows.Notes, err
}

func (p *Predictor) evaluate(quantity string, row int, out [][]float64) (err error) {
	switch quantity {
	case MeanQuantity:
		_, err = p.compute(expected, row, nil, out[0])
		if p.rows.trials != nil {
			vec.Affine(out[0], out[0], 1/max(p.rows.trials[row], 1), 0)
		}
		return err
	case ReplicateQuantity:
		return p.Replicate(row, out[0])
	}
	err = p.load(row)
	switch {
	case quantity == CategoriesQuantity:
		for k := 0; k < len(out) && err == nil; k++ {
			p.in[inputY] = float64(k + 1)
			err = p.run(logDensity, out[k])
			vec.Exp(out[k], out[k])
		}
	case quantity == LinkQuantity:
		copy(out[0], p.eta())
	case quantity != p.Family.scale:
		copy(out[0], p.of(p.nu))
	case p.sigmaVaries():
		copy(out[0], p.in[rowInputs+p.Size:])
	default:
		copy(out[0], p.of(p.scale))
	}
	return err
}

// Thinned returns the posterior with an even sample of n of its draws.
func (p *Posterior) Thinned(n int) *Posterior {
	return p.Posterior(pickColumns(p.draws, spaced(p.Size, n)))
}
