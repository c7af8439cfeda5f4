package derive

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/engine/dist"
	"github.com/mixwell/mixwell/internal/stan/flow"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/types"
)

// Forward is a program whose generated quantities are the model block with some
// of its densities turned into draws. Each draw takes its arguments from the
// present values of the data and parameters, never from another draw.
type Forward struct {
	File *source.File
	// Stages lists the variables that are drawn. Those of a stage depend only on
	// earlier stages, so one run of the program per stage draws them all.
	Stages [][]string
	// Recursive tells that data depend on their own earlier values. The program
	// must then be run on its own output, with the same random numbers, until
	// that no longer changes.
	Recursive bool
}

// Drawn names the generated quantity that holds the draws of a variable. An
// element without a distribution keeps its value if it is data, and else is NaN.
func Drawn(variable string) string { return variable + "_drawn_" }

// Count names the generated quantity that counts the numbers drawn for a
// variable. More than it has means that some had two distributions.
func Count(variable string) string { return variable + "_count_" }

// Data returns the program that draws the observations, given the parameters.
func Data(file *source.File, m *flow.Model) (*Forward, error) {
	var variables []*syntax.Symbol
	f := &Forward{Stages: [][]string{nil}}
	for _, t := range m.Terms {
		if !t.Likelihood {
			continue
		}
		v := variateOf(m, t).symbol
		if !flow.IsData(v) {
			return nil, source.Errorf(t.Stmt.Pos(), "this part of the likelihood is not of the form data ~ distribution")
		}
		if readsObserved(m, t.Guards...) {
			return nil, source.Errorf(t.Stmt.Pos(), "whether this statement runs depends on the observations")
		}
		f.Recursive = f.Recursive || readsObserved(m, t.Density.Args[1:]...)
		if !slices.Contains(variables, v) {
			variables, f.Stages[0] = append(variables, v), append(f.Stages[0], v.Name)
		}
	}
	if variables == nil {
		return nil, source.Errorf(m.Program.Spans[syntax.Model], "the model gives no data a distribution")
	}
	if err := Causal(m); f.Recursive && err != nil {
		return nil, err
	}
	var err error
	f.File, err = forwards(file, m, variables, nil)
	return f, err
}

func readsObserved(m *flow.Model, exprs ...syntax.Expr) bool {
	return slices.ContainsFunc(m.Inputs(exprs...), func(s *syntax.Symbol) bool { return slices.Contains(m.Observed(), s) })
}

// Causal refuses a program that takes a statistic of all its observations: a
// simulated one would then depend on itself.
func Causal(m *flow.Model) (err error) {
	m.VisitCalls(func(call *syntax.Call) {
		if err == nil && slices.Contains(statistics, call.Name) && len(call.Args) > 0 {
			if whole, ok := call.Args[0].(*syntax.Ident); ok && !whole.Symbol.Local && !whole.Type.IsScalar() && readsObserved(m, whole) {
				err = source.Errorf(call.Span, "the model uses this statistic of all the observations, so they cannot be drawn one after another")
			}
		}
	})
	return err
}

// Parameters returns the program that draws the parameters from their priors. It
// fails unless each prior is a density of a parameter itself, given others.
func Parameters(file *source.File, m *flow.Model) (*Forward, error) {
	needs := map[*syntax.Symbol][]*syntax.Symbol{}
	for _, t := range m.Terms {
		if t.Likelihood || len(m.Parameters(t.Exprs()...)) == 0 {
			continue
		}
		v := t.Variable()
		if !flow.IsParameter(v) {
			return nil, source.Errorf(t.Stmt.Pos(), "this part of the prior is not of the form parameter ~ distribution")
		}
		c := v.Decl.Type.Constraint
		if c != syntax.Unconstrained && constraintOf[t.Family()] != c {
			return nil, source.Errorf(t.Stmt.Pos(), "%s does not give values of the type %s", t.Family(), c)
		}
		if !keepsItsMass(m, t) {
			return nil, source.Errorf(t.Stmt.Pos(), "the bounds of %s cut off a share of this distribution that depends on other parameters", v.Name)
		}
		needs[v] = append(needs[v], m.Parameters(slices.Concat(t.Density.Args[1:], t.Guards, truncation(t))...)...)
	}
	var variables, uniform []*syntax.Symbol
	for _, decl := range m.Program.Variables(syntax.Parameters) {
		t := decl.Type
		if _, ok := needs[decl.Symbol]; !ok {
			if t.Lower == nil || t.Upper == nil {
				return nil, source.Errorf(decl.Span, "%s has no distribution to draw from", decl.Symbol.Name)
			}
			uniform = append(uniform, decl.Symbol)
		}
		for _, bound := range []syntax.Expr{t.Lower, t.Upper} {
			if bound != nil && (!bound.Info().Type.IsScalar() || len(m.Parameters(bound)) > 0) {
				return nil, source.Errorf(bound.Info().Span, "this bound is not one fixed number")
			}
		}
		variables = append(variables, decl.Symbol)
	}

	f := &Forward{}
	for waiting := slices.Clone(variables); len(waiting) > 0; {
		var stage []string
		for _, v := range waiting {
			if !slices.ContainsFunc(needs[v], func(need *syntax.Symbol) bool { return slices.Contains(waiting, need) }) {
				stage = append(stage, v.Name)
			}
		}
		if stage == nil {
			return nil, source.Errorf(waiting[0].Span, "the prior of %s depends on itself", waiting[0].Name)
		}
		f.Stages = append(f.Stages, stage)
		waiting = slices.DeleteFunc(waiting, func(v *syntax.Symbol) bool { return slices.Contains(stage, v.Name) })
	}
	var err error
	f.File, err = forwards(file, m, variables, uniform)
	return f, err
}

