package library

import (
	"slices"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/solve"
)

// timing is what the graph of an ODE's function shows of how it depends on time.
type timing struct {
	regularity        graph.Regularity
	pieces            int
	indices, position *graph.Program // see solve.Branches
}

// compileWithTiming compiles the function's value, and reads its timing from the same trace.
func (f nested) compileWithTiming() (*graph.Program, timing) {
	vary := func(b *graph.Builder, in, out []graph.Real) graph.Variation {
		return b.Variation(out, in[0], in[1:f.own])
	}
	var v graph.Variation
	first := true
	value := f.compile(func(b *graph.Builder, in []graph.Real) []graph.Real {
		out := f.value(b, in)
		if first {
			v = vary(b, in, out)
		}
		return out
	}, 1)
	first = false // later traces may run on several goroutines
	if value.Interpreted() {
		return value, timing{regularity: graph.Broken}
	}
	t := timing{regularity: v.Regularity, pieces: len(v.Pieces)}
	if t.pieces == 0 {
		return value, t
	}
	pieces := func(b *graph.Builder, in []graph.Real) []graph.Piece {
		defer b.ForgetEffects()
		return vary(b, in, f.value(b, in)).Pieces
	}
	t.indices = f.compile(func(b *graph.Builder, in []graph.Real) []graph.Real {
		return lists.Map(pieces(b, in), func(piece graph.Piece) graph.Real { return piece.Index })
	}, 1)
	if v.Moving {
		inputs := f.own + len(f.parameters)
		t.position = f.compileTrace(inputs+1, func(b *graph.Builder, in []graph.Real) []graph.Real {
			var terms []graph.Real
			for k, piece := range pieces(b, in[:inputs]) {
				terms = append(terms, b.Select(b.Equal(in[inputs], graph.Int(k)), piece.Position, graph.Zero))
			}
			position, slopes := b.Gradient(b.Sum(terms), slices.Concat(in[:1], in[f.own:inputs]))
			return append([]graph.Real{position}, slopes...)
		})
	}
	return value, t
}

// branches returns the programs as functions for one goroutine. The interpreter
// records no pieces, so they run on plain machines, which never turn to it.
func (t timing) branches(env graph.Env) (b solve.Branches) {
	if t.indices != nil {
		b.Count, b.Indices = t.pieces, t.indices.NewPlainMachine(env).Run
	}
	if t.position != nil {
		b.Position = t.position.NewPlainMachine(env).Run
	}
	return b
}
