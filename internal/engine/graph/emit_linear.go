package graph

import (
	"cmp"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

// emitLinear adds a group of sums: a matrix product, taken column by column if
// its rows are many and alike, and otherwise row by row.
func (p *planner) emitLinear(dst view, group []ref) {
	first, _ := p.linearTerms(p.node(group[0]))
	n, k := len(group), len(first)
	differs := func(id ref) bool { return int(p.node(id).termCount()) != k || p.node(id).flags&flagFused != 0 }
	if p.vectorizes(n) && !slices.ContainsFunc(group, differs) {
		byRow := min(p.tapeRowsCost(n, n*k), sparseRowsCost(n, n*k))
		_, rowCost := p.operandLayout(first)
		if k >= minRun && rowCost < gatherCost*float64(k)/2+stepCost {
			byRow = float64(n) * (passCost(k) - stepCost/2)
		}
		byColumn := stepCost + float64(k)*(0.5+elementCost*float64(n))
		for j := 0; j < k && byColumn < byRow; j++ {
			kind, cost := p.operandLayout(p.termColumn(group, j))
			if kind == scattered {
				byColumn += cost
			}
		}
		if byColumn < byRow {
			p.emitColumns(dst, group, k)
			return
		}
	}
	p.emitRows(dst, group)
}

func sparseRowsCost(rows, terms int) float64 {
	return 2*stepCost + 0.8*float64(rows) + 0.35*float64(terms)
}

// termColumn returns term j of each sum, in a buffer that the next call reuses.
func (p *planner) termColumn(group []ref, j int) []ref {
	p.column = p.column[:0]
	for _, id := range group {
		p.column = append(p.column, p.term(p.node(id), ref(j)))
	}
	return p.column
}

// varies reports whether at differs anywhere from at(0).
func varies(n int, at func(i int) float64) bool {
	for i := range n {
		if Const(at(i)) != Const(at(0)) {
			return true
		}
	}
	return false
}

func (p *planner) emitColumns(dst view, group []ref, k int) {
	n := len(group)
	constant := func(i int) float64 { return p.constant(p.node(group[i]).intercept()) }
	base, shift := view{}, constant(0)
	if varies(n, constant) {
		base, shift = p.constantVector(n, constant), 0
	}
	var columns []view
	var scales []int32     // where the number that multiplies each column is
	var products [][2]view // columns in which both factors vary
	for j := range k {
		weight := func(i int) float64 {
			_, weights := p.linearTerms(p.node(group[i]))
			return weights[j]
		}
		terms := p.termColumn(group, j)
		switch {
		case uniform(terms):
			columns, scales = append(columns, p.constantVector(n, weight)), append(scales, p.place[terms[0]])
		case varies(n, weight):
			products = append(products, [2]view{p.array(terms), p.constantVector(n, weight)})
		default:
			columns, scales = append(columns, p.array(terms)), append(scales, p.placeConstant(weight(0)))
		}
	}
	if len(columns) > 0 || shift != 0 {
		p.emitCombine(dst, base, shift, columns, scales)
		base = dst
	}
	for _, factors := range products {
		sum := base
		p.add(passCost(n), func(m *machine) func() {
			out, x, y, z := m.slice(dst), m.slice(factors[0]), m.slice(factors[1]), m.slice(sum)
			if sum.n == 0 {
				return func() { vec.Mul(out, x, y) }
			}
			return func() { vec.MulAdd(out, x, y, z) }
		})
		base = dst
	}
}

func (p *planner) emitCombine(dst, base view, shift float64, columns []view, scales []int32) {
	p.add(passCost(int(dst.n)*len(columns)), func(m *machine) func() {
		out, xs, weights := m.slice(dst), m.slices(columns), make([]float64, len(scales))
		var start []float64
		if base.n > 0 {
			start = m.slice(base)
		}
		if len(columns) == 1 {
			x, scale := xs[0], &m.memory[scales[0]]
			if start == nil {
				return func() { vec.Affine(out, x, *scale, shift) }
			}
			return func() { vec.AddScaled(out, start, *scale, x) }
		}
		return func() {
			for j, at := range scales {
				weights[j] = m.memory[at]
			}
			vec.Combine(out, start, shift, xs, weights)
		}
	})
}

// term is weight times the numbers at one or two places in memory.
type term struct {
	at, by int32
	weight float64
}

// nothing is the second place of a term that has only one.
const nothing = -1

// dots is the dot products of one stretch of memory with several vectors.
type dots struct {
	x     view
	rows  []view
	users []int // the sum that each belongs to
	signs []float64
}

// emitRows first reduces the long stretches of each sum by kernels, and then
// adds up what is left.
func (p *planner) emitRows(dst view, group []ref) {
	rows, total, fused := make([][]term, len(group)), 0, false
	onTape := len(group) == 1 && p.lastResult() >= 0 // a kernel would interrupt it, and wait for its results
	var products []*dots
	byStretch := map[[2]int32]*dots{}
	for i, id := range group {
		terms, weights := p.linearTerms(p.node(id))
		all := Doubled(p.row[:0], len(terms))
		for j, t := range terms {
			if p.node(id).flags&flagFused != 0 && p.isFused(t) {
				rows[i], fused = append(rows[i], p.fusedTerm(t, weights[j])), true
			} else {
				all = append(all, term{p.place[t], nothing, weights[j]})
			}
		}
		p.row = all
		byPlace := func(x, y term) int { return cmp.Compare(x.at, y.at) }
		if len(all) >= minRun && !slices.IsSortedFunc(all, byPlace) {
			slices.SortStableFunc(all, byPlace)
		}
		for rest := all; len(rest) > 0; {
			n := 1
			for n < len(rest) && rest[n].at == rest[n-1].at+1 {
				n++
			}
			stretch, x := rest[:n], view{at: rest[0].at, n: int32(n)}
			weight := func(j int) float64 { return stretch[j].weight }
			rest = rest[n:]
			switch {
			case n < minRun || !p.vectorizes(n) || n < 3*minRun && (onTape || len(group) > 2*n && !uniformStart(p, group)):
				rows[i] = append(rows[i], stretch...)
			case varies(n, weight):
				d := byStretch[[2]int32{x.at, x.n}]
				if d == nil {
					d = &dots{x: x}
					products, byStretch[[2]int32{x.at, x.n}] = append(products, d), d
				}
				row, sign := p.vectors.find(n, weight, true)
				d.rows, d.users, d.signs = append(d.rows, row), append(d.users, i), append(d.signs, sign)
			default:
				rows[i] = append(rows[i], term{p.emitSum(x), nothing, weight(0)})
			}
		}
	}
	for _, d := range products {
		out, x, vectors := p.temporary(len(d.rows)), d.x, d.rows
		p.add(passCost(len(vectors)*(int(x.n)+16)), func(m *machine) func() {
			results, rows, xs := m.slice(out), m.slices(vectors), m.slice(x)
			return func() { vec.Dots(results, rows, xs) }
		})
		for j, i := range d.users {
			rows[i] = append(rows[i], term{out.at + int32(j), nothing, d.signs[j]})
		}
	}
	for _, row := range rows {
		total += len(row)
	}
	if !fused && p.vectorizes(total) && sparseRowsCost(len(rows), total) < p.tapeRowsCost(len(rows), total) {
		p.emitSparse(dst, group, rows)
		return
	}
	for i, row := range rows {
		p.emitScalarSum(dst.at+int32(i), p.constant(p.node(group[i]).intercept()), row)
	}
}

// uniformStart reports whether the first and last sums begin at the same term,
// as the rows of a dense product do.
func uniformStart(p *planner, group []ref) bool {
	return p.term(p.node(group[0]), 0) == p.term(p.node(group[len(group)-1]), 0)
}

func (p *planner) emitSum(x view) int32 {
	at := p.temporary(1).at
	p.add(passCost(int(x.n)), func(m *machine) func() {
		out, xs := &m.memory[at], m.slice(x)
		return func() { *out = vec.Sum(xs) }
	})
	return at
}

func (p *planner) emitSparse(dst view, group []ref, rows [][]term) {
	starts := make([]int32, 1, len(rows)+1)
	var places []int32
	var weights []float64
	for i, row := range rows {
		constant := p.constant(p.node(group[i]).intercept())
		if constant != 0 {
			row = append(row, term{p.placeConstant(1), nothing, constant})
		}
		for _, t := range row {
			places, weights = append(places, t.at), append(weights, t.weight)
		}
		starts = append(starts, int32(len(places)))
	}
	if weights[0] == 1 && uniform(weights) {
		weights = nil
	}
	p.add(sparseRowsCost(len(rows), len(places)), func(m *machine) func() {
		out := m.slice(dst)
		return func() { vec.Sparse(out, m.memory, starts, places, weights) }
	})
}
