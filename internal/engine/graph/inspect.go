package graph

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Snapshot is a graph between two passes. It is valid until the function that received it returns.
type Snapshot struct {
	Pass string // the one that has just run, or "trace" before the first
	p    *planner
}

type inspectorKey struct{}

// WithInspector has each compilation under ctx call inspect before its first pass and after each.
func WithInspector(ctx context.Context, inspect func(Snapshot)) context.Context {
	return context.WithValue(ctx, inspectorKey{}, inspect)
}

func (p *planner) inspect(pass string) {
	if inspect, ok := p.env.Context.Value(inspectorKey{}).(func(Snapshot)); ok {
		inspect(Snapshot{pass, p})
	}
}

// PassNames lists the values of [Snapshot.Pass], in their order.
func PassNames() []string {
	names := []string{"trace"}
	for _, pass := range pipeline {
		names = append(names, pass.name)
	}
	return names
}

// String lists the live nodes, one to a line, and once they are scheduled, group by group.
func (s Snapshot) String() string {
	var out strings.Builder
	p := s.p
	if p.groups == nil {
		for id, uses := range p.countUses(p.roots) {
			if uses > 0 {
				fmt.Fprintln(&out, p.describe(ref(id)))
			}
		}
	}
	for i, group := range p.groups {
		fmt.Fprintf(&out, "group %d, phase %d, shard %d:\n", i, p.slotOf(i).phase, p.slotOf(i).shard)
		for _, id := range group {
			fmt.Fprintln(&out, " ", p.describe(id))
		}
	}
	fmt.Fprintln(&out, "return", p.roots)
	if p.steps != nil {
		fmt.Fprintf(&out, "%d steps over %d numbers, about %.0f ns\n", len(p.steps), p.memory, p.cost)
	}
	return out.String()
}

func (b *Builder) describe(id ref) string {
	n := b.node(id)
	text := fmt.Appendf(nil, "v%d = %s", id, n.op)
	switch n.op {
	case opInput:
	case opLinear:
		text = fmt.Append(text, " ", b.real(n.intercept()))
		terms, weights := b.linearTerms(n)
		for i, t := range terms {
			if b.isFused(t) {
				text = fmt.Appendf(text, " %+g·(%s)", weights[i], b.describe(t))
			} else {
				text = fmt.Appendf(text, " %+g·v%d", weights[i], t)
			}
		}
	case opCheck:
		r := b.rules[n.ruleIndex()]
		text = fmt.Appendf(text, " %v in [%g, %g]", b.real(n.checked()), r.domain.Min, r.domain.Max)
	case opCall:
		c := &b.calls[n.callIndex()]
		text = fmt.Appendf(text, " %q %v if %v, with %d results", c.key, c.in, c.guard, c.outputs)
	case opResult:
		text = fmt.Appendf(text, " of v%d", n.resultOf())
	default:
		for i, a := range n.all() {
			if i == 0 || a != zeroRef || n.op == opSelect || i == 1 && n.z != zeroRef {
				text = fmt.Append(text, " ", b.real(a))
			}
		}
	}
	return string(text)
}

// Verify returns the first invariant of the graph or its schedule that does not hold.
func (s Snapshot) Verify() error {
	id, problem := s.p.verifyNodes()
	if problem == "" && s.p.groups != nil {
		id, problem = s.p.verifySchedule()
	}
	if problem != "" {
		return fmt.Errorf("after %s: v%d %s", s.Pass, id, problem)
	}
	return nil
}

func (p *planner) verifyNodes() (ref, string) {
	for id := range ref(p.nodes.size) {
		n, end := p.node(id), id
		if p.groups != nil {
			end = ref(p.nodes.size) // tiling appends partial sums, and the groups give the order
		}
		switch {
		case n.class <= 0 || int(n.class) >= len(p.classes.all):
			return id, "has no class"
		case (n.op == opInput) != (int(id) < p.inputs):
			return id, "breaks the rule that the inputs come first"
		case n.op == opLinear && (n.intercept() >= 0 || n.termCount() < 1 || int(n.firstTerm()+n.termCount()) > p.terms.size):
			return id, "needs a constant intercept and at least one stored term"
		case n.op == opResult && int(id-n.resultOf()) > p.resultsOf(n.resultOf()):
			return id, "does not follow its call"
		}
		late := false
		p.eachOperand(id, func(operand ref) { late = late || operand < 0 || operand >= end })
		if late {
			return id, "reads a node that does not come before it"
		}
	}
	for _, id := range p.effects {
		if p.node(id).op != opCheck && p.node(id).op != opCall {
			return id, "is listed as an effect, but is neither a check nor a call"
		}
	}
	return 0, ""
}

func (p *planner) verifySchedule() (ref, string) {
	groupOf := slices.Repeat([]int{-1}, p.nodes.size) // of the nodes that have run
	for i, group := range p.groups {
		for _, id := range group {
			problem := ""
			p.eachOperand(id, func(operand ref) {
				from := groupOf[operand]
				switch {
				case int(operand) < p.inputs:
				case from < 0 || from == i:
					problem = "reads a node of no earlier group"
				case p.slotOf(from) != p.slotOf(i) && p.slotOf(from).phase >= p.slotOf(i).phase:
					problem = "reads from another shard of its phase"
				}
			})
			if groupOf[id] >= 0 || p.node(id).op != p.node(group[0]).op {
				problem = "is scheduled twice, or with another operation"
			}
			if problem != "" {
				return id, problem
			}
			for k := range 1 + p.resultsOf(id) {
				groupOf[id+ref(k)] = i
			}
		}
	}
	for id := ref(p.inputs); int(id) < len(groupOf); id++ {
		if groupOf[id] < 0 && !p.isFused(id) {
			return id, "is in no group"
		}
	}
	return 0, ""
}
