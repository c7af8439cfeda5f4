package graph

import "math"

// The passes change how a value is rounded: z/49 becomes z·(1/49), sums are
// regrouped, and kernels fuse a product with a sum. That is harmless to a smooth
// function, but floor(z/49) at 49 would be 0. So what feeds a jump is left as written.

// Exact returns x, and has it computed by the operations that described it, in their order.
func (b *Builder) Exact(x Real) Real {
	if !x.Known() && !b.eager {
		b.exact = append(Doubled(b.exact, 1), x.id())
	}
	return x
}

// exactChecks calls Exact on each value that is checked against a bound that it may attain.
func (b *Builder) exactChecks() {
	for _, id := range b.effects {
		n := b.node(id)
		if n.op != opCheck || n.checked() < 0 || !b.rules[n.ruleIndex()].domain.attained() {
			continue
		}
		// These keep to their range however their argument is rounded.
		op := b.node(n.checked()).op
		if op != opExp && op != opInvLogit {
			b.Exact(nodeReal(n.checked()))
		}
	}
}

// attained reports whether the domain ends at an ordinary number that belongs to it, as 0 ≤ p ≤ 1 does.
// That of [Builder.Require], which has no text, is not one of values.
func (d Domain) attained() bool {
	return d.Text != "" && (isOrdinary(d.Min) || isOrdinary(d.Max))
}

func isOrdinary(bound float64) bool {
	return math.Abs(bound) < math.MaxFloat64 && bound != math.SmallestNonzeroFloat64
}

// markExact marks the classes of all that the exact values are computed from.
// Whole classes, so that the rounds of a loop stay alike.
func (p *planner) markExact() {
	b := p.Builder
	if p.stage == withoutGradient || p.stage == beforeGradient && b.careful {
		b.exactChecks() // a simulation cannot be asked again, as a gradient is; see careful.go
	}
	if len(b.exact) == 0 {
		return
	}
	feeds := make([]bool, b.nodes.size)
	mark := func(id ref) { feeds[id] = true }
	for _, id := range b.exact {
		mark(id)
	}
	for id := ref(b.nodes.size - 1); id >= 0; id-- {
		n := b.node(id)
		if feeds[id] && table[n.op].Draw == nil {
			b.classes.all[n.class].exact = true
			b.eachOperand(id, mark)
		}
	}
	b.exact = nil
}

// isExact reports whether n must be computed as written. Besides what is marked, that is
// whatever often lands on the edge of a domain, where one ulp decides between a root and NaN:
// the difference of a product and itself, and a multiple of a value that is held at a limit.
func (b *Builder) isExact(n *node) bool {
	c := &b.classes.all[n.class]
	switch {
	case c.exact || c.site < 0:
		return c.exact
	case n.op == opSub && n.x == n.y:
		op := b.node(n.x).op
		return op == opMul || op == opDiv || op == opAdd || op == opSub || op == opLinear
	case (n.op == opMul || n.op == opDiv) && n.y < 0:
		return b.isClamped(n.x)
	}
	return false
}

// isClamped reports whether x, less any shift, may be held at a number whose multiples are rounded.
func (b *Builder) isClamped(x ref) bool {
	rounds := func(r ref) bool {
		return r < 0 && r != zeroRef && math.Abs(b.constant(r)) != 1 && isOrdinary(b.constant(r))
	}
	if x < 0 {
		return false
	}
	n := b.node(x)
	if n.op == opAdd && n.y < 0 {
		n = b.node(n.x)
	}
	switch n.op {
	case opMin, opMax:
		return rounds(n.x) || rounds(n.y)
	case opSelect:
		return rounds(n.ifTrue()) || rounds(n.ifFalse())
	}
	return false
}
