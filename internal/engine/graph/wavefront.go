package graph

import (
	"cmp"
	"slices"
)

// The nodes of a recurrence that are equally deep do not depend on each other. Such a
// wavefront (Lamport 1974) holds one step of each of the recurrences that run side by side,
// one for each person or series, and these become the lanes of its array operations.

// wideFront is the number of nodes from which a group is likely to run as an array.
const wideFront = 16

type wavefronts struct {
	*Builder
	component []int32 // by class: its recurrence, counted from 1
	current   int32
	depth     []int32 // by node
	position  []int32 // by node: when it runs, among all that have been placed
	placed    int32
}

// appendRecurrence adds the nodes of the current recurrence, front by front.
func (w *wavefronts) appendRecurrence(groups [][]ref, nodes []ref) [][]ref {
	if w.depth == nil {
		w.depth, w.position = make([]int32, w.nodes.size), make([]int32, w.nodes.size)
	}
	slices.Sort(nodes)
	for _, id := range nodes {
		w.eachOperand(id, func(operand ref) {
			if w.recurs(operand) {
				w.depth[id] = max(w.depth[id], w.depth[operand]+1)
			}
		})
	}
	byDepth := func(x, y ref) int { return int(w.depth[x] - w.depth[y]) }
	slices.SortFunc(nodes, func(x, y ref) int { return cmp.Or(byDepth(x, y), w.byClass(x, y), int(x-y)) })
	for front := range runs(nodes, byDepth) {
		from := len(groups)
		groups = w.appendFront(groups, front)
		for _, group := range groups[from:] {
			w.align(group)
		}
	}
	return groups
}

func (w *wavefronts) recurs(id ref) bool { return w.component[w.node(id).class] == w.current }

func (w *wavefronts) byClass(x, y ref) int { return int(w.node(x).class - w.node(y).class) }

// movable reports whether a node may change places with others of its operation.
func (w *wavefronts) movable(id ref) bool {
	n := w.node(id)
	return n.op != opCall && n.op != opResult && table[n.op].Draw == nil
}

// appendFront adds a group for each class. Recurrences that branch on data fall into many
// classes of few nodes, which go together if they then make an array.
func (w *wavefronts) appendFront(groups [][]ref, front []ref) [][]ref {
	var small [][]ref
	total := 0
	for class := range runs(front, w.byClass) {
		if len(class) >= wideFront || len(front) < 2*wideFront || !w.movable(class[0]) || w.isExact(w.node(class[0])) {
			groups = w.appendGroups(groups, class)
		} else {
			small, total = append(small, class), total+len(class)
		}
	}
	if total >= 2*wideFront {
		small = [][]ref{slices.Sorted(slices.Values(slices.Concat(small...)))}
	}
	for _, class := range small {
		groups = w.appendGroups(groups, class)
	}
	return groups
}

// align puts a wide group in the order of what it reads from the last front, which then needs no gathering.
func (w *wavefronts) align(group []ref) {
	if len(group) >= wideFront && w.movable(group[0]) {
		for _, id := range group {
			w.eachOperand(id, func(operand ref) {
				if w.recurs(operand) && w.depth[operand] == w.depth[id]-1 {
					w.position[id] = w.position[operand]
				}
			})
		}
		slices.SortStableFunc(group, func(x, y ref) int { return int(w.position[x] - w.position[y]) })
	}
	for _, id := range group {
		w.placed++
		w.position[id] = w.placed
	}
}
