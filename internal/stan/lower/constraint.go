package lower

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/transform"
	"github.com/mixwell/mixwell/internal/stan/value"
)

// bounds holds the lower bound, upper bound, offset and multiplier of a
// variable, each a scalar or of the variable's shape.
type bounds [4]value.Value

func (r *run) bounds(s shape, name string) bounds {
	free, site := transform.Free, r.b.At(0)
	all := bounds{value.Scalar(free.Lower), value.Scalar(free.Upper), value.Scalar(free.Offset), value.Scalar(free.Multiplier)}
	for i, e := range []expression{s.lower, s.upper, s.offset, s.multiplier} {
		if e == nil {
			continue
		}
		all[i] = e(r)
		if !all[i].IsScalar() && !slices.Equal(all[i].Dims(), s.dims) {
			// A bound may also have the shape of one element of an array.
			inner := all[i].Dims()
			if len(inner) > len(s.dims) || !slices.Equal(inner, s.dims[len(s.dims)-len(inner):]) {
				r.b.At(site)
				r.b.Fail("%s has size %s, but its constraint has size %s", name, value.FormatDims(s.dims), value.FormatDims(inner))
			}
		}
	}
	r.b.At(site)
	return all
}

func (b *bounds) at(i int) transform.Scalar {
	of := func(v value.Value) graph.Real { return v.At(i % v.Len()) }
	return transform.Scalar{Lower: of(b[0]), Upper: of(b[1]), Offset: of(b[2]), Multiplier: of(b[3])}
}

// matrices returns how many vectors or matrices of a constrained type s holds, and their sizes.
func (s shape) matrices() (count, rows, columns int) {
	sizes := s.dims[s.Type.Depth:]
	return value.Size(s.dims[:s.Type.Depth]), sizes[0], value.Size(sizes[1:])
}

// freeOrder lists the elements in the order of their unconstrained numbers.
// Stan reads an array row by row, unless it is an array of tuples.
func (s shape) freeOrder() []int {
	if s.items != nil {
		return stanOrder(s.dims, 0, false)
	}
	return stanOrder(s.dims, s.Type.Depth, s.Type.Kind.IsComplex())
}

// freeSize returns how many unconstrained numbers stand for a parameter.
func (r *run) freeSize(s shape, name string) int {
	each := 1
	switch {
	case s.items != nil:
		each = 0
		for _, item := range s.items {
			each += r.freeSize(item, name)
		}
	case s.Constraint != syntax.Unconstrained:
		count, rows, columns := s.matrices()
		each = transform.Table[s.Constraint].Free(rows, columns)
		if each < 0 && count > 0 {
			r.b.Fail("%s: a %s cannot have size %s", name, s.Constraint, value.FormatDims(s.dims[s.Type.Depth:]))
		}
		return count * each
	}
	return each * value.Size(s.dims)
}

// constrain returns the parameter for which free stands, and adds its log Jacobian.
func (r *run) constrain(s shape, free []graph.Real, name string) value.Value {
	if s.items != nil {
		tuple := s.blank(nil)
		for _, i := range s.freeOrder() {
			for k, item := range s.items {
				n := r.freeSize(item, name)
				r.store(&tuple.Items()[k], elementAt(s.dims, i), r.constrain(item, free[:n], name), graph.One)
				free = free[n:]
			}
		}
		return tuple
	}
	reals := make([]graph.Real, s.size())
	if s.Constraint == syntax.Unconstrained {
		bounds := r.bounds(s, name)
		for k, i := range s.freeOrder() {
			x, logJacobian := bounds.at(i).Constrain(r.b, free[k])
			reals[i] = x
			r.AddJacobian(logJacobian)
		}
		return value.New(reals, s.dims...)
	}
	count, rows, columns := s.matrices()
	for i := range count {
		n := len(free) / count
		x, logJacobian := transform.Table[s.Constraint].Constrain(r.b, free[i*n:(i+1)*n], rows, columns)
		copy(reals[i*rows*columns:], x)
		if s.Constraint == syntax.SumToZeroVector || s.Constraint == syntax.SumToZeroMatrix {
			r.call.Notes.Rotation(x, free[i*n:(i+1)*n])
		}
		r.AddJacobian(logJacobian)
	}
	return value.New(reals, s.dims...)
}

