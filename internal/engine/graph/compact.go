package graph

// compact drops the nodes that neither the outputs nor the effects need, which
// after collect are often most, and returns the outputs under their new numbers.
// No other Real is valid afterwards, and no node can be shared.
func (b *Builder) compact(inputs int, outputs []Real) []Real {
	renumbered := b.countUses(outputs) // overwritten from the start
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
			if ys[i] = x; !x.Known() {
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
		if results--; uses == 0 && id >= inputs && results < 0 {
			continue
		}
		switch n.op {
		case opInput:
		case opLinear:
			terms, _ := b.linearTerms(&n)
			for i := range terms {
				renumber(&terms[i])
			}
			for page := n.args[1] >> pageBits; page <= (n.args[1]+n.args[2]-1)>>pageBits; page++ {
				needed[page] = true
			}
		case opCall:
			c := &b.calls[n.args[0]]
			c.guard, results = renumberAll([]Real{c.guard})[0], c.outputs
			for k, xs := range c.in {
				c.in[k] = renumberAll(xs)
			}
		case opCheck, opResult:
			renumber(&n.args[0])
		default:
			for i := range n.args {
				renumber(&n.args[i])
			}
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
	return renumberAll(outputs)
}
