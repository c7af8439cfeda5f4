package graph

import (
	"cmp"
	"slices"
)

// schedule returns the nodes as groups, in an order in which they can run.
// The members of a group have one operation and do not depend on each other.
//
// Classes that depend on each other in a cycle form a recurrence, in which
// nodes of one class group only if they are equally deep. Any other class is one
// group, whatever loop its nodes came from (Allen and Kennedy 1987). A
// likelihood inside a time-series loop is thus split from the recursion that feeds it.
func (b *Builder) schedule() [][]ref {
	members, needs := b.classGraph()
	var groups [][]ref
	var level []int32
	lanes := &lanes{Builder: b}
	component := make([]int32, len(members))
	for i, classes := range components(needs) {
		if c := classes[0]; len(classes) == 1 && !slices.Contains(needs[c], c) {
			for _, lane := range lanes.split(members[c]) {
				groups = b.appendGroups(groups, lane)
			}
			continue
		}
		var nodes []ref
		for _, c := range classes {
			nodes, component[c] = append(nodes, members[c]...), int32(i+1)
		}
		if level == nil {
			level = make([]int32, b.nodes.size)
		}
		slices.Sort(nodes)
		for _, id := range nodes {
			b.operands(id, func(operand ref) {
				if component[b.node(operand).class] == int32(i+1) {
					level[id] = max(level[id], level[operand]+1)
				}
			})
		}
		order := func(x, y ref) int { return cmp.Or(int(level[x]-level[y]), int(b.node(x).class-b.node(y).class)) }
		slices.SortFunc(nodes, func(x, y ref) int { return cmp.Or(order(x, y), int(x-y)) })
		for run := range runs(nodes, order) {
			groups = b.appendGroups(groups, run)
		}
	}
	return groups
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

// components returns the strongly connected components of a graph, each after
// those that it needs (Tarjan 1972).
func components(needs [][]int32) (all [][]int32) {
	const done = 1<<31 - 1
	number := make([]int32, len(needs))
	var stack []int32
	var visit func(v int32) int32
	visit = func(v int32) int32 {
		stack = append(stack, v)
		height := int32(len(stack))
		low := height
		number[v] = height
		for _, w := range needs[v] {
			if number[w] == 0 {
				low = min(low, visit(w))
			} else {
				low = min(low, number[w])
			}
		}
		if low == height {
			all = append(all, slices.Clone(stack[height-1:]))
			for _, w := range stack[height-1:] {
				number[w] = done
			}
			stack = stack[:height-1]
		}
		return low
	}
	for v := range needs {
		if number[v] == 0 {
			visit(int32(v))
		}
	}
	return all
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
		if n := b.node(id); n.op == opLinear && len(lengths) <= 4 && !slices.Contains(lengths, n.args[2]) {
			lengths = append(lengths, n.args[2])
		}
	}
	order := func(x, y ref) int {
		m, n := b.node(x), b.node(y)
		if m.op == opLinear && n.op == opLinear && len(lengths) <= 4 && min(m.args[2], n.args[2]) < minRun {
			return int(m.args[2] - n.args[2])
		}
		return int(m.op) - int(n.op)
	}
	if !slices.IsSortedFunc(nodes, order) {
		slices.SortStableFunc(nodes, order)
	}
	return slices.AppendSeq(Doubled(groups, 1), runs(nodes, order))
}
