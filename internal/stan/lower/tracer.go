package lower

import (
	"slices"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/value"
)

// Tracer returns a function that runs the named one of the functions block on b. Its
// arguments may be known or not. All calls share their sites, so that they vectorise together.
func (p *Program) Tracer(b *graph.Builder, name string) func(args []value.Value) value.Value {
	i := slices.IndexFunc(p.Tree.Functions, func(f *syntax.Function) bool { return f.Name == name })
	if i < 0 {
		b.Fail("the program has no function %q", name)
	}
	r, f := p.newRun(b, nil, nil), p.functions[p.Tree.Functions[i]]
	return func(args []value.Value) value.Value { return r.invoke(f, 0, args, syntax.Parameter, false) }
}
