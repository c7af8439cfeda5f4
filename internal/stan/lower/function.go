package lower

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/types"
	"github.com/mixwell/mixwell/internal/stan/value"
)

// Call runs a function of the functions block on arguments given by name.
// Of several overloads it takes the first that fits, preferring one that takes
// whole numbers as ints. A void function gives an empty array.
func (p *Program) Call(ctx context.Context, name string, arguments data.Set, options Options) (data.Value, error) {
	var names []string
	var candidates []*syntax.Function
	for _, f := range p.Tree.Functions {
		names = append(names, f.Name)
		if f.Name == name {
			candidates = append(candidates, f)
		}
	}
	if candidates == nil {
		e := source.Errorf(source.Span{}, "the program has no function %q", name)
		if len(names) > 0 {
			e = e.WithHint("it defines %s", strings.Join(slices.Compact(names), ", "))
		}
		return data.Value{}, e.Suggest(name, names)
	}
	slices.SortStableFunc(candidates, func(f, g *syntax.Function) int { return fit(g, arguments) - fit(f, arguments) })
	var firstErr error
	for _, f := range candidates {
		var result data.Value
		started := false
		err := graph.Evaluate(graph.Env{Context: ctx, Rand: options.rand()}, func(b *graph.Builder) {
			r := p.newRun(b, nil, options.Print)
			args := r.arguments(f, arguments)
			started = true
			result = data.Value{Dims: []int{0}}
			v := r.invoke(p.functions[f], 0, args, syntax.Parameter, false)
			if f.Signature.Result.Kind != types.Void {
				b.Charge(weight(v) * textSize)
				result = export(v, f.Signature.Result)
			}
		})
		if started {
			return result, p.final(err)
		}
		if firstErr == nil {
			firstErr = err
			_, unlocated := errors.AsType[*graph.Failure](err)
			if unlocated {
				firstErr = source.Errorf(f.Span, "%v", err)
			}
		}
	}
	return data.Value{}, firstErr
}

// fit scores how much of arguments f uses.
func fit(f *syntax.Function, arguments data.Set) (score int) {
	for _, param := range f.Params {
		if given, ok := arguments[param.Name]; ok {
			score += 100
			if given.Integer && param.Type.Kind == types.Int {
				score++
			}
		}
	}
	return score
}

func (r *run) arguments(f *syntax.Function, arguments data.Set) []value.Value {
	args := make([]value.Value, len(f.Params))
	for i, param := range f.Params {
		given, ok := arguments[param.Name]
		if !ok {
			e := source.Errorf(param.Span, "no value was given for the argument %s of %s", param.Name, f.Name)
			r.b.Abort(e.WithHint("add %s to the arguments", param.Name).Suggest(param.Name, arguments.Names()))
		}
		args[i] = r.load(r.shapeOf(param.Type, given, 0, param.Name), nil, given, param.Name)
	}
	return args
}

// shapeOf takes the sizes of a type from a value whose first outer dimensions
// belong to arrays of tuples around it.
func (r *run) shapeOf(t types.Type, given data.Value, outer int, name string) shape {
	rank := t.Rank()
	if t.Kind.IsComplex() {
		rank++
	}
	dims := slices.Clone(given.Dims[min(outer, len(given.Dims)):])
	size := value.Size(dims)
	switch {
	case len(dims) < rank && size <= 1:
		dims = append(dims, slices.Repeat([]int{size}, rank-len(dims))...)
	case len(dims) != rank || t.Kind.IsComplex() && dims[rank-1] != 2 || len(given.Items) != len(t.Slots):
		r.b.Fail("the argument %s is declared as %s, but the value given is %s", name, t, describeDims(given.Dims))
	}
	s := shape{sizedType: &sizedType{SizedType: &syntax.SizedType{Type: t}}, dims: dims}
	for k, item := range given.Items[:min(len(given.Items), len(t.Slots))] {
		s.items = append(s.items, r.shapeOf(t.Slots[k], item, outer+t.Depth, name))
	}
	return s
}
