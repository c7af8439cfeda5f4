package graph

import "slices"

// vectorStore holds a plan's constant vectors, in the order in which a run reads
// them. Equal ones are kept once, so that a matrix product and its transpose read
// the same columns, the second time from the cache.
type vectorStore struct {
	byHash  map[uint64][][]float64 // which is the same for a vector and its negative
	block   []float64              // what is left of the newest one
	size    int
	numbers []float64 // the vector being looked up
}

// constantVector returns a view of n constants.
func (p *planner) constantVector(n int, at func(i int) float64) view {
	v, _ := p.vectors.find(n, at, false)
	return v
}

// find returns a view of n constants or, if eitherSign, perhaps of their negatives, and which.
func (s *vectorStore) find(n int, at func(i int) float64, eitherSign bool) (_ view, sign float64) {
	const signBit = 1 << 63
	hash, flip := uint64(0), Const(at(0)).bits&signBit
	s.numbers = s.numbers[:0]
	for i := range n {
		x := Const(at(i))
		s.numbers, hash = append(s.numbers, x.Float()), mix(hash, x.bits^flip)
	}
	for _, old := range s.byHash[hash] {
		if slices.Equal(Consts(old), Consts(s.numbers)) {
			return view{n: int32(n), data: old}, 1
		}
		if eitherSign && slices.EqualFunc(old, s.numbers, func(x, y float64) bool { return x == -y }) {
			return view{n: int32(n), data: old}, -1
		}
	}
	if s.byHash == nil {
		s.byHash = map[uint64][][]float64{}
	}
	values := s.allocate(n)
	copy(values, s.numbers)
	s.byHash[hash] = append(s.byHash[hash], values)
	return view{n: int32(n), data: values}, 1
}

func (s *vectorStore) allocate(n int) []float64 {
	const largestBlock = 1 << 18
	// An odd number of cache lines keeps the columns of a tile out of each other's cache sets.
	room := ((n+cacheLine-1)/cacheLine | 1) * cacheLine
	if len(s.block) < room {
		s.block = alignedFloats(max(room, min(s.size/4, largestBlock)))
	}
	values := s.block[:n:n]
	s.block, s.size = s.block[room:], s.size+room
	return values
}
