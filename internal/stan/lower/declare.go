package lower

import (
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/stan/library"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/types"
	"github.com/mixwell/mixwell/internal/stan/value"
)

type declaration struct {
	*syntax.Decl
	name string
	slot int
	site graph.Site
	typ  *sizedType
	init expression
	// circular is set if init mentions the variable, which is then still unassigned.
	circular bool
	// plain, for most ints and reals, gives the first value with no sizes to check.
	plain expression
}

type sizedType struct {
	*syntax.SizedType
	sizes                            []expression // of the array, then of the vector or matrix
	lower, upper, offset, multiplier expression
	slots                            []*sizedType
	constrained                      bool // a value must be checked against it
}

func (p *Program) declaration(d *syntax.Decl) *declaration {
	v := &declaration{Decl: d, name: d.Symbol.Name, slot: d.Symbol.Slot, site: p.site(d.Span), typ: p.sizedType(d.Type), init: p.expression(d.Init)}
	if d.Init != nil {
		syntax.WalkExpr(d.Init, func(e syntax.Expr) {
			id, ok := e.(*syntax.Ident)
			v.circular = v.circular || ok && id.Symbol == d.Symbol
		})
	}
	switch {
	case v.circular || !d.Type.Type.Is(types.Real) && !d.Type.Type.Is(types.Int):
	case v.init != nil:
		v.plain = v.init
	default:
		v.plain = constant(shape{sizedType: v.typ}.blank(nil))
	}
	return v
}

func (p *Program) sizedType(t *syntax.SizedType) *sizedType {
	s := &sizedType{
		SizedType: t, sizes: p.expressions(slices.Concat(t.ArrayDims, t.Sizes)),
		lower: p.expression(t.Lower), upper: p.expression(t.Upper), offset: p.expression(t.Offset), multiplier: p.expression(t.Multiplier),
		constrained: t.Lower != nil || t.Upper != nil || t.Constraint != syntax.Unconstrained,
	}
	for _, slot := range t.Slots {
		inner := p.sizedType(slot)
		s.slots, s.constrained = append(s.slots, inner), s.constrained || inner.constrained
	}
	return s
}

// shape is a declared type with its sizes evaluated.
type shape struct {
	*sizedType
	dims  []int // as a value has them, the pair of a complex number included
	items []shape
}

func (r *run) shape(t *sizedType, name string) shape {
	s, site := shape{sizedType: t}, r.b.At(0)
	for _, size := range t.sizes {
		s.dims = append(s.dims, r.integer(size))
	}
	if t.Type.Kind.IsComplex() {
		s.dims = append(s.dims, 2)
	}
	r.b.At(site)
	library.CheckedSize(r.b, name, s.dims)
	for _, slot := range t.slots {
		s.items = append(s.items, r.shape(slot, name))
	}
	return s
}

// size returns how many numbers a value holds; at most one past the limit.
func (s shape) size() int {
	each := 0
	for _, item := range s.items {
		each += item.size()
	}
	if s.items == nil {
		each = 1
	}
	return min(each*value.Size(s.dims), MaxLiveValues+1)
}

// blank returns an unassigned value, inside arrays of tuples with the outer sizes.
func (s shape) blank(outer []int) value.Value {
	dims := s.dims
	if outer != nil {
		dims = slices.Concat(outer, dims)
	}
	if s.items != nil {
		items := make([]value.Value, len(s.items))
		for k, item := range s.items {
			items[k] = item.blank(dims)
		}
		return value.Tuple(items, dims...)
	}
	unset := graph.NaN
	if s.Type.Kind == types.Int {
		unset = graph.Int(math.MinInt32)
	}
	if len(dims) == 0 {
		return value.Scalar(unset)
	}
	return value.New(slices.Repeat([]graph.Real{unset}, value.Size(dims)), dims...)
}

// allot evaluates the sizes of d and charges them to the memory budget.
func (r *run) allot(d *declaration) shape {
	r.at(d.site)
	s := r.shape(d.typ, d.name)
	r.Reserve(s.size())
	r.live += s.size()
	return s
}

func (d *declaration) run(r *run) bool {
	if d.plain != nil {
		r.set(d.slot, d.plain(r))
		return true
	}
	s := r.allot(d)
	if d.init == nil || d.circular {
		r.set(d.slot, r.blankLocal(d, s))
	}
	if d.init == nil {
		return true
	}
	v := d.init(r)
	r.at(d.site)
	switch {
	case s.items != nil:
		r.checkAssignable(s.blank(nil), nil, v, d.name)
	case s.size() > 0 || !d.Symbol.Local:
		r.checkDims(d.name, s.dims, v.Dims())
	}
	r.set(d.slot, v.Clone())
	return true
}

// bufferKey tells apart the instances of a local that can be live at once.
type bufferKey struct {
	*declaration
	depth int
}

// blankLocal is [shape.blank], in the memory of the local's last instance if that is large and cannot be read any more.
func (r *run) blankLocal(d *declaration, s shape) value.Value {
	const large = 128
	escapes := r.function == nil || !r.function.scalarResult // a container that is returned may be a view of it
	if escapes || s.items != nil || s.Type.Kind == types.Int || s.size() < large {
		return s.blank(nil)
	}
	key := bufferKey{d, r.depth}
	v := r.buffers[key]
	if slices.Equal(v.Dims(), s.dims) {
		vec.Fill(graph.Floats(v.Reals()), graph.NaN.Float())
		return v
	}
	if r.buffers == nil {
		r.buffers = map[bufferKey]value.Value{}
	}
	r.buffers[key] = s.blank(nil)
	return r.buffers[key]
}

// eachElement calls f with each element of the first depth dimensions of v, in
// row-major order.
func eachElement(v value.Value, depth int, f func(value.Value)) {
	if depth == 0 {
		f(v)
		return
	}
	for i := range v.Dims()[0] {
		eachElement(v.Index(i), depth-1, f)
	}
}

// stanOrder lists the row-major positions of a container in the order in which
// Stan lays it out: the dimensions before lead row-major, the others column-major,
// and the two parts of a complex number side by side.
func stanOrder(dims []int, lead int, complex bool) []int {
	order, reversed := make([]int, value.Size(dims)), dims[lead:]
	unit := 1
	if complex {
		unit, reversed = 2, reversed[:len(reversed)-1]
	}
	block := value.Size(reversed)
	for k := range order {
		rest, at := k/unit%block, 0
		for _, d := range reversed {
			at, rest = at*d+rest%d, rest/d
		}
		order[k] = (k/unit/block*block+at)*unit + k%unit
	}
	return order
}
