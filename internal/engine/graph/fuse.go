package graph

import "slices"

// The largest groups whose products a sum on the tape takes over. A recurrence
// has more to gain, since its operands lie scattered.
const (
	mostFusedSums              = 16
	mostFusedProducts          = 24
	mostFusedRecurringProducts = 96
)

// fuseProducts leaves a product that only one short sum reads to that sum's
// instruction, and takes it out of its group.
func (p *planner) fuseProducts() {
	groups := p.groups
	p.numberGroups(groups)
	groupsOfClass := make([]int, len(p.classes.all))
	for _, group := range groups {
		groupsOfClass[p.node(group[0]).class]++
	}
	fusible := func(id ref) bool {
		n := p.node(id)
		if n.op != opMul && n.op != opSquare || n.flags&flagReadOnce == 0 {
			return false
		}
		size := len(groups[p.groupOf[id]-1])
		return size <= mostFusedProducts || size <= mostFusedRecurringProducts && groupsOfClass[n.class] > 8
	}
	for _, group := range groups {
		if len(group) > mostFusedSums || p.node(group[0]).op != opLinear {
			continue
		}
		for _, id := range group {
			sum := p.node(id)
			terms, _ := p.linearTerms(sum)
			for _, t := range terms {
				if fusible(t) {
					p.node(t).flags |= flagFused
					sum.flags |= flagFused
				}
			}
		}
	}
	clear(p.groupOf)
	for i, group := range groups {
		op := p.node(group[0]).op
		if len(group) <= mostFusedRecurringProducts && (op == opMul || op == opSquare) {
			groups[i] = slices.DeleteFunc(group, p.isFused)
		}
	}
	p.groups = slices.DeleteFunc(groups, func(group []ref) bool { return len(group) == 0 })
}

// isFused reports whether a node is a product that its reader computes.
func (b *Builder) isFused(id ref) bool {
	n := b.node(id)
	return n.flags&flagFused != 0 && n.op != opLinear
}

// fusedTerm returns weight times a fused product.
func (p *planner) fusedTerm(id ref, weight float64) term {
	n := p.node(id)
	if n.op == opSquare {
		return term{p.place[n.x], p.place[n.x], weight}
	}
	return term{p.placeOf(n.x), p.placeOf(n.y), weight}
}
