// Package derive rewrites a Stan program into the programs that check it: its
// prior alone, and programs that run its ~ statements forwards to draw
// parameters or data. The results are text, edited in place so that every
// statement keeps its line, and are compiled like any other program.
package derive

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/stan/flow"
	"github.com/mixwell/mixwell/internal/stan/syntax"
)

type edit struct {
	span source.Span
	text string
}

// apply makes edits that do not overlap.
func apply(file *source.File, edits []edit) (*source.File, error) {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.span.Start, b.span.Start) })
	var out strings.Builder
	done := 0
	for _, e := range edits {
		if e.span.File == nil {
			continue // a block that the program does not have
		}
		if e.span.File != file {
			return nil, source.Errorf(e.span, "this is in an included file, so it cannot be rewritten").WithHint("move it into %s", file.Name)
		}
		out.WriteString(file.Text[done:e.span.Start])
		out.WriteString(e.text)
		out.WriteString(strings.Repeat("\n", max(strings.Count(e.span.Text(), "\n")-strings.Count(e.text, "\n"), 0)))
		done = e.span.End
	}
	return &source.File{Name: file.Name, Text: out.String() + file.Text[done:]}, nil
}

// remove takes a term out of the program.
func remove(t flow.Term) (edit, error) {
	switch t.Stmt.(type) {
	case *syntax.Tilde, *syntax.Increment, *syntax.CallStmt:
		return edit{t.Stmt.Pos(), "{}"}, nil
	}
	return edit{}, source.Errorf(t.Stmt.Pos(), "this statement both computes a value and adds to the log density, so the two cannot be taken apart").
		WithHint("call the _lp function in a statement of its own")
}

// Keeping returns the program with only the terms that pass the test, and
// without its generated quantities.
func Keeping(file *source.File, m *flow.Model, keep func(flow.Term) bool) (*source.File, error) {
	edits := []edit{{m.Program.Spans[syntax.GeneratedQuantities], ""}}
	for _, t := range m.Terms {
		if !keep(t) {
			e, err := remove(t)
			if err != nil {
				return nil, err
			}
			edits = append(edits, e)
		}
	}
	return apply(file, edits)
}

// IsPrior is the test that leaves the prior.
func IsPrior(t flow.Term) bool { return !t.Likelihood }

// Improper refuses a program in which some parameter has neither a prior nor a
// bounded range, unless it is one whose value is given.
func Improper(m *flow.Model, given []string) error {
	var covered []*syntax.Symbol
	for _, t := range m.Terms {
		switch {
		case t.Likelihood:
		case t.Density != nil:
			covered = append(covered, m.Parameters(t.Density.Args[0])...)
		default:
			covered = append(covered, m.Parameters(t.Exprs()...)...)
		}
	}
	var problems source.Errors
	for _, decl := range m.Program.Variables(syntax.Parameters) {
		if !slices.Contains(covered, decl.Symbol) && !decl.Type.IsBounded() && !slices.Contains(given, decl.Symbol.Name) {
			problems = append(problems, source.Errorf(decl.Symbol.Span, "%s has a flat prior, which is improper: nothing can be drawn from it", decl.Symbol.Name).
				WithHint("give it a proper prior, such as %s ~ normal(0, 10)", decl.Symbol.Name))
		}
	}
	return problems.Err()
}

// PriorReadsData refuses a program whose prior would change with simulated data.
func PriorReadsData(m *flow.Model) error {
	for _, t := range m.Terms {
		for _, input := range m.Inputs(t.Exprs()...) {
			if !t.Likelihood && slices.Contains(m.Observed(), input) {
				return source.Errorf(t.Stmt.Pos(), "this prior depends on the observations %s, so it would differ for each simulated data set", input.Name).
					WithHint("pass its location and scale as data of their own")
			}
		}
	}
	return nil
}

// Variates returns the program in which the generated quantity name holds what
// its densities are densities of, and whether they are discrete. It is nil unless every assignment to that
// quantity is one density of a number that depends on data alone.
func Variates(file *source.File, m *flow.Model, name string) (derived *source.File, discrete bool) {
	var edits []edit
	plain := true
	syntax.WalkStmts(m.Program.Blocks[syntax.GeneratedQuantities], func(s syntax.Stmt) {
		assign, ok := s.(*syntax.Assign)
		if !ok || syntax.Root(assign.Target) == nil || syntax.Root(assign.Target).Name != name {
			return
		}
		call, ok := assign.Value.(*syntax.Call)
		plain = plain && ok && flow.IsDensity(call) && call.Args[0].Info().Type.IsScalar() && len(m.Parameters(call.Args[0])) == 0
		if plain {
			edits = append(edits, edit{call.Span, "(" + text(call.Args[0]) + ")"})
			discrete = strings.HasSuffix(call.Name, "_lpmf")
		}
	})
	if !plain || edits == nil {
		return nil, false
	}
	derived, _ = apply(file, edits) // nil for statements in an included file
	return derived, discrete
}
