package graph

// A short loop within a long one, over the components of a mixture or the items
// of a test, interleaves its nodes: their operands then lie at a stride, and
// each has to be gathered. Sorting such a class into lanes, one for each round
// of the short loop, makes those operands single numbers or adjacent ones.

// The fewest nodes that a lane must hold, on average, to repay its own steps:
// if the lanes take turns, and if they come in any order.
const (
	minCyclicLane = 24
	minLane       = 96
)

// lanes records the lane of each node; 0 is none.
type lanes struct {
	*Builder
	of       []int32
	count    int32
	unsorted []ref // scratch
}

// split returns the independent nodes of one class, lane by lane. Nodes share a
// lane if one of their operands is the same node, or lies in the same lane.
func (l *lanes) split(nodes []ref) [][]ref {
	if len(nodes) < 2*minCyclicLane || l.passes&Vectorize == 0 || l.node(nodes[0]).op == opCall {
		return [][]ref{nodes}
	}
	if l.of == nil {
		l.of = make([]int32, l.nodes.size)
	}
	best := map[ref]int{}
	var by int
	for operand := range 2 {
		index := l.distinct(nodes, operand)
		if len(index) > len(best) {
			best, by = index, operand
		}
	}
	if len(best) < 2 {
		return [][]ref{nodes}
	}
	sizes := make([]int, len(best))
	for _, id := range nodes {
		i := best[l.key(id, by)]
		sizes[i], l.of[id] = sizes[i]+1, l.count+int32(i)+1
	}
	l.unsorted = append(l.unsorted[:0], nodes...)
	parts := divide(nodes, sizes)
	for _, id := range l.unsorted {
		i := l.of[id] - l.count - 1
		parts[i] = append(parts[i], id)
	}
	l.count += int32(len(best))
	return parts
}

// key identifies a node's first or last operand: by its lane, if it has one.
func (l *lanes) key(id ref, operand int) ref {
	n := l.node(id)
	r := n.all()[operand]
	switch {
	case n.op == opLinear:
		r = l.term(n, ref(operand)*(n.termCount()-1))
	case n.op == opInput, n.op == opResult, n.op == opCheck && operand > 0, r < 0:
		return zeroRef
	}
	if l.of[r] != 0 {
		return zeroRef - ref(l.of[r])
	}
	return r
}

// distinct numbers the keys of one operand, or returns nil if there are too many.
func (l *lanes) distinct(nodes []ref, operand int) map[ref]int {
	index := map[ref]int{}
	var follower []int // by key: the key that came after it last time
	last, lastKey, inTurn, inherited := -1, ref(0), 0, true
	for _, id := range nodes {
		key := l.key(id, operand)
		if last >= 0 && key == lastKey {
			continue
		}
		i, ok := index[key]
		if !ok {
			i = len(index)
			if i >= len(nodes)/minCyclicLane {
				return nil
			}
			index[key], follower, inherited = i, append(follower, -1), inherited && key < 0
		}
		if last >= 0 {
			if follower[last] == i {
				inTurn++
			}
			follower[last] = i
		}
		last, lastKey = i, key
	}
	if !inherited && inTurn < len(nodes)*3/4 && len(index) > len(nodes)/minLane {
		return nil
	}
	return index
}
