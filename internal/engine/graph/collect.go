package graph

import (
	"math"
	"slices"
)

type weighted struct {
	id     ref
	weight float64
}

// affine returns the node n as constant + Σ parts, appended to parts, if it is
// of that form. Division by a number counts only in a density, not in a value
// that is written out: 49·(1/49) is not 1.
func (b *Builder) affine(n *node, keepDivisions bool, parts []weighted) (_ []weighted, constant float64, ok bool) {
	if b.isExact(n) {
		return parts, 0, false
	}
	switch n.op {
	case opLinear:
		terms, weights := b.linearTerms(n)
		parts = Doubled(parts, len(terms))
		for i, t := range terms {
			parts = append(parts, weighted{t, weights[i]})
		}
		return parts, b.constant(n.intercept()), true
	case opAdd, opSub:
		for i, a := range [2]ref{n.x, n.y} {
			sign := 1.0
			if i == 1 && n.op == opSub {
				sign = -1
			}
			if a < 0 {
				constant += sign * b.constant(a)
			} else {
				parts = append(parts, weighted{a, sign})
			}
		}
		return parts, constant, true
	case opMul, opDiv:
		if n.y >= 0 || n.op == opDiv && keepDivisions {
			break
		}
		scale := b.constant(n.y)
		if n.op == opDiv {
			scale = 1 / scale
		}
		if Finite.Contains(scale) {
			return append(parts, weighted{n.x, scale}), 0, true
		}
	}
	return parts, 0, false
}

// collect turns each chain of additions and scalings into one linear node, in
// place. A loop that builds a predictor term by term thus becomes a row of a
// matrix product. It multiplies out no bracket, which could cancel digits.
func (p *planner) collect() {
	b := p.Builder
	defer func() { b.open = termList{} }() // as long as the longest sum
	c := collector{Builder: b, uses: b.countUses(p.roots), keepDivisions: p.stage != beforeGradient}
	for id := ref(b.nodes.size - 1); id >= 0; id-- {
		b.poll(int(id))
		n := b.node(id)
		if c.uses[id] > 0 && (n.op != opLinear || c.mayAbsorb(n)) {
			c.collectNode(n)
		}
	}
}

type collector struct {
	*Builder
	uses          []int32
	keepDivisions bool
	stack, parts  []weighted
	copied        int // shared nodes absorbed since the last term was placed
}

func (c *collector) collectNode(n *node) {
	var constant float64
	var ok bool
	c.parts, constant, ok = c.affine(n, c.keepDivisions, c.parts[:0])
	if !ok {
		return
	}
	changed := n.op != opLinear
	for c.stack = pushReversed(c.stack, c.parts, 1); len(c.stack) > 0; {
		top := c.stack[len(c.stack)-1]
		c.stack = c.stack[:len(c.stack)-1]
		shift, ok := c.absorb(top)
		if !ok {
			c.open.add(top.id, top.weight)
			c.copied = 0
			continue
		}
		changed, constant = true, constant+top.weight*shift
		c.stack = pushReversed(c.stack, c.parts, top.weight)
	}
	if changed {
		n.op, n.operands = opLinear, c.storeOpen(constant)
	}
	c.open.reset()
}

// absorb reports whether a term is to be replaced by c.parts and a constant.
func (c *collector) absorb(t weighted) (constant float64, ok bool) {
	n, shared := c.node(t.id), c.uses[t.id] > 1
	if c.staysWhole(n) || shared && n.op == opLinear && n.termCount() > 1 {
		return 0, false
	}
	c.parts, constant, ok = c.affine(n, c.keepDivisions, c.parts[:0])
	if !ok {
		return 0, false
	}
	scaling := len(c.parts) == 1 && constant == 0 && Finite.Contains(t.weight*c.parts[0].weight)
	if scaling && shared {
		// Each step of a chain such as w *= 0.9 would otherwise walk back to its start.
		const longestChain = 8
		c.copied++
		if c.copied > longestChain {
			return 0, false
		}
	}
	if !scaling && (math.Abs(t.weight) != 1 || shared && !c.unshare(n)) {
		return 0, false
	}
	c.uses[t.id]--
	if shared {
		for _, part := range c.parts {
			c.uses[part.id]++ // n lives on for its other users
		}
	}
	return constant, true
}

// staysWhole reports whether n is better read than copied: a long sum, or a row
// of a matrix product, which would be left with other signs than its transpose.
func (c *collector) staysWhole(n *node) bool {
	if n.op != opLinear || n.termCount() < wideSum {
		return n.flags&flagKept != 0
	}
	_, weights := c.linearTerms(n)
	return len(weights) >= longSum || !uniform(weights)
}

// unshare reports whether n is the start of a linear predictor that several rows
// share only because their first columns are equal. Whole rows make a dense
// product, which is far cheaper than a tree of partial sums. Each copy uses up
// one of the times that n was traced, so a recurrence cannot multiply out.
func (c *collector) unshare(n *node) bool {
	isColumn := func(r ref) bool {
		if r < 0 {
			return false
		}
		product := c.node(r)
		return product.op == opMul && product.y < 0 && c.node(product.x).flags&flagCoefficient != 0
	}
	if n.repeats == 0 || n.op != opAdd && n.op != opSub || !isColumn(n.y) && !isColumn(n.x) {
		return false
	}
	if n.repeats < math.MaxUint8 {
		n.repeats--
	}
	return true
}

// mayAbsorb saves copying the many sums whose terms are not linear at all.
func (c *collector) mayAbsorb(n *node) bool {
	terms, _ := c.linearTerms(n)
	return slices.ContainsFunc(terms, func(t ref) bool {
		child := c.node(t)
		switch child.op {
		case opLinear, opAdd, opSub:
			return !c.staysWhole(child)
		case opMul, opDiv:
			return child.y < 0 && !c.staysWhole(child)
		}
		return false
	})
}

func pushReversed(stack, parts []weighted, scale float64) []weighted {
	stack = Doubled(stack, len(parts))
	for i := len(parts) - 1; i >= 0; i-- {
		stack = append(stack, weighted{parts[i].id, scale * parts[i].weight})
	}
	return stack
}
