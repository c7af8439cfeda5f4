package graph

// compact drops the nodes that neither the outputs nor the effects need, which
// after collect are often most, and gives the roots their new numbers.
// No other Real is valid afterwards, and no node can be shared.
func (p *planner) compact() {
	b := p.Builder
	p.primals = positions(p.roots, b.differentiated)
	renumbered := b.countUses(p.roots) // overwritten from the start
	renumber := func(r *ref) {
		if *r >= 0 {
			*r = ref(renumbered[*r])
		}
	}
	renumberAll := func(xs []Real) []Real {
		if AllKnown(xs) {
			return xs
		}
		ys := make([]Real, len(xs))
		for i, x := range xs {
			ys[i] = x
			if !x.Known() {
				ys[i] = nodeReal(ref(renumbered[x.id()]))
			}
		}
		return ys
	}
	needed := make([]bool, len(b.terms.pages))
	size, results := ref(0), 0
	for id, uses := range renumbered {
		b.poll(id)
		n := *b.node(ref(id))
		results--
		if uses == 0 && id >= b.inputs && results < 0 {
			continue
		}
		switch n.op {
		case opInput:
		case opLinear:
			terms, _ := b.linearTerms(&n)
			for i := range terms {
				renumber(&terms[i])
			}
			for page := n.firstTerm() >> pageBits; page <= (n.firstTerm()+n.termCount()-1)>>pageBits; page++ {
				needed[page] = true
			}
		case opCall:
			c := &b.calls[n.callIndex()]
			c.guard, results = renumberAll([]Real{c.guard})[0], c.outputs
			for k, xs := range c.in {
				c.in[k] = renumberAll(xs)
			}
		case opCheck, opResult:
			renumber(&n.x)
		default:
			renumber(&n.x)
			renumber(&n.y)
			renumber(&n.z)
		}
		if uses == 1 {
			n.flags |= flagReadOnce
		}
		*b.node(size), renumbered[id] = n, int32(size)
		size++
	}
	b.nodes.truncate(int(size))
	for page := range needed[:b.terms.size>>pageBits] {
		if !needed[page] {
			b.terms.pages[page] = termList{}
		}
	}
	b.effects, b.open = nil, termList{}
	p.roots = renumberAll(p.roots)
}