// keepsItsMass reports whether a parameter's bounds take the same share of its
// prior whatever the other parameters are. If not, and there is no T[,] to make up
// for it, the program's prior of those others is not the one that it states.
func keepsItsMass(m *flow.Model, t flow.Term) bool {
	declared, args, family := t.Variable().Decl.Type, t.Density.Args, dist.Lookup(t.Family())
	if declared.Lower == nil && declared.Upper == nil || truncation(t) != nil || len(m.Parameters(args[1:]...)) == 0 {
		return true
	}
	is := func(bound syntax.Expr, value float64) bool {
		number, ok := bound.(*syntax.Number)
		return ok && number.Value == value
	}
	switch {
	case family == nil || declared.Lower == nil || !is(declared.Lower, 0):
		return false
	case declared.Upper != nil:
		return is(declared.Upper, 1) && family.Support.Min >= 0 && family.Support.Max <= 1
	}
	// A location-scale family that is centred on the bound always loses half.
	return family.Support.Min >= 0 || len(args) >= 3 && is(args[len(args)-2], 0)
}

// forwards makes the model block the generated quantities, drawing the variables.
// Those that are uniform have bounds in place of a density.
func forwards(file *source.File, m *flow.Model, variables, uniform []*syntax.Symbol) (*source.File, error) {
	block, body := m.Program.Spans[syntax.Model], m.Program.Bodies[syntax.Model]
	if block.File == nil {
		return nil, source.Errorf(source.Span{}, "the program has no model block")
	}
	opening := "generated quantities { "
	for _, v := range variables {
		kind := v.Type.Kind
		if kind == types.Tuple || kind.IsComplex() {
			return nil, source.Errorf(v.Span, "%s is of type %s, which has no distributions", v.Name, v.Type)
		}
		opening += unconstrained(v.Decl.Type) + " " + Drawn(v.Name)
		if flow.IsData(v) {
			opening += " = " + v.Name
		}
		opening += fmt.Sprintf("; int %s = 0; ", Count(v.Name))
	}
	for _, v := range uniform {
		opening += drawUniform(v)
	}
	edits := []edit{
		{source.Span{File: block.File, Start: block.Start, End: body.Start}, opening + "{"},
		{source.Span{File: body.File, Start: body.End, End: body.End}, "}"},
		{m.Program.Spans[syntax.GeneratedQuantities], ""},
	}
	for _, t := range m.Terms {
		e, err := remove(t)
		v := variateOf(m, t)
		if err == nil && slices.Contains(variables, v.symbol) {
			e.text, err = draw(t, v)
		}
		if err != nil {
			return nil, err
		}
		edits = append(edits, e)
	}
	return apply(file, edits)
}

// unconstrained writes a declaration's type with its sizes alone.
func unconstrained(t *syntax.SizedType) string {
	written := t.Type.Kind.String()
	if len(t.Sizes) > 0 {
		written += "[" + strings.Join(texts(t.Sizes), ", ") + "]"
	}
	if len(t.ArrayDims) > 0 {
		written = "array[" + strings.Join(texts(t.ArrayDims), ", ") + "] " + written
	}
	return written
}

func text(e syntax.Expr) string { return e.Info().Span.Text() }

func texts(exprs []syntax.Expr) []string { return lists.Map(exprs, text) }
