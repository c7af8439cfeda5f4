package lower

import (
	"slices"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/types"
	"github.com/mixwell/mixwell/internal/stan/value"
)

func (p *Program) assignment(s *syntax.Assign) statement {
	source, assign := p.expression(s.Value), p.target(s.Target)
	return func(r *run) bool {
		assign(r, source(r))
		return true
	}
}

// target compiles the left side of an assignment.
func (p *Program) target(e syntax.Expr) func(r *run, v value.Value) {
	if tuple, ok := e.(*syntax.TupleLit); ok {
		var parts []func(*run, value.Value)
		for _, item := range tuple.Items {
			parts = append(parts, p.target(item))
		}
		return func(r *run, v value.Value) {
			r.Reserve(weight(v))
			for i, item := range v.Clone().Items() { // (a, b) = (b, a)
				parts[i](r, item)
			}
		}
	}
	// An array of tuples is a tuple of arrays, so all slots come before all indices.
	slots, indices := path(e)
	root, x := syntax.Root(e).Symbol.Slot, p.indexing(e, indices)
	t := syntax.Root(e).Type
	if slots == nil && (x.picksElement(t) || t.Is(types.Real) || t.Is(types.Int)) {
		return func(r *run, v value.Value) { x.storeElement(r, &r.variables[root], v) }
	}
	return func(r *run, v value.Value) {
		variable := &r.variables[root]
		place, condition := &variable.Value, r.conditionFor(variable)
		for _, slot := range slots {
			place = &place.Items()[slot]
		}
		var buffer [3]selector
		selectors, known := x.selectors(r, place.Dims(), buffer[:0])
		r.at(x.site)
		if !v.IsScalar() {
			r.copying(x.site, weight(v))
		}
		if len(indices) == 0 && place.Items() == nil && place.Len() == 0 && condition == graph.One {
			*place = v.Clone() // as in Stan, an empty container takes any size
			return
		}
		if !v.IsScalar() {
			r.checkAssignable(*place, selectors, v, x.name)
		}
		if known {
			r.store(place, selectors, v, condition)
			return
		}
		x.storeAny(r, place, slices.Clone(selectors), v, condition)
	}
}

// conditionFor returns the condition under which an assignment changes v.
func (r *run) conditionFor(v *variable) graph.Real {
	if r.b.Condition() == v.declaredUnder {
		return graph.One // its old value matters nowhere else
	}
	return r.b.Condition()
}

// storeElement is the short way to assign one int or real.
func (x *indexing) storeElement(r *run, target *variable, v value.Value) {
	position, selectors := x.element(r, target.Dims())
	r.at(x.site)
	condition := r.conditionFor(target)
	switch {
	case selectors != nil:
		x.storeAny(r, &target.Value, selectors, v, condition)
	case target.IsScalar():
		target.Value = value.Scalar(r.b.Merge(condition, v.Real(), target.Real()))
	default:
		element := &target.Reals()[position]
		*element = r.b.Merge(condition, v.Real(), *element)
	}
}

func path(e syntax.Expr) (slots []int, indices []syntax.Index) {
	switch e := e.(type) {
	case *syntax.Indexed:
		slots, indices = path(e.X)
		indices = append(indices, e.Indices...)
	case *syntax.TupleSlot:
		slots, indices = path(e.X)
		slots = append(slots, e.Slot)
	}
	return slots, indices
}

func (r *run) checkAssignable(place value.Value, selectors []selector, v value.Value, name string) {
	for k, item := range place.Items() {
		r.checkAssignable(item, selectors, v.Items()[k], name)
	}
	r.checkDims(name, selectedDims(place.Dims(), selectors), v.Dims())
}

func (r *run) checkDims(name string, want, got []int) {
	if !slices.Equal(want, got) && (value.Size(want) > 0 || value.Size(got) > 0) {
		r.b.Fail("cannot assign to %s: the left side has size %s, the right side %s", name, value.FormatDims(want), value.FormatDims(got))
	}
}

// store writes v over the selection from place, where condition holds.
func (r *run) store(place *value.Value, selectors []selector, v value.Value, condition graph.Real) {
	items := place.Items()
	switch {
	case place.IsScalar():
		*place = value.Scalar(r.b.Merge(condition, v.Real(), place.Real()))
	case items != nil:
		for k, item := range v.Clone().Items() {
			r.store(&items[k], selectors, item, condition)
		}
	case v.IsScalar():
		run, _ := contiguous(place.Reals(), place.Dims(), selectors)
		run[0] = r.b.Merge(condition, v.Real(), run[0])
	default:
		if run, ok := contiguous(place.Reals(), place.Dims(), selectors); ok && condition == graph.One {
			copy(run, v.Reals())
			return
		}
		source := slices.Clone(v.Reals()) // it may be a view of place
		eachRun(place.Reals(), place.Dims(), selectors, func(run []graph.Real) {
			for i := range run {
				run[i] = r.b.Merge(condition, source[i], run[i])
			}
			source = source[len(run):]
		})
	}
}
