package graph

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
)

// A sum of squares of linear forms, Σ wᵢ(aᵢ·v + cᵢ)², equals |R(v, 1)|², where R
// is the QR factor of the rows √wᵢ(aᵢ, cᵢ). R has one row more than there are
// variables, however many observations there were. Rows over the same variables
// are factored together, which gives a multilevel model a few rows per group.
// The normal equations would square the condition number; QR does not.

const (
	maxSquareVariables = 2000
	sparseCost         = 6 // of a gathered term, against one of a dense product
)

// block is the rows that are factored together.
type block struct {
	variables []ref // sorted
	rows      []square
}

// addSquares turns the squares of a bracket into terms.
func (f *factoring) addSquares(g *bracket) {
	b := f.Builder
	var positive, negative, others []square
	for _, s := range g.squares {
		switch {
		case PositiveFinite.Contains(s.weight):
			positive = append(positive, s)
		case PositiveFinite.Contains(-s.weight):
			negative = append(negative, s)
		default:
			others = append(others, s)
		}
	}
	for _, rows := range [][]square{positive, negative} {
		blocks, depth := b.planSquares(rows)
		if blocks == nil && !f.addCrossProduct(g, rows) {
			others = append(others, rows...)
		}
		for _, k := range blocks {
			if len(k.rows) > len(k.variables)+1 {
				b.addFactored(g, k, depth)
			} else {
				others = append(others, k.rows...)
			}
		}
	}
	slices.SortStableFunc(others, func(x, y square) int { return int(x.id - y.id) })
	for _, s := range others {
		b.At(b.classes.all[s.class].site)
		g.add(b.Square(nodeReal(s.id)), s.weight)
	}
}

// expandForm appends weight·id to form, looking through depth levels of linear nodes.
func (b *Builder) expandForm(form []weighted, id ref, weight float64, depth int) (_ []weighted, constant float64) {
	n := b.node(id)
	if depth == 0 || n.op != opLinear || len(form)+int(n.termCount()) > 2*maxSquareVariables {
		return append(form, weighted{id, weight}), 0
	}
	constant = weight * b.constant(n.intercept())
	terms, weights := b.linearTerms(n)
	for i, t := range terms {
		var shift float64
		form, shift = b.expandForm(form, t, weight*weights[i], depth-1)
		constant += shift
	}
	return form, constant
}

// planSquares returns the cheapest division of rows into blocks, or nil if
// they are best left alone.
func (b *Builder) planSquares(rows []square) (best []*block, bestDepth int) {
	if b.passes&Squares == 0 || len(rows) < widelyUsed {
		return nil, 0
	}
	var bestCost int
	// Rows that begin alike share their partial sums, which nests them deeply.
	for _, depth := range []int{1, 2, 3, 64} {
		blocks, all, hidden := b.divideSquares(rows, depth)
		if blocks == nil {
			break
		}
		plain, factored, unit := hidden, hidden, 1
		if len(blocks) > 4 {
			unit = sparseCost
		}
		for _, k := range blocks {
			width := len(k.variables)
			plain += len(k.rows) * (width*unit + 4)
			factored += min(len(k.rows), width+1) * (width*unit + 4)
		}
		if depth == 1 {
			bestCost = plain * 2 / 3
		}
		dense := hidden + (len(all)+1)*(len(all)+4)
		if dense < factored && len(all) <= maxSquareVariables && len(all)+1 < len(rows) {
			factored, blocks = dense, []*block{{all, rows}}
		}
		if factored < bestCost {
			best, bestDepth, bestCost = blocks, depth, factored
		}
		if hidden == 0 {
			break
		}
	}
	return best, bestDepth
}

// divideSquares groups rows by their variables. It also returns all the
// variables, and the cost of those that are linear nodes themselves.
func (b *Builder) divideSquares(rows []square, depth int) (blocks []*block, all []ref, hidden int) {
	index := map[uint64]*block{}
	var form []weighted
	var variables []ref
	budget := 4*b.terms.size + 64*len(rows) // a recurrence would expand without end
	for i, row := range rows {
		b.poll(i)
		var constant float64
		form, constant = b.expandForm(form[:0], row.id, math.Sqrt(math.Abs(row.weight)), depth)
		variables = variables[:0]
		for _, t := range form {
			variables, constant = append(variables, t.id), constant+0*t.weight
		}
		slices.Sort(variables)
		budget -= len(form)
		variables = slices.Compact(variables)
		if budget < 0 || !Finite.Contains(constant) || len(variables) > maxSquareVariables {
			return nil, nil, 0
		}
		hash := uint64(0)
		for _, v := range variables {
			hash = mix(hash, uint64(v))
		}
		k := index[hash]
		if k == nil || !slices.Equal(k.variables, variables) {
			b.Charge(2*nodeSize + len(variables)*termSize)
			k = &block{variables: slices.Clone(variables)}
			blocks, index[hash], all = append(blocks, k), k, append(all, variables...)
		}
		k.rows = append(Doubled(k.rows, 1), row)
	}
	slices.Sort(all)
	all = slices.Compact(all)
	for _, v := range all {
		n := b.node(v)
		if n.op == opLinear {
			hidden += int(n.termCount()) + sparseCost
		}
	}
	return blocks, all, hidden
}

// addFactored adds the squares of the rows of a block's QR factor to g.
func (b *Builder) addFactored(g *bracket, k *block, depth int) {
	r, width := b.triangularFactor(k, depth), len(k.variables)+1
	sign := math.Copysign(1, k.rows[0].weight)
	b.At(b.classes.all[k.rows[0].class].site)
	for i := range k.variables {
		for j, v := range k.variables {
			b.open.add(v, r[i*width+j]) // zeros too: rows of one length make a dense product
		}
		g.add(b.Square(b.closeLinear(r[i*width+width-1], false)), sign)
	}
	residual := r[width*width-1]
	g.constant += sign * residual * residual
}

// triangularFactor returns R, row-major. It takes the rows a batch at a time,
// stacked under the factor so far.
func (b *Builder) triangularFactor(k *block, depth int) []float64 {
	width := len(k.variables) + 1
	batch := min(len(k.rows), max(256, 2*width))
	a := blas64.General{Cols: width, Stride: width, Data: make([]float64, (width+batch)*width)}
	tau, work := make([]float64, width), make([]float64, 32*width)
	var form []weighted
	for rows := range slices.Chunk(k.rows, batch) {
		b.Charge(0)
		a.Rows = width + len(rows)
		clear(a.Data[width*width:])
		for i, row := range rows {
			out := a.Data[(width+i)*width:][:width]
			form, out[width-1] = b.expandForm(form[:0], row.id, math.Sqrt(math.Abs(row.weight)), depth)
			for _, t := range form {
				j, _ := slices.BinarySearch(k.variables, t.id)
				out[j] += t.weight
			}
		}
		lapack64.Geqrf(a, tau, work, len(work))
		for i := range width {
			clear(a.Data[i*width:][:i])
		}
	}
	return a.Data[:width*width]
}
