package checks

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/types"
	"github.com/mixwell/mixwell/internal/stan/value"
)

// RowLayout says how a program's data run over its observations.
type RowLayout struct {
	// Size names the data variable that counts the rows, and Variables those that
	// are declared with it.
	Size      string
	Variables []string

	dimensions map[string][]int // those of each variable that run over the rows
}

// RowLayout follows the declarations from the named variables, whose first size
// counts the rows, to all that share that size. With no names it starts from the
// variables that the model gives a distribution.
func (p *Program) RowLayout(names []string) (*RowLayout, error) {
	if len(names) == 0 {
		names = lists.Map(p.Flow.Observed(), func(s *syntax.Symbol) string { return s.Name })
	}
	if len(names) == 0 {
		return nil, errors.New("name the data variables that run over the observations (--rows)")
	}
	decls := p.Flow.Program.Variables(syntax.Data)
	sizes := func(d *syntax.Decl) []syntax.Expr { return slices.Concat(d.Type.ArrayDims, d.Type.Sizes) }
	layout := &RowLayout{dimensions: map[string][]int{}}
	for _, name := range names {
		i := slices.IndexFunc(decls, func(d *syntax.Decl) bool { return d.Symbol.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("the data block declares no %q", name)
		}
		if len(sizes(decls[i])) == 0 {
			continue // the count itself may well be named
		}
		size, ok := sizes(decls[i])[0].(*syntax.Ident)
		if !ok || !size.Type.Is(types.Int) {
			return nil, source.Errorf(decls[i].Span, "the size of %s is fixed here, so rows cannot be left out", name).WithHint("declare it with a size from the data, such as N")
		}
		if layout.Size != "" && layout.Size != size.Name {
			return nil, fmt.Errorf("some of %q have %s rows and some %s: name only those that run over the observations (--rows)", names, layout.Size, size.Name)
		}
		layout.Size = size.Name
	}
	for _, d := range decls {
		for dimension, size := range sizes(d) {
			if id, ok := size.(*syntax.Ident); ok && id.Name == layout.Size {
				layout.dimensions[d.Symbol.Name] = append(layout.dimensions[d.Symbol.Name], dimension)
			}
		}
	}
	layout.Variables = slices.Sorted(maps.Keys(layout.dimensions))
	if layout.Variables == nil {
		return nil, fmt.Errorf("none of %q is an array, vector or matrix", names)
	}
	return layout, nil
}

// Len returns the number of rows in data that the program has accepted.
func (l *RowLayout) Len(set data.Set) int { return int(set[l.Size].Reals[0]) }

// Pick returns the data of some rows.
func (l *RowLayout) Pick(set data.Set, rows []int) data.Set {
	picked := maps.Clone(set)
	picked[l.Size] = data.Int(len(rows))
	for name, dimensions := range l.dimensions {
		for _, dimension := range dimensions {
			picked[name] = pickAlong(picked[name], dimension, rows)
		}
	}
	return picked
}

func pickAlong(v data.Value, dimension int, rows []int) data.Value {
	if dimension >= len(v.Dims) {
		return v // an empty array, written without its shape
	}
	picked := data.Value{Dims: slices.Clone(v.Dims), Integer: v.Integer}
	picked.Dims[dimension] = len(rows)
	for _, item := range v.Items {
		picked.Items = append(picked.Items, pickAlong(item, dimension, rows))
	}
	inner := value.Size(v.Dims[dimension+1:])
	for start := 0; start < len(v.Reals); start += inner * v.Dims[dimension] {
		for _, row := range rows {
			picked.Reals = append(picked.Reals, v.Reals[start+row*inner:][:inner]...)
		}
	}
	return picked
}