// elementAt selects the element at a row-major position.
func elementAt(dims []int, position int) []selector {
	selectors := make([]selector, len(dims))
	for d := len(dims) - 1; d >= 0; d-- {
		selectors[d], position = selector{single: true, first: position % dims[d], count: 1}, position/dims[d]
	}
	return selectors
}

// unconstrain appends the numbers that stand for v, which is valid.
func (r *run) unconstrain(free []graph.Real, s shape, v value.Value, name string) []graph.Real {
	switch {
	case s.items != nil:
		for _, i := range s.freeOrder() {
			for k, item := range s.items {
				free = r.unconstrain(free, item, r.pick(v.Items()[k], elementAt(s.dims, i)), name)
			}
		}
	case s.Constraint == syntax.Unconstrained:
		bounds := r.bounds(s, name)
		free = slices.Grow(free, s.size())
		for _, i := range s.freeOrder() {
			free = append(free, bounds.at(i).Unconstrain(r.b, v.At(i)))
		}
	default:
		_, rows, columns := s.matrices()
		eachElement(v, s.Type.Depth, func(x value.Value) {
			free = append(free, transform.Table[s.Constraint].Unconstrain(r.b, x.Reals(), rows, columns)...)
		})
	}
	return free
}

// validate fails the evaluation unless v meets the constraints of its type.
func (r *run) validate(s shape, v value.Value, name string) {
	r.checkDims(name, s.dims, v.Dims())
	switch {
	case !s.constrained || s.size() == 0:
	case s.items != nil:
		eachElement(v, s.Type.Depth, func(tuple value.Value) {
			for k, item := range s.items {
				r.validate(item, tuple.Items()[k], name+"."+strconv.Itoa(k+1))
			}
		})
	case s.Constraint == syntax.Unconstrained:
		r.validateBounds(s, v, name)
	default:
		_, rows, columns := s.matrices()
		eachElement(v, s.Type.Depth, func(x value.Value) { transform.Table[s.Constraint].Check(r.b, x.Reals(), rows, columns, name) })
	}
}

func (r *run) validateBounds(s shape, v value.Value, name string) {
	b, bounds := r.b, r.bounds(s, name)
	var declared []string
	if s.Lower != nil {
		declared = append(declared, "lower="+s.Lower.Info().Span.Text())
	}
	if s.Upper != nil {
		declared = append(declared, "upper="+s.Upper.Info().Span.Text())
	}
	domain := graph.Domain{Text: "within <" + strings.Join(declared, ", ") + ">"}
	problem := name + " must be " + domain.Text
	for i := range v.Len() {
		x, limits := v.At(i), bounds.at(i)
		domain.Min, domain.Max = limits.Lower.Float(), limits.Upper.Float()
		if !b.Interpreting() && !x.Known() && limits.Lower.Known() && limits.Upper.Known() {
			b.Check(x, domain, "", name)
			continue
		}
		inside := b.Exact(b.And(b.LessEqual(limits.Lower, x), b.LessEqual(x, limits.Upper)))
		if inside == graph.Zero && (b.Interpreting() || limits.Lower.Known() && limits.Upper.Known()) {
			side, bound := "below", b.Need(limits.Lower)
			if b.Need(x) > b.Need(limits.Upper) || s.Lower == nil {
				side, bound = "above", b.Need(limits.Upper)
			}
			detail := fmt.Sprintf("but %s is %g, %s %g", elementName(name, s.dims, i), b.Need(x), side, bound)
			if b.Need(x) != b.Need(x) {
				detail = fmt.Sprintf("but %s is NaN", elementName(name, s.dims, i))
			}
			b.Abort(&graph.Failure{Site: b.Site(), Cause: problem, Detail: detail, OutOfDomain: true})
		}
		b.Require(inside, "", problem)
	}
}

// elementName returns a name such as Omega[1,2] for a row-major position.
func elementName(name string, dims []int, position int) string {
	if len(dims) == 0 {
		return name
	}
	text := append(make([]byte, 0, len(name)+8*len(dims)), name...)
	for d, separator := 0, byte('['); d < len(dims); d, separator = d+1, ',' {
		text = strconv.AppendInt(append(text, separator), int64(position/value.Size(dims[d+1:])%dims[d]+1), 10)
	}
	return string(append(text, ']'))
}
