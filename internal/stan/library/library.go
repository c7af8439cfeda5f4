// Package library is the table of Stan's built-in functions: each entry gives
// the signatures that the checker reads and the implementation that describes
// the result to a graph builder. Files add their entries in init.
package library

import (
	"maps"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/stan/types"
	"github.com/mixwell/mixwell/internal/stan/value"
)

// Builtin is the Impl of every overload in the table.
type Builtin struct {
	// Run carries out a call. It may return its arguments or views of them,
	// but must not write to them, nor keep c or c.Args.
	Run func(c *Call) value.Value
	// Scalar, if set, is a shortcut for calls on one or two ints or reals.
	Scalar func(b *graph.Builder, x, y graph.Real) graph.Real
}

// Table is the library as the checker sees it.
var Table types.Library = overloads

type overloadTable map[string][]*types.Overload

var overloads = overloadTable{}

func (t overloadTable) Overloads(name string) []*types.Overload { return t[name] }

func (t overloadTable) Names() []string { return slices.Sorted(maps.Keys(t)) }

// define adds overloads of name that share one implementation. See
// [types.Overload] for the form of a signature.
func define(name string, run func(c *Call) value.Value, signatures ...string) {
	impl := &Builtin{Run: run}
	for _, signature := range signatures {
		overloads[name] = append(overloads[name], &types.Overload{Signature: signature, Impl: impl})
	}
}

// defineRule adds an overload that rule types; description is only shown to users.
func defineRule(name, description string, rule func(args []types.Type) (types.Type, bool), impl Builtin) {
	overloads[name] = append(overloads[name], &types.Overload{Signature: description, Rule: rule, Impl: &impl})
}
