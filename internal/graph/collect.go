package graph

import "math"

// simplify returns a cheaper form of y, a log density or the like.
func (b *Builder) simplify(y Real) Real {
	if b.eager || y.Known() {
		return y
	}
	b.collectGarbage()
	b.collect([]Real{y}, false)
	b.condense(y)
	b.collectGarbage()
	if b.passes&Factor != 0 {
		defer b.Restore(b.Within(One))
		defer b.At(b.classes.site)
		y = b.factor(y)
	}
	return y
}

type weighted struct {
	id     ref
	weight float64
}

// affine returns the node n as constant + Σ parts, appended to parts, if it is
// of that form. Division by a number counts unless the result must be exact:
// 49·(1/49) is not 1.
func (b *Builder) affine(n *node, exact bool, parts []weighted) (_ []weighted, constant float64, ok bool) {
	switch n.op {
	case opLinear:
		terms, weights := b.linearTerms(n)
		for i, t := range terms {
			parts = append(parts, weighted{t, weights[i]})
		}
		return parts, b.constants[^n.args[0]], true
	case opAdd, opSub:
		for i, a := range n.args[:2] {
			sign := 1.0
			if i == 1 && n.op == opSub {
				sign = -1
			}
			if a < 0 {
				constant += sign * b.constants[^a]
			} else {
				parts = append(parts, weighted{a, sign})
			}
		}
		return parts, constant, true
	case opMul, opDiv:
		if n.args[1] >= 0 || n.op == opDiv && exact {
			break
		}
		scale := b.constants[^n.args[1]]
		if n.op == opDiv {
			scale = 1 / scale
		}
		if Finite.Contains(scale) {
			return append(parts, weighted{n.args[0], scale}), 0, true
		}
	}
	return parts, 0, false
}

// collect turns each chain of additions and scalings into one linear node, in
// place. A loop that builds a predictor term by term thus becomes a row of a
// matrix product. It multiplies out no bracket, which could cancel digits.
func (b *Builder) collect(roots []Real, exact bool) {
	if b.passes&Collect == 0 {
		return
	}
	uses := b.countUses(roots)
	var stack, inner []weighted
	for id := ref(b.size - 1); id >= 0; id-- {
		if uses[id] == 0 {
			continue
		}
		n := b.node(id)
		if n.op == opLinear && !b.mayAbsorb(n) {
			continue
		}
		var constant float64
		var ok bool
		if inner, constant, ok = b.affine(n, exact, inner[:0]); !ok {
			continue
		}
		start, changed := len(b.terms), n.op != opLinear
		for stack = pushReversed(stack, inner, 1); len(stack) > 0; {
			top := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			var shift float64
			if child := b.node(top.id); uses[top.id] == 1 || child.op != opLinear || child.args[2] == 1 {
				inner, shift, ok = b.affine(child, exact, inner[:0])
			} else {
				ok = false
			}
			scaling := ok && len(inner) == 1 && shift == 0 && Finite.Contains(top.weight*inner[0].weight)
			if !scaling && (!ok || uses[top.id] > 1 || math.Abs(top.weight) != 1) {
				b.addTerm(top.id, top.weight)
				continue
			}
			if uses[top.id]--; uses[top.id] > 0 {
				uses[inner[0].id]++ // the scaling lives on for its other users
			}
			changed, constant = true, constant+top.weight*shift
			stack = pushReversed(stack, inner, top.weight)
		}
		if !changed {
			b.terms, b.weights = b.terms[:start], b.weights[:start]
			continue
		}
		n.op, n.args = opLinear, [3]ref{b.ref(Const(constant)), ref(start), ref(len(b.terms) - start)}
	}
}

// mayAbsorb saves copying the many sums whose terms are not linear at all.
func (b *Builder) mayAbsorb(n *node) bool {
	terms, _ := b.linearTerms(n)
	for _, t := range terms {
		switch child := b.node(t); child.op {
		case opLinear, opAdd, opSub:
			return true
		case opMul, opDiv:
			if child.args[1] < 0 {
				return true
			}
		}
	}
	return false
}

func pushReversed(stack, parts []weighted, scale float64) []weighted {
	for i := len(parts) - 1; i >= 0; i-- {
		stack = append(stack, weighted{parts[i].id, scale * parts[i].weight})
	}
	return stack
}
