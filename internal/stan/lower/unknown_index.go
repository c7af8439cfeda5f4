package lower

import (
	"slices"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/stan/library"
	"github.com/mixwell/mixwell/internal/stan/value"
)

// An index may depend on parameters or on random draws.

// maxChoices is how many positions such indices may stand for, if each is to be tried.
const maxChoices = 64

// canTryEach reports whether the unknown indices are single, and stand for few positions.
func canTryEach(dims []int, selectors []selector) bool {
	choices := 1
	for d, s := range selectors {
		if s.unknown == nil {
			continue
		}
		choices *= dims[d]
		if !s.single || choices > maxChoices {
			return false
		}
	}
	return true
}

func (x *indexing) checkUnknown(r *run, at graph.Real, size int) {
	r.at(x.site)
	r.b.Check(at, graph.Domain{Min: 1, Max: float64(size), Text: "within its size"}, x.name, "an index")
}

// tryEach calls f for each value that the unknown indices may take, with the
// condition under which they do.
func (x *indexing) tryEach(r *run, dims []int, selectors []selector, condition graph.Real, f func(condition graph.Real)) {
	d := slices.IndexFunc(selectors, func(s selector) bool { return s.unknown != nil })
	if d < 0 {
		f(condition)
		return
	}
	s := &selectors[d]
	at := s.unknown
	x.checkUnknown(r, at[0], dims[d])
	s.unknown = nil
	for s.first = 0; s.first < dims[d]; s.first++ {
		x.tryEach(r, dims, selectors, r.b.And(condition, r.b.Equal(at[0], graph.Int(s.first+1))), f)
	}
	s.unknown = at
}

func (x *indexing) pickAny(r *run, v value.Value, selectors []selector) (result value.Value) {
	switch {
	case !slices.ContainsFunc(selectors, func(s selector) bool { return s.unknown != nil }):
		return r.pick(v, selectors)
	case v.Items() == nil && (!canTryEach(v.Dims(), selectors) || graph.AllKnown(v.Reals())):
		return x.lookUp(r, v, selectors)
	case !canTryEach(v.Dims(), selectors):
		r.b.Interpret()
	}
	first := true
	x.tryEach(r, v.Dims(), selectors, graph.One, func(condition graph.Real) {
		picked := r.pick(v, selectors)
		if first {
			result, first = picked, false
		} else {
			result = r.merge(condition, picked, result)
		}
	})
	return result
}

// lookUp computes the position of each selected number, and reads it from there.
func (x *indexing) lookUp(r *run, v value.Value, selectors []selector) value.Value {
	b, dims := r.b, selectedDims(v.Dims(), selectors)
	r.at(x.site)
	r.Reserve(library.CheckedSize(b, "the selection", dims))
	positions := []graph.Real{graph.Zero}
	for d, size := range v.Dims() {
		s := selector{count: size}
		if d < len(selectors) {
			s = selectors[d]
		}
		offsets := make([]graph.Real, s.count)
		for i := range offsets {
			offsets[i] = graph.Int(s.position(i))
			if s.unknown != nil {
				x.checkUnknown(r, s.unknown[i], size)
				offsets[i] = b.Shift(s.unknown[i], -1)
			}
		}
		next := make([]graph.Real, 0, len(positions)*len(offsets))
		for _, position := range positions {
			for _, offset := range offsets {
				next = append(next, b.Add(b.Scale(float64(size), position), offset))
			}
		}
		positions = next
	}
	if !graph.AllKnown(v.Reals()) {
		r.wasted(v.Len())
	}
	return value.New(b.Lookup(v.Reals(), positions), dims...)
}

func (x *indexing) storeAny(r *run, place *value.Value, selectors []selector, v value.Value, condition graph.Real) {
	if !canTryEach(place.Dims(), selectors) {
		r.b.Interpret()
	}
	v = v.Clone()
	x.tryEach(r, place.Dims(), selectors, condition, func(condition graph.Real) { r.store(place, selectors, v, condition) })
}
