package graph

// thin drops the terms with a weight of 0 from each class of sums that has little
// else, in place: the rows of a matrix of indicators, neighbours or splines. A
// value that is not finite then no longer spreads to every row, but the checks
// that it would have failed there are already on the value itself.
func (p *planner) thin() {
	const shortest = 16
	b := p.Builder
	counts := make([]struct{ terms, kept int }, len(b.classes.all))
	var sums []ref
	for id := range ref(b.nodes.size) {
		n := b.node(id)
		if n.op != opLinear || n.termCount() < shortest {
			continue
		}
		_, weights := b.linearTerms(n)
		c, kept := &counts[n.class], 0
		for _, w := range weights {
			if w != 0 {
				kept++
			}
		}
		c.terms, c.kept = c.terms+len(weights), c.kept+kept
		if kept < len(weights) {
			sums = append(sums, id)
		}
	}
	for _, id := range sums {
		n := b.node(id)
		c := counts[n.class]
		if sparseCost*c.kept > c.terms {
			continue
		}
		terms, weights := b.linearTerms(n)
		kept := 0
		for i, w := range weights {
			if w != 0 {
				terms[kept], weights[kept] = terms[i], w
				kept++
			}
		}
		n.operands = operands{n.intercept(), n.firstTerm(), ref(max(kept, 1))}
	}
}
