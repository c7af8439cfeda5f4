package lower

import (
	"math"
	"slices"
	"strconv"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/types"
	"github.com/mixwell/mixwell/internal/stan/value"
)

// missingData reports, all at once, the data that set lacks for certain.
// Containers wait until their sizes are known, since an empty one may be left out.
func (p *Program) missingData(set data.Set) error {
	var missing source.Errors
	for _, d := range p.variables[syntax.Data] {
		if _, ok := set[d.name]; !ok && len(d.typ.sizes) == 0 {
			missing = append(missing, notGiven(d, set))
		}
	}
	return missing.Err()
}

func notGiven(d *declaration, set data.Set) *source.Error {
	e := source.Errorf(d.Span, "the data has no %s", d.name).WithHint("add %s to the data", d.name)
	if len(set) == 0 {
		return e.WithHint("this program needs data, and none was given")
	}
	return e.Suggest(d.name, set.Names())
}

func (r *run) loadData(set data.Set) {
	for _, d := range r.program.variables[syntax.Data] {
		s := r.allot(d)
		given, ok := set[d.name]
		switch {
		case ok:
			r.set(d.slot, r.load(s, nil, given, d.name))
		case s.size() == 0:
			r.set(d.slot, s.blank(nil))
		default:
			r.b.Abort(notGiven(d, set))
		}
		r.validate(s, r.variables[d.slot].Value, d.name)
	}
}

// load returns given as a value of shape s, inside arrays of tuples with the outer sizes.
func (r *run) load(s shape, outer []int, given data.Value, name string) value.Value {
	dims := slices.Concat(outer, s.dims)
	size := value.Size(dims)
	if size == 0 && len(given.Reals) == 0 {
		return s.blank(outer)
	}
	if len(given.Items) != len(s.items) {
		r.b.Fail("%s is declared as %s, but the value given has %d tuple slots", name, s.Type, len(given.Items))
	}
	// R cannot tell a number from an array of one, so neither is held against a file.
	if !slices.Equal(dims, given.Dims) && (size != 1 || value.Size(given.Dims) != 1) {
		r.b.Fail("%s is declared %s, but the value given is %s", name, describeDims(dims), describeDims(given.Dims))
	}
	if s.items != nil {
		items := make([]value.Value, len(s.items))
		for k, item := range s.items {
			items[k] = r.load(item, dims, given.Items[k], name+"."+strconv.Itoa(k+1))
		}
		return value.Tuple(items, dims...)
	}
	if s.Type.Kind == types.Int {
		for i, x := range given.Reals {
			if x != math.Trunc(x) || x < math.MinInt32 || x > math.MaxInt32 {
				r.b.Fail("%s is declared as an int (a whole number within ±%d), but %s is %g", name, math.MaxInt32, elementName(name, dims, i), x)
			}
		}
	}
	return value.New(graph.Consts(given.Reals), dims...)
}

func describeDims(dims []int) string {
	if len(dims) == 0 {
		return "a single number"
	}
	return "of size " + value.FormatDims(dims)
}

// export returns a known value of type t as data.
func export(v value.Value, t types.Type) data.Value {
	out := data.Value{Dims: v.Dims(), Integer: t.Kind == types.Int}
	for k, item := range v.Items() {
		out.Items = append(out.Items, export(item, t.Slots[k]))
	}
	if out.Items == nil {
		out.Reals = graph.Floats(v.Reals())
	}
	return out
}

// TransformedData returns the variables of the transformed data block.
func (m *Model) TransformedData() data.Set {
	set := data.Set{}
	for _, d := range m.program.variables[syntax.TransformedData] {
		set[d.name] = export(m.globals[d.slot].Value, d.typ.Type)
	}
	return set
}
