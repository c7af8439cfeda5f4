package lower

import (
	"math"
	"strconv"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/transform"
	"github.com/mixwell/mixwell/internal/stan/types"
	"github.com/mixwell/mixwell/internal/stan/value"
)

// MaxColumns is the most values that one draw may hold.
const MaxColumns = 1 << 24

// Variable describes a parameter, a transformed parameter or a generated quantity.
type Variable struct {
	Name    string
	Dims    []int // of the array and the vector or matrix
	Size    int   // the number of its columns
	Block   syntax.BlockKind
	Integer bool
	// Lower and Upper hold every element. They are infinite where the
	// declaration sets no bound that the data decides.
	Lower, Upper float64
	Line         int

	declaration *declaration
	shape       shape
}

// Variables lists what a draw holds, in the order of its columns.
func (m *Model) Variables() []Variable { return m.variables }

// Columns names the values of a draw in CmdStan's order, the first index
// running fastest: beta[3], Omega[1,2], z[1].real, pair[2].1.
func (m *Model) Columns() []string {
	names := make([]string, 0, m.width(allValues))
	for _, v := range m.variables {
		names = v.shape.appendNames(names, v.Name)
	}
	return names
}

// ParameterColumns names the first of those, which hold the parameters.
func (m *Model) ParameterColumns() (names []string) {
	for _, v := range m.variables {
		if v.Block == syntax.Parameters {
			names = v.shape.appendNames(names, v.Name)
		}
	}
	return names
}

func (r *run) describe(d *declaration, s shape) Variable {
	v := Variable{
		Name: d.name, Dims: s.dims[:len(s.sizes)], Size: s.size(), Block: d.Symbol.Block, Integer: s.Type.Kind == types.Int,
		Lower: math.Inf(-1), Upper: math.Inf(1), Line: d.Span.Line(), declaration: d, shape: s,
	}
	if t, ok := transform.Table[s.Constraint]; ok {
		v.Lower, v.Upper = t.Range.Min, t.Range.Max
	}
	v.Lower, v.Upper = r.outermost(s.Lower, s.lower, v.Lower, math.Min), r.outermost(s.Upper, s.upper, v.Upper, math.Max)
	return v
}

// outermost returns the extreme of a bound that depends on data alone, or else otherwise.
func (r *run) outermost(e syntax.Expr, bound expression, otherwise float64, extreme func(x, y float64) float64) float64 {
	if e == nil {
		return otherwise
	}
	known := true
	syntax.WalkExpr(e, func(e syntax.Expr) {
		if id, ok := e.(*syntax.Ident); ok && id.Symbol.Block > syntax.TransformedData {
			known = false
		}
	})
	if !known {
		return otherwise
	}
	for i, x := range graph.Floats(bound(r).Reals()) {
		otherwise = extreme(otherwise, x)
		if i == 0 {
			otherwise = x
		}
	}
	return otherwise
}

func (s shape) appendNames(names []string, name string) []string {
	dims := s.dims[:len(s.sizes)]
	for _, position := range stanOrder(dims, 0, false) {
		element := elementName(name, dims, position)
		switch {
		case s.items != nil:
			for k, item := range s.items {
				names = item.appendNames(names, element+"."+strconv.Itoa(k+1))
			}
		case s.Type.Kind.IsComplex():
			names = append(names, element+".real", element+".imag")
		default:
			names = append(names, element)
		}
	}
	return names
}

func (r *run) appendColumns(row []graph.Real, s shape, v value.Value, name string) []graph.Real {
	r.checkDims(name, s.dims, v.Dims())
	for _, position := range stanOrder(s.dims, 0, s.Type.Kind.IsComplex()) {
		if s.items == nil {
			row = append(row, v.At(position))
			continue
		}
		for k, item := range s.items {
			row = r.appendColumns(row, item, r.pick(v.Items()[k], elementAt(s.dims, position)), name)
		}
	}
	return row
}

// Values returns the variables that row, a draw or the start of one, holds.
// Tuples are left out.
func (m *Model) Values(row []float64) data.Set {
	set := data.Set{}
	for _, v := range m.variables {
		if v.Size > len(row) {
			break
		}
		s := v.shape
		if s.items == nil {
			reals := make([]float64, v.Size)
			for k, position := range stanOrder(s.dims, 0, s.Type.Kind.IsComplex()) {
				reals[position] = row[k]
			}
			set[v.Name] = data.Value{Dims: s.dims, Reals: reals, Integer: v.Integer}
		}
		row = row[v.Size:]
	}
	return set
}
