package lower

import (
	"slices"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/stan/library"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/types"
	"github.com/mixwell/mixwell/internal/stan/value"
)

type index struct {
	kind         syntax.IndexKind
	at, from, to expression
}

// selector is an evaluated index: count positions from first, or those listed.
type selector struct {
	single       bool
	first, count int
	list         []int
	unknown      []graph.Real // the index as given, if it holds nodes
}

func (s *selector) position(i int) int {
	if s.list != nil {
		return s.list[i]
	}
	return s.first + i
}

// indexing is what the two sides of an assignment share.
type indexing struct {
	indices []index
	name    string
	site    graph.Site
}

func (p *Program) indexing(e syntax.Expr, indices []syntax.Index) indexing {
	x := indexing{name: "the value", site: p.site(e.Info().Span)}
	root := syntax.Root(e)
	if root != nil {
		x.name = root.Name
	}
	for _, i := range indices {
		x.indices = append(x.indices, index{i.Kind, p.expression(i.At), p.expression(i.From), p.expression(i.To)})
	}
	for n := len(indices); n > 0 && indices[n-1] == (syntax.Index{Kind: syntax.Range}); n-- {
		x.indices = x.indices[:n-1] // x[i, :] is x[i]
	}
	return x
}

// inRange returns index i, counted from 1, as a position from 0.
func (x *indexing) inRange(r *run, i, dimension, size int) int {
	if i < 1 || i > size {
		r.at(x.site)
		if size == 0 {
			r.b.Fail("index %d is out of range: dimension %d of %s is empty", i, dimension+1, x.name)
		}
		r.b.Fail("index %d is out of range: dimension %d of %s runs from 1 to %d", i, dimension+1, x.name, size)
	}
	return i - 1
}

// single returns the selector for the single index at.
func (x *indexing) single(r *run, at graph.Real, dimension, size int) selector {
	if at.Known() || size == 0 || r.b.Interpreting() {
		return selector{single: true, count: 1, first: x.inRange(r, int(r.b.Need(at)), dimension, size)}
	}
	return selector{single: true, count: 1, unknown: []graph.Real{at}}
}

// span returns the selector for the range from:to.
func (x *indexing) span(r *run, from, to, dimension, size int) selector {
	if to < from {
		return selector{}
	}
	first := x.inRange(r, from, dimension, size)
	return selector{first: first, count: x.inRange(r, to, dimension, size) + 1 - first}
}

// element is the short way to one int or real, which is what loops ask for most.
// It returns its position or, if an index is unknown, selectors.
func (x *indexing) element(r *run, dims []int) (position int, selectors []selector) {
	var at [mostElementIndices]graph.Real
	for d := range x.indices {
		at[d] = x.indices[d].at(r).Real()
	}
	for d, size := range dims {
		if !at[d].Known() {
			for d, size := range dims {
				selectors = append(selectors, x.single(r, at[d], d, size))
			}
			return 0, selectors
		}
		position = position*size + x.inRange(r, int(at[d].Float()), d, size)
	}
	return position, nil
}

const mostElementIndices = 4

// picksElement reports whether the indices lead to one int or real of a container of type t.
func (x *indexing) picksElement(t types.Type) bool {
	return t.IsNumeric() && !t.Kind.IsComplex() && t.Rank() > 0 && len(x.indices) == t.Rank() && t.Rank() <= mostElementIndices &&
		!slices.ContainsFunc(x.indices, func(i index) bool { return i.kind != syntax.Single })
}

// selectors evaluates the indices into buffer, and reports whether all are known.
func (x *indexing) selectors(r *run, dims []int, buffer []selector) (_ []selector, known bool) {
	known = true
	for d := range x.indices {
		var s selector
		i, size := &x.indices[d], dims[d]
		switch i.kind {
		case syntax.Single:
			s = x.single(r, i.at(r).Real(), d, size)
		case syntax.Multi:
			at := i.at(r).Reals()
			r.copying(x.site, len(at))
			s.list, s.count = make([]int, len(at)), len(at)
			if !graph.AllKnown(at) && size > 0 && !r.b.Interpreting() {
				s.unknown = at
				break
			}
			for k := range at {
				s.list[k] = x.inRange(r, int(r.b.Need(at[k])), d, size)
			}
		case syntax.Range:
			from, to := 1, size
			if i.from != nil {
				from = r.integer(i.from)
			}
			if i.to != nil {
				to = r.integer(i.to)
			}
			s = x.span(r, from, to, d, size)
		}
		buffer, known = append(buffer, s), known && s.unknown == nil
	}
	return buffer, known
}

func (p *Program) indexed(e *syntax.Indexed) expression {
	container, x := p.expression(e.X), p.indexing(e, e.Indices)
	if x.picksElement(e.X.Info().Type) {
		return func(r *run) value.Value {
			v := container(r)
			position, selectors := x.element(r, v.Dims())
			if selectors != nil {
				return x.pickAny(r, v, selectors)
			}
			return value.Scalar(r.b.Current(v.At(position)))
		}
	}
	return func(r *run) value.Value {
		var buffer [3]selector
		v := container(r)
		selectors, known := x.selectors(r, v.Dims(), buffer[:0])
		if known {
			return r.pick(v, selectors)
		}
		return x.pickAny(r, v, slices.Clone(selectors))
	}
}

// selectedDims returns the dimensions of the selection from a container.
func selectedDims(dims []int, selectors []selector) []int {
	var kept []int
	for i := range selectors {
		if !selectors[i].single {
			kept = append(kept, selectors[i].count)
		}
	}
	if kept == nil {
		return dims[len(selectors):]
	}
	return append(kept, dims[len(selectors):]...)
}

// contiguous returns the selection as one run of elements, if it is one.
func contiguous(reals []graph.Real, dims []int, selectors []selector) ([]graph.Real, bool) {
	at, count := 0, 1
	for d := range selectors {
		s := &selectors[d]
		if s.list != nil || !s.single && d < len(selectors)-1 {
			return nil, false
		}
		at, count = at*dims[d]+s.first, s.count
	}
	size := value.Size(dims[len(selectors):])
	return reals[at*size : (at+count)*size : (at+count)*size], true
}

// eachRun calls f with each contiguous run of the selection, in order.
func eachRun(reals []graph.Real, dims []int, selectors []selector, f func([]graph.Real)) {
	if run, ok := contiguous(reals, dims, selectors); ok {
		f(run)
		return
	}
	s, size := &selectors[0], value.Size(dims[1:])
	for i := range s.count {
		eachRun(reals[s.position(i)*size:][:size], dims[1:], selectors[1:], f)
	}
}

// pick returns the selection from v, as a view where it can.
func (r *run) pick(v value.Value, selectors []selector) value.Value {
	dims := selectedDims(v.Dims(), selectors)
	slots := v.Items()
	if slots != nil {
		items := make([]value.Value, len(slots))
		for k, slot := range slots {
			items[k] = r.pick(slot, selectors)
		}
		return value.Tuple(items, dims...)
	}
	reals, ok := contiguous(v.Reals(), v.Dims(), selectors)
	if !ok {
		size := library.CheckedSize(r.b, "the selection", dims)
		r.Reserve(size)
		reals = make([]graph.Real, 0, size)
		eachRun(v.Reals(), v.Dims(), selectors, func(run []graph.Real) { reals = append(reals, run...) })
	}
	return value.New(reals, dims...)
}
