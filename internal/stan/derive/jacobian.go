package derive

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/stan/flow"
	"github.com/mixwell/mixwell/internal/stan/syntax"
)

// slope is one summand of a log absolute derivative: a factor times the sum of
// what format makes of the function's argument.
type slope struct{ factor, format string }

const logAbs = "log(abs(%s))"

// slopes holds the log absolute derivatives of functions, up to constants.
var slopes = map[string][]slope{
	"log": {{"-1", logAbs}}, "log2": {{"-1", logAbs}}, "log10": {{"-1", logAbs}}, "log1p": {{"-1", "log1p(%s)"}}, "log1m": {{"-1", "log1m(%s)"}},
	"exp": {{"1", "%s"}}, "expm1": {{"1", "%s"}}, "logit": {{"-1", logAbs}, {"-1", "log1m(%s)"}},
	"inv_logit": {{"1", "log_inv_logit(%s)"}, {"1", "log1m_inv_logit(%s)"}},
	"sqrt":      {{"-0.5", logAbs}}, "square": {{"1", logAbs}}, "inv": {{"-2", logAbs}}, "inv_sqrt": {{"-1.5", logAbs}}, "inv_square": {{"-3", logAbs}},
	"minus": {}, "plus": {}, "to_vector": {}, "to_row_vector": {}, "to_array_1d": {},
}

// change is a density of a function of one parameter, element by element.
type change struct {
	term      flow.Term
	parameter *syntax.Symbol
	// indexed tells that the statement is about a part of the parameter.
	indexed bool
	// summands add up to the log Jacobian. There are none for a straight line.
	summands []string
}

// Stated returns the program whose priors on functions of a parameter, such as
// log(sigma) ~ normal(0, 1), hold as they are written: it has their Jacobians
// in place of any that were written by hand. It also returns those statements.
// The file is nil if there are none, or none that can be told from other terms.
func Stated(file *source.File, m *flow.Model) (*source.File, []source.Span, error) {
	var edits []edit
	var statements []source.Span
	for _, decl := range m.Program.Variables(syntax.Parameters) {
		changes, byHand := changesOf(m, decl.Symbol)
		for _, t := range byHand {
			edits = append(edits, edit{t.Stmt.Pos(), "{}"})
		}
		for _, c := range changes {
			span := c.term.Stmt.Pos()
			edits = append(edits, edit{span, "{ " + span.Text() + " target += " + strings.Join(c.summands, " + ") + "; }"})
			statements = append(statements, span)
		}
	}
	if statements == nil {
		return nil, nil, nil
	}
	stated, err := apply(file, edits)
	return stated, statements, err
}

// changesOf returns a parameter's priors and the increments that adjust them,
// if every prior is of a curved function of it and no increment does more.
func changesOf(m *flow.Model, parameter *syntax.Symbol) (changes []change, byHand []flow.Term) {
	if parameter.Decl.Type.Constraint != syntax.Unconstrained {
		return nil, nil
	}
	for _, t := range m.Terms {
		about := t.Exprs()
		if t.Density != nil {
			about = t.Density.Args[:1]
		}
		if t.Likelihood || !slices.Contains(m.Parameters(about...), parameter) {
			continue
		}
		if _, increment := t.Stmt.(*syntax.Increment); increment && t.Density == nil && !hasDensity(t) {
			byHand = append(byHand, t)
			continue
		}
		c, ok := changeOf(m, t)
		if !ok || c.parameter != parameter || !c.indexed && len(t.Guards)+len(changes) > 0 {
			return nil, nil
		}
		changes = append(changes, c)
	}
	if changes == nil || slices.ContainsFunc(byHand, func(t flow.Term) bool { return len(m.Parameters(t.Exprs()...)) > 1 }) {
		return nil, nil
	}
	return changes, byHand
}

func hasDensity(t flow.Term) (found bool) {
	for _, e := range t.Exprs() {
		syntax.WalkExpr(e, func(e syntax.Expr) {
			call, ok := e.(*syntax.Call)
			found = found || ok && (flow.IsDensity(call) || strings.HasSuffix(call.Name, "cdf"))
		})
	}
	return found
}

// changeOf follows a density's variate inwards to its parameter, by the chain rule.
func changeOf(m *flow.Model, t flow.Term) (c change, ok bool) {
	if t.Density == nil {
		return c, false
	}
	c.term = t
	e, indices, seen := t.Density.Args[0], "", []*syntax.Symbol{}
	scalar := e.Info().Type.IsScalar()
	for {
		root := syntax.Root(e)
		if root != nil {
			indices = indicesOf(e) + indices
			if flow.IsParameter(root.Symbol) {
				c.parameter, c.indexed = root.Symbol, indices != ""
				return c, c.summands != nil
			}
			e = definition(m, root.Symbol)
			if e == nil || slices.Contains(seen, root.Symbol) {
				return c, false
			}
			seen = append(seen, root.Symbol)
			continue
		}
		inner, steps := peel(m, e)
		if inner == nil || inner.Info().Type.IsScalar() != e.Info().Type.IsScalar() {
			return c, false
		}
		for _, step := range steps {
			summand := fmt.Sprintf(step.format, "("+text(inner)+")"+indices)
			if !scalar {
				summand = "sum(" + summand + ")"
			}
			c.summands = append(c.summands, "("+step.factor+") * "+summand)
		}
		e = inner
	}
}

// peel returns the argument through which a call depends on parameters, and the
// call's slope in it. The argument is nil unless the call works element by element.
func peel(m *flow.Model, e syntax.Expr) (syntax.Expr, []slope) {
	call, ok := e.(*syntax.Call)
	if !ok || call.User != nil {
		return nil, nil
	}
	if steps, known := slopes[call.Name]; known && len(call.Args) == 1 {
		return call.Args[0], steps
	}
	if len(call.Args) != 2 {
		return nil, nil
	}
	inner, other := call.Args[0], call.Args[1]
	name := strings.TrimPrefix(call.Name, "elt_")
	if name == "multiply" && text(inner) == text(other) && (name != call.Name || inner.Info().Type.IsScalar()) {
		return inner, slopes["square"]
	}
	second := len(m.Parameters(inner)) == 0
	if second {
		inner, other = other, inner
	}
	switch {
	case len(m.Parameters(other)) > 0 || !other.Info().Type.IsScalar():
	case name == "divide" && second:
		return inner, slopes["inv"]
	case name == "pow" && !second:
		return inner, []slope{{"(" + text(other) + ") - 1", logAbs}}
	case slices.Contains([]string{"add", "subtract", "multiply", "divide"}, name):
		return inner, nil
	}
	return nil, nil
}

// definition returns what a variable is set to, if it is set once and as a whole.
func definition(m *flow.Model, symbol *syntax.Symbol) (value syntax.Expr) {
	count := 0
	eachAssignment(slices.Concat(m.Program.Blocks[syntax.TransformedParameters:syntax.Model+1]...), symbol, func(indices string, assigned syntax.Expr) {
		count++
		if indices == "" {
			value = assigned
		}
	})
	if count != 1 {
		return nil
	}
	return value
}
