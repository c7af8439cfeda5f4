package graph

import (
	"container/heap"
	"slices"
)

// tileSize is how many elements of a long array operation are done at a time.
// A handful of tiles fit the first-level cache, so the time per observation does
// not grow with the data.
const tileSize = 1024

// tile cuts long groups into tiles, has long sums add up each tile as it is
// made, and orders the groups so that one tile goes all the way from the data
// to the gradient before the next begins.
func (p *planner) tile() {
	groups := p.groups
	t := tiling{planner: p, groups: make([][]ref, 0, len(groups)), position: make([]float64, 0, len(groups))}
	length := make([]int, len(p.classes.all)) // of all the lanes of a class
	for _, group := range groups {
		length[p.node(group[0]).class] += len(group)
	}
	tiled := false
	for _, group := range groups {
		first := p.node(group[0])
		if len(group) < minLane || length[first.class] < 3*tileSize || first.op == opCall {
			t.add(group, untiled)
			continue
		}
		tiled = true
		for from := 0; from < len(group); from += tileSize {
			t.add(group[from:min(from+tileSize, len(group))], float64(from)/float64(len(group)))
		}
	}
	p.numberGroups(t.groups)
	p.totalled = map[ref]bool{}
	for _, group := range t.groups { // not the ones that this adds
		if p.node(group[0]).op == opLinear {
			t.splitSums(group)
		}
	}
	if tiled {
		p.numberGroups(t.groups)
		p.groups = t.order()
	}
}

// Positions that come before those of tiles.
const (
	untiled = -1
	urgent  = -0.5 // the operands are still in cache
)

type tiling struct {
	*planner
	groups   [][]ref
	position []float64 // by group: how far along its array a tile starts, from 0 to 1
	ready    []int32   // a heap
	partOf   []int32   // scratch
}

func (t *tiling) add(group []ref, position float64) {
	t.groups, t.position = append(Doubled(t.groups, 1), group), append(Doubled(t.position, 1), position)
}

// splitSums replaces the terms that each long sum takes from one group by one
// term: that group's total if nothing else reads it, or else a partial sum.
func (t *tiling) splitSums(sums []ref) {
	partials := map[int32]int{} // from a tile to the group of its partial sums
	for _, id := range sums {
		n := t.node(id)
		if n.termCount() < 2*minRun {
			continue
		}
		from := n.firstTerm()
		for _, part := range t.sortByGroup(n) {
			terms, weights := t.terms.at(from, part.size)
			switch {
			case part.group >= 0 && t.canTotal(t.groups[part.group], terms, weights):
				first := t.groups[part.group][0]
				t.totalled[first] = true
				t.open.add(first, weights[0])
			case part.group >= 0 && t.position[part.group] != untiled && part.size >= minRun:
				if _, ok := partials[part.group]; !ok {
					partials[part.group] = len(t.groups)
					t.add(nil, untiled)
				}
				partial := t.push(opLinear, n.class, operands{zeroRef, from, part.size})
				t.groups[partials[part.group]] = append(t.groups[partials[part.group]], partial)
				t.open.add(partial, 1)
			default:
				for i, term := range terms {
					t.open.add(term, weights[i])
				}
			}
			from += part.size
		}
		if len(t.open.terms) < int(n.termCount()) {
			n.operands = t.storeOpen(t.constant(n.intercept()))
		}
		t.open.reset()
	}
}

func (t *tiling) canTotal(group, terms []ref, weights []float64) bool {
	return len(terms) == len(group) && len(terms) >= 2*minRun && table[t.node(terms[0]).op].Total != nil &&
		uniform(weights) && !slices.ContainsFunc(terms, func(id ref) bool { return t.node(id).flags&flagReadOnce == 0 })
}

// part is the terms of a sum that come from one group, or from the inputs (-1).
type part struct {
	group int32
	size  ref
}

// sortByGroup puts the terms of a sum that come from one group side by side.
func (t *tiling) sortByGroup(n *node) (parts []part) {
	terms, weights := t.linearTerms(n)
	t.partOf = Doubled(t.partOf[:0], len(terms))
	index, of, last := map[int32]int32{}, t.partOf[:len(terms)], int32(-1)
	for i, term := range terms {
		group := t.groupOf[term] - 1
		if last < 0 || parts[last].group != group {
			var ok bool
			last, ok = index[group]
			if !ok {
				last, index[group], parts = int32(len(parts)), int32(len(parts)), append(parts, part{group: group})
			}
		}
		of[i] = last
		parts[last].size++
	}
	if !slices.IsSorted(of) {
		next, oldTerms, oldWeights := make([]ref, len(parts)), slices.Clone(terms), slices.Clone(weights)
		for k := 1; k < len(parts); k++ {
			next[k] = next[k-1] + parts[k-1].size
		}
		for i, k := range of {
			terms[next[k]], weights[next[k]] = oldTerms[i], oldWeights[i]
			next[k]++
		}
	}
	return parts
}

// order returns the groups, each after those that it reads. Of the groups that
// could run it takes the one least far along its array.
func (t *tiling) order() (ordered [][]ref) {
	ordered = make([][]ref, 0, len(t.groups))
	edges := slices.DeleteFunc(t.groupEdges(), func(e edge) bool { return e.source == 0 || e.source == e.reader })
	readers := neighbours(edges, len(t.groups), func(e edge) (_, _ int32) { return e.source - 1, e.reader - 1 })
	waiting := make([]int32, len(t.groups))
	for _, e := range edges {
		waiting[e.reader-1]++
	}
	for i, n := range waiting {
		if n == 0 {
			heap.Push(t, int32(i))
		}
	}
	for t.Len() > 0 {
		next := heap.Pop(t).(int32)
		ordered = append(ordered, t.groups[next])
		for _, reader := range readers[next] {
			waiting[reader]--
			if waiting[reader] == 0 {
				if t.position[next] != untiled {
					t.position[reader] = min(t.position[reader], urgent)
				}
				heap.Push(t, reader)
			}
		}
	}
	return ordered
}

func (t *tiling) Len() int      { return len(t.ready) }
func (t *tiling) Swap(i, j int) { t.ready[i], t.ready[j] = t.ready[j], t.ready[i] }
func (t *tiling) Push(x any)    { t.ready = append(t.ready, x.(int32)) }

func (t *tiling) Less(i, j int) bool {
	x, y := t.ready[i], t.ready[j]
	return t.position[x] < t.position[y] || t.position[x] == t.position[y] && x < y
}

func (t *tiling) Pop() any {
	last := t.ready[len(t.ready)-1]
	t.ready = t.ready[:len(t.ready)-1]
	return last
}
