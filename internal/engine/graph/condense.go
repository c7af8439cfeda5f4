package graph

// condense shortens each long sum of linear forms over few variables, in place:
// Σ wᵢ(aᵢ·v + cᵢ) is (Σ wᵢaᵢ)·v + Σ wᵢcᵢ, and the data is added up once. The
// mean of a linear predictor then costs no more than one row of it.
func (p *planner) condense() {
	b := p.Builder
	uses := b.countUses(p.roots)
	c := condenser{Builder: b, position: make([]int32, len(uses))}
	for id, count := range uses {
		n := b.node(ref(id))
		if count > 0 && n.op == opLinear && n.termCount() >= widelyUsed && !b.isExact(n) {
			c.condenseSum(n)
		}
	}
}

type condenser struct {
	*Builder
	position     []int32 // by node: its place in merged, from 1
	merged, form []weighted
}

func (c *condenser) condenseSum(n *node) {
	terms, weights := c.linearTerms(n)
	forms := 0
	for _, t := range terms {
		if c.node(t).op == opLinear {
			forms++
		}
	}
	for depth := 1; depth <= 3 && forms >= widelyUsed; depth++ {
		constant, ok := c.merge(terms, weights, depth, forms/2)
		for _, m := range c.merged {
			c.position[m.id] = 0
		}
		if !ok {
			continue
		}
		for i, t := range terms {
			if c.node(t).op != opLinear {
				c.open.add(t, weights[i])
			}
		}
		for _, m := range c.merged {
			c.open.add(m.id, m.weight)
		}
		n.operands = c.storeOpen(c.constant(n.intercept()) + constant)
		return
	}
}

// merge adds up the terms that are linear forms, unless they hold more than most variables.
func (c *condenser) merge(terms []ref, weights []float64, depth, most int) (constant float64, ok bool) {
	c.merged = c.merged[:0]
	for i, t := range terms {
		if c.node(t).op != opLinear {
			continue
		}
		var shift float64
		c.form, shift = c.expandForm(c.form[:0], t, weights[i], depth)
		constant += shift
		for _, f := range c.form {
			if c.position[f.id] == 0 {
				c.merged = append(c.merged, weighted{id: f.id})
				c.position[f.id] = int32(len(c.merged))
			}
			c.merged[c.position[f.id]-1].weight += f.weight
			constant += 0 * f.weight // NaN if the weight is not finite
		}
		if len(c.merged) > most {
			return 0, false
		}
	}
	return constant, Finite.Contains(constant)
}
