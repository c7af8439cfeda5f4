package graph

import "slices"

// widelyUsed is the number of uses from which a factor is worth taking out of a sum.
const widelyUsed = 16

// bracket is factor·(constant + Σ weight·term + Σ weight·base²).
type bracket struct {
	factor   Real
	constant float64
	terms    []weighted
	squares  []square
}

type square struct {
	weighted
	class int32 // of the node that squared it
}

// factoring rewrites a sum from the top down. Each node that the sum alone
// uses is taken apart; repeated terms, as from repeated rows of data, merge.
type factoring struct {
	*Builder
	uses     []int32
	pending  []pendingTerm // by node
	brackets []*bracket
	index    map[Real]int32
}

type pendingTerm struct {
	weight  float64
	bracket int32
	uses    int32 // how many of the node's uses this accounts for
}

// factor rewrites the root as a sum of brackets, one for each product of shared
// factors: Σ s·xᵢ = s·Σ xᵢ. A scale then costs one product and not one for each row.
func (p *planner) factor() {
	b, y := p.Builder, p.roots[0]
	f := &factoring{Builder: b, uses: b.countUses([]Real{y}), pending: make([]pendingTerm, y.id()+1), index: map[Real]int32{}}
	site := b.classes.site
	f.offer(y.id(), 1, f.bracketOf(One))
	for id := y.id(); id >= 0; id-- {
		b.poll(int(id))
		term := f.pending[id]
		if term.uses > 0 && (term.uses < f.uses[id] || !f.expand(id, term)) {
			f.brackets[term.bracket].add(nodeReal(id), term.weight)
		}
	}
	for _, g := range f.brackets {
		slices.Reverse(g.terms)
		slices.Reverse(g.squares)
		f.addSquares(g)
	}
	b.At(site)
	inside := make([]Real, len(f.brackets))
	for i, g := range f.brackets[1:] {
		inside[i+1] = b.weightedSum(g.constant, g.terms)
	}
	whole := f.brackets[0]
	for i, g := range f.brackets[1:] {
		if len(g.terms) > 0 || g.constant != 0 {
			whole.add(b.Mul(g.factor, inside[i+1]), 1)
		}
	}
	p.roots[0] = b.weightedSum(whole.constant, whole.terms)
}

func (g *bracket) add(x Real, weight float64) {
	if x.Known() {
		g.constant += weight * x.Float()
	} else {
		g.terms = append(Doubled(g.terms, 1), weighted{x.id(), weight})
	}
}

func (b *Builder) weightedSum(constant float64, terms []weighted) Real {
	for _, t := range terms {
		b.open.add(t.id, t.weight)
	}
	return b.closeLinear(constant, false)
}

func (f *factoring) bracketOf(factor Real) int32 {
	i, ok := f.index[factor]
	if !ok {
		i = int32(len(f.brackets))
		f.brackets, f.index[factor] = append(f.brackets, &bracket{factor: factor}), i
	}
	return i
}

// offer puts weight·id into a bracket, in place of one use of id.
func (f *factoring) offer(id ref, weight float64, bracket int32) {
	p := &f.pending[id]
	if p.uses > 0 && p.bracket != bracket {
		f.brackets[bracket].add(nodeReal(id), weight)
		return
	}
	*p = pendingTerm{p.weight + weight, bracket, p.uses + 1}
}

// expand takes a node apart, if it has a form that gains by it.
func (f *factoring) expand(id ref, p pendingTerm) bool {
	if !Finite.Contains(p.weight) {
		return false // ∞·(a - 1) is a number, but ∞·a - ∞ is not
	}
	n, g := *f.node(id), f.brackets[p.bracket]
	f.At(f.classes.all[n.class].site)
	switch n.op {
	case opLinear:
		terms, weights := f.linearTerms(&n)
		// Multiplying out a short bracket under a shared factor, as in
		// s·(x - 1e9), would add large numbers that then cancel.
		constant := f.constant(n.intercept())
		if len(terms) < widelyUsed && p.bracket != 0 && (len(terms) > 1 || constant != 0) {
			return false
		}
		g.constant += p.weight * constant
		for i, t := range terms {
			f.offer(t, p.weight*weights[i], p.bracket)
		}
	case opMul, opDiv:
		rest, shared, ok := f.split(&n)
		if !ok {
			return false
		}
		f.offer(rest, p.weight, f.bracketOf(f.Mul(g.factor, shared)))
	case opSquare:
		base, weight, factor := n.x, p.weight, g.factor
		for f.uses[base] == 1 {
			inner := *f.node(base)
			if inner.op == opLinear && inner.termCount() == 1 && inner.intercept() == zeroRef {
				terms, weights := f.linearTerms(&inner)
				scale := weights[0]
				if !PositiveFinite.Contains(scale * scale) {
					break
				}
				base, weight = terms[0], weight*scale*scale
			} else if rest, shared, ok := f.split(&inner); ok {
				base, factor = rest, f.Mul(factor, f.Square(shared))
			} else {
				break
			}
		}
		g = f.brackets[f.bracketOf(factor)]
		g.squares = append(Doubled(g.squares, 1), square{weighted{base, weight}, n.class})
	default:
		return false
	}
	return true
}

// split returns a product or quotient as rest·shared, where shared is a factor
// that many nodes use, or that multiplies a long sum.
func (f *factoring) split(n *node) (rest ref, shared Real, ok bool) {
	if n.op != opMul && n.op != opDiv || n.x < 0 || n.y < 0 {
		return 0, Zero, false
	}
	gains := func(rest, shared ref) bool {
		return f.uses[shared] >= widelyUsed && f.uses[shared] > f.uses[rest] || f.uses[rest] == 1 && f.isLongSum(rest)
	}
	x, y := n.x, n.y
	switch {
	case gains(x, y) && n.op == opDiv:
		return x, f.Inv(nodeReal(y)), true
	case gains(x, y):
		return x, nodeReal(y), true
	case gains(y, x) && n.op == opMul:
		return y, nodeReal(x), true
	}
	return 0, Zero, false
}

func (f *factoring) isLongSum(id ref) bool {
	n := f.node(id)
	if n.op == opLinear && n.termCount() == 1 {
		n = f.node(f.term(n, 0))
	}
	return n.op == opLinear && n.termCount() >= widelyUsed
}
