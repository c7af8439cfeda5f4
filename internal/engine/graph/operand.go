package graph

import (
	"slices"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

// Rough costs in nanoseconds, by which the planner chooses between the scalar
// tape and the kernels. They are constants so that a plan is reproducible.
const (
	scalarCost     = 1.0
	scalarCallCost = 9.0  // of a transcendental function
	termCost       = 0.45 // of a sum on the tape
	nativeCost     = 0.35 // in place of scalarCost, as machine code
	nativeTermCost = 0.25 // and in place of termCost
	stepCost       = 6.0
	elementCost    = 0.07
	gatherCost     = 0.4
	solverCost     = 500 // for each result of a routine that runs a user's function, and so has no key
	minRun         = 8   // the shortest stretch of memory worth a kernel of its own
)

func passCost(n int) float64 { return stepCost + elementCost*float64(n) }

// layout says where the operands of a group lie.
type layout int

const (
	allConstant layout = iota
	allSame
	adjacent
	scattered
)

// operandLayout classifies refs, one for each member of a group, and returns
// the cost of making them an array.
func (p *planner) operandLayout(refs []ref) (layout, float64) {
	if !slices.ContainsFunc(refs, func(r ref) bool { return r >= 0 }) {
		return allConstant, 0
	}
	if uniform(refs) {
		return allSame, passCost(len(refs))
	}
	breaks := 0
	for i, r := range refs[1:] {
		if r < 0 || refs[i] < 0 || p.place[r] != p.place[refs[i]]+1 {
			breaks++
		}
	}
	if breaks == 0 {
		return adjacent, 0
	}
	return scattered, passCost(len(refs)) + min(gatherCost*float64(len(refs)), 4*float64(breaks))
}

// array returns refs as adjacent numbers, adding a step to collect them if need be.
func (p *planner) array(refs []ref) view {
	kind, cost := p.operandLayout(refs)
	switch kind {
	case allConstant:
		return p.constantVector(len(refs), func(i int) float64 { return p.constant(refs[i]) })
	case adjacent:
		return view{at: p.place[refs[0]], n: int32(len(refs))}
	case allSame:
		dst, from := p.temporary(len(refs)), p.place[refs[0]]
		p.add(cost, func(m *machine) func() {
			out, x := m.slice(dst), &m.memory[from]
			return func() { vec.Fill(out, *x) }
		})
		return dst
	}
	places := make([]int32, len(refs))
	for i, r := range refs {
		places[i] = p.placeOf(r)
	}
	dst, g := p.temporary(len(refs)), newGather(places)
	p.add(cost, func(m *machine) func() {
		out := m.slice(dst)
		return func() { g.collect(out, m.memory) }
	})
	return dst
}

// argument returns argument i of each member of a group, in a buffer that the next call reuses.
func (p *planner) argument(group []ref, i int) []ref {
	p.column = p.column[:0]
	for _, id := range group {
		p.column = append(p.column, p.node(id).all()[i])
	}
	return p.column
}

// gather copies from scattered places: stretch by stretch if they are long.
type gather struct {
	places    []int32
	stretches []view
}

func newGather(places []int32) gather {
	var stretches []view
	for i, at := range places {
		if i == 0 || at != places[i-1]+1 {
			if len(stretches) > len(places)/12 {
				return gather{places: places}
			}
			stretches = append(stretches, view{at: at})
		}
		stretches[len(stretches)-1].n++
	}
	return gather{stretches: stretches}
}

func (g *gather) collect(dst, memory []float64) {
	if g.places != nil {
		vec.Gather(dst, memory, g.places)
	}
	for i := range g.stretches {
		s := &g.stretches[i]
		dst = dst[copy(dst, memory[s.at:s.at+s.n]):]
	}
}
