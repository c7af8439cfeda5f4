package graph

import (
	"slices"

	network "gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/iterator"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"
)

// schedule divides the nodes into groups, in an order in which they can run.
// The members of a group have one operation and do not depend on each other.
//
// Classes that depend on each other in a cycle form a recurrence; see
// wavefront.go. Any other class is one
// group, whatever loop its nodes came from (Allen and Kennedy 1987). A
// likelihood inside a time-series loop is thus split from the recursion that feeds it.
func (p *planner) schedule() {
	b := p.Builder
	members, needs := b.classGraph()
	lanes, recurrences := &lanes{Builder: b}, &wavefronts{Builder: b, component: make([]int32, len(members))}
	for _, classes := range topo.TarjanSCC(adjacency{lists: needs}) { // each after those that it reads
		first := int32(classes[0].ID())
		if len(classes) == 1 && !slices.Contains(needs[first], first) {
			for _, lane := range lanes.split(members[first]) {
				p.groups = b.appendGroups(p.groups, lane)
			}
			continue
		}
		var nodes []ref
		recurrences.current++
		for _, c := range classes {
			nodes, recurrences.component[c.ID()] = append(nodes, members[c.ID()]...), recurrences.current
		}
		p.groups = recurrences.appendRecurrence(p.groups, nodes)
	}
}

// runs yields the stretches of sorted over which order sees no difference.
func runs[T any](sorted []T, order func(x, y T) int) func(yield func([]T) bool) {
	return func(yield func([]T) bool) {
		for len(sorted) > 0 {
			n := 1
			for n < len(sorted) && order(sorted[0], sorted[n]) == 0 {
				n++
			}
			if !yield(sorted[:n:n]) {
				return
			}
			sorted = sorted[n:]
		}
	}
}

// classGraph returns the nodes of each class and the classes that it reads.
func (b *Builder) classGraph() (members [][]ref, needs [][]int32) {
	counts := make([]int, len(b.classes.all))
	for id := range ref(b.nodes.size) {
		counts[b.node(id).class]++
	}
	members = divide(make([]ref, b.nodes.size), counts)
	for id := range ref(b.nodes.size) {
		c := b.node(id).class
		members[c] = append(members[c], id)
	}
	edges := b.edges(func(id ref) int32 { return b.node(id).class })
	return members, neighbours(edges, len(counts), func(e edge) (_, _ int32) { return e.reader, e.source })
}

// adjacency is as much of a directed graph as Tarjan's algorithm reads. Unlike
// gonum's own graphs it lists nodes in a fixed order, so a plan is reproducible.
type adjacency struct {
	network.Directed
	lists [][]int32
}

func (a adjacency) Nodes() network.Nodes {
	return iterator.NewImplicitNodes(0, len(a.lists), func(id int) network.Node { return simple.Node(id) })
}

func (a adjacency) From(id int64) network.Nodes {
	list := a.lists[id]
	return iterator.NewImplicitNodes(0, len(list), func(i int) network.Node { return simple.Node(list[i]) })
}

// appendGroups divides independent nodes of one class by operation, and sums
// also by length, unless their lengths vary too much to gain by it.
func (b *Builder) appendGroups(groups [][]ref, nodes []ref) [][]ref {
	if len(nodes) == 0 {
		return groups
	}
	first := b.node(nodes[0])
	if first.op == opInput || first.op == opResult {
		return groups
	}
	if b.classes.all[first.class].site < 0 {
		slices.Reverse(nodes) // adjoints are made backwards; this lines them up with their originals
	}
	var lengths []ref
	for _, id := range nodes {
		n := b.node(id)
		if n.op == opLinear && len(lengths) <= 4 && !slices.Contains(lengths, n.termCount()) {
			lengths = append(lengths, n.termCount())
		}
	}
	order := func(x, y ref) int {
		m, n := b.node(x), b.node(y)
		if m.op == opLinear && n.op == opLinear && len(lengths) <= 4 && min(m.termCount(), n.termCount()) < minRun {
			return int(m.termCount() - n.termCount())
		}
		return int(m.op) - int(n.op)
	}
	if !slices.IsSortedFunc(nodes, order) {
		slices.SortStableFunc(nodes, order)
	}
	return slices.AppendSeq(Doubled(groups, 1), runs(nodes, order))
}
