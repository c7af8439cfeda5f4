package graph

import (
	"slices"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

func (p *planner) vectorizes(n int) bool { return n >= 3 && p.passes&Vectorize != 0 }

// emitElementwise adds a group whose operation is a row of the table.
func (p *planner) emitElementwise(dst view, group []ref) {
	op, n := p.node(group[0]).op, len(group)
	d := &table[op]
	// These kernels may miss a result that is a whole number, such as 10³.
	inexact := (op == opPow || op == opLog) && p.isExact(p.node(group[0]))
	if p.vectorizes(n) && !inexact {
		var layouts [3]layout
		asArrays, onTape := passCost(n), p.tapeCost(op)*float64(n)
		for i := range layouts {
			kind, cost := p.operandLayout(p.argument(group, i))
			layouts[i] = kind
			if kind != allSame || op != opMul {
				asArrays += cost
			}
			if kind == scattered && p.usesNative() {
				onTape += nativeTermCost * float64(n) // for its place in the table
			}
		}
		if d.Vector == nil {
			asArrays += (kernelCost(op) - 0.3) * float64(n)
		} else if kernelCost(op) > 2*scalarCost {
			asArrays += scalarCallCost
		}
		if asArrays < onTape {
			p.emitKernel(dst, group, layouts)
			return
		}
	}
	for i, id := range group {
		n := p.node(id)
		p.emitScalar(op, dst.at+int32(i), p.placeOf(n.x), p.placeOf(n.y), p.placeOf(n.z))
	}
}

func (p *planner) emitKernel(dst view, group []ref, layouts [3]layout) {
	first, n := p.node(group[0]), len(group)
	d := table[first.op]
	cost := passCost(n) * kernelCost(first.op)
	same := slices.Index(layouts[:2], allSame)
	if first.op == opMul && same >= 0 {
		other, factor := p.array(p.argument(group, 1-same)), p.place[first.all()[same]]
		p.add(cost, func(m *machine) func() {
			out, x, scale := m.slice(dst), m.slice(other), &m.memory[factor]
			return func() { vec.Affine(out, x, *scale, 0) }
		})
		return
	}
	var args [3]view
	for i := range args {
		args[i] = p.array(p.argument(group, i))
	}
	if d.Vector == nil {
		cost = kernelCost(first.op) * float64(n)
	}
	p.add(cost, func(m *machine) func() {
		out, x, y, z := m.slice(dst), m.slice(args[0]), m.slice(args[1]), m.slice(args[2])
		switch {
		case d.Vector != nil:
			return func() { d.Vector(out, x, y, z) }
		case d.Draw != nil:
			return func() {
				for i := range out {
					out[i] = d.Draw(m.env.Rand, x[i], y[i], z[i])
				}
			}
		}
		return func() {
			for i := range out {
				out[i] = d.Eval(x[i], y[i], z[i])
			}
		}
	})
}

// emitTotal adds the sum of a group, in the place of its first member.
func (p *planner) emitTotal(group []ref) view {
	dst, total := p.allocate(1), table[p.node(group[0]).op].Total
	first, second := p.array(p.argument(group, 0)), p.array(p.argument(group, 1))
	p.add(2*passCost(len(group)), func(m *machine) func() {
		out, x, y := &m.memory[dst.at], m.slice(first), m.slice(second)
		return func() { *out = total(x, y) }
	})
	p.place[group[0]] = dst.at
	return dst
}

// emitChecks adds checks of one rule. The order of the nodes tells which failure
// the program would have met first.
func (p *planner) emitChecks(group []ref) {
	first := p.node(group[0])
	c := &plannedCheck{rule: p.rules[first.ruleIndex()], site: p.classes.all[first.class].site}
	if !p.vectorizes(len(group)) || len(group) < minRun {
		for _, id := range group {
			p.emitCheck(c, id, p.placeOf(p.node(id).checked()))
		}
		return
	}
	values, order := p.array(p.argument(group, 0)), slices.Clone(group)
	p.add(passCost(len(group)), func(m *machine) func() {
		xs := m.slice(values)
		return func() {
			if !vec.InRange(xs, c.rule.domain.Min, c.rule.domain.Max) {
				i := slices.IndexFunc(xs, func(x float64) bool { return !c.rule.domain.Contains(x) })
				m.failCheck(c, order[i], xs[i])
			}
		}
	})
}

// emitCalls adds calls that have the same number of results.
func (p *planner) emitCalls(group []ref) view {
	outputs := p.resultsOf(group[0])
	all := p.allocate(outputs * len(group))
	for i, id := range group {
		dst := view{at: all.at + int32(i*outputs), n: int32(outputs)}
		p.emitCall(dst, id)
		p.releaseScratch()
		for k := range outputs {
			p.place[id+1+ref(k)] = dst.at + int32(k)
		}
	}
	return all
}

func (p *planner) emitCall(dst view, id ref) {
	index, site := p.node(id).callIndex(), p.classes.all[p.node(id).class].site
	c := p.calls[index]
	guard, operands, active := p.placeReals([]Real{c.guard})[0], make([]view, len(c.in)), make([]int, len(c.in))
	cost := c.cost + 4*passCost(c.outputs)
	if c.key == "" && c.create != nil {
		cost += solverCost * float64(c.outputs)
	}
	for k, xs := range c.in {
		cost += float64(len(xs))
		if AllKnown(xs) {
			operands[k] = view{data: Floats(xs)}
			continue
		}
		p.column, active[k] = p.column[:0], len(xs)
		for _, x := range xs {
			p.column = append(p.column, p.ref(x))
		}
		operands[k] = p.array(p.column)
	}
	create, forward, bytes := c.create, c.forward, c.bytes()
	p.add(cost, func(m *machine) func() {
		out, in := m.slice(dst), make([][]float64, len(operands))
		for k, v := range operands {
			in[k] = m.slice(v)
		}
		runs := func() bool { return m.memory[guard] != 0 && id < m.failedAt }
		if create == nil {
			adjoints := splitAdjoint(active[:len(active)-2], out)
			return func() {
				clear(out)
				if runs() {
					runBackward(m.routines[forward], in, adjoints)
				}
			}
		}
		return func() {
			if !runs() {
				clear(out)
			} else if err := m.forward(&m.routines[index], create, bytes, in, out); err != nil {
				m.failedAt, m.failure = id, routineError(err, site)
			}
		}
	})
}
