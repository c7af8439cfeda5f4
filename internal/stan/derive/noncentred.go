package derive

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/stan/flow"
	"github.com/mixwell/mixwell/internal/stan/lower"
	"github.com/mixwell/mixwell/internal/stan/syntax"
)

// ScaleArgument gives, for the families that can be non-centred, the position of
// the scale among the density's arguments. The location comes just before it.
var ScaleArgument = map[string]int{
	"normal": 2, "cauchy": 2, "logistic": 2, "double_exponential": 2, "gumbel": 2, "lognormal": 2, "student_t": 3,
	"multi_normal": 2, "multi_normal_cholesky": 2, "multi_normal_prec": 2, "multi_student_t": 3, "multi_student_t_cholesky": 3,
}

// NonCentred rewrites a program so that it samples some parameters in their non-centred
// form. It returns the new parameters and transformed parameters blocks, and the
// names for which it found a rewriting that compiles. The model block stays as it is,
// since each rewriting is a change of variables with its Jacobian.
func NonCentred(m *flow.Model, names []string) (blocks string, rewritten []string) {
	for _, name := range names {
		next := nonCentre(m, name)
		if next != nil {
			m, rewritten = next, append(rewritten, name)
		}
	}
	if rewritten == nil {
		return "", nil
	}
	blocks = m.Program.Spans[syntax.Parameters].Text()
	span := m.Program.Spans[syntax.TransformedParameters]
	if strings.Contains(blocks, rawSuffix) && span.File != nil {
		blocks += "\n" + span.Text()
	}
	return blocks, rewritten
}

const rawSuffix = "_raw"

// nonCentre returns the program with one parameter rewritten, or nil.
func nonCentre(m *flow.Model, name string) *flow.Model {
	priors := slices.DeleteFunc(slices.Clone(m.Terms), func(t flow.Term) bool {
		at := ScaleArgument[t.Family()]
		return at == 0 || !flow.IsParameter(t.Variable()) || t.Variable().Name != name || len(m.Parameters(t.Density.Args[at])) == 0
	})
	if len(priors) == 0 {
		return nil
	}
	decl := priors[0].Variable().Decl
	if decl.Type.Constraint != syntax.Unconstrained || decl.Type.Upper != nil || (decl.Type.Lower != nil) != (priors[0].Family() == "lognormal") {
		return nil
	}
	for _, edits := range [][]edit{inDeclaration(decl, priors), inTransformedParameters(m.Program, decl, priors)} {
		file, err := apply(decl.Span.File, edits)
		if edits == nil || err != nil {
			continue
		}
		program, err := lower.Compile(file, nil)
		if err == nil {
			return flow.Analyze(program.Tree)
		}
	}
	return nil
}

func locationAndScale(t flow.Term) (location, scale syntax.Expr) {
	at := ScaleArgument[t.Family()]
	return t.Density.Args[at-1], t.Density.Args[at]
}

var baseType = regexp.MustCompile(`\b(real|vector|row_vector|matrix)\b`)

// inDeclaration gives a variable with one prior an offset and a multiplier.
func inDeclaration(decl *syntax.Decl, priors []flow.Term) []edit {
	location, scale := locationAndScale(priors[0])
	_, whole := priors[0].Density.Args[0].(*syntax.Ident)
	keyword := baseType.FindStringIndex(decl.Type.Span.Text())
	if len(priors) > 1 || keyword == nil || strings.HasPrefix(priors[0].Family(), "multi_") ||
		!whole && (!location.Info().Type.IsScalar() || !scale.Info().Type.IsScalar()) {
		return nil
	}
	return []edit{{at(decl.Span.File, decl.Type.Span.Start+keyword[1]), fmt.Sprintf("<offset=%s, multiplier=%s>", text(location), text(scale))}}
}

func at(file *source.File, offset int) source.Span {
	return source.Span{File: file, Start: offset, End: offset}
}

// inTransformedParameters renames the parameter, and computes the variable from it one
// element after another, in the loops in which its priors stand.
func inTransformedParameters(p *syntax.Program, decl *syntax.Decl, priors []flow.Term) []edit {
	file, name := decl.Span.File, decl.Symbol.Name
	w := &rewriter{symbol: decl.Symbol, priors: priors, counter: unused("i", file.Text)}
	lines := append([]string{fmt.Sprintf("%s %s = %[2]s%s;", decl.Type.Span.Text(), name, rawSuffix)}, w.statements(p.Blocks[syntax.Model])...)
	if w.done != len(priors) {
		return nil
	}
	code, rename := strings.Join(lines, "\n  "), edit{decl.Symbol.Span, name + rawSuffix}
	if p.Spans[syntax.TransformedParameters].File == nil {
		return []edit{rename, {at(file, p.Spans[syntax.Parameters].End), "\ntransformed parameters {\n  " + code + "\n}"}}
	}
	// The code goes before the variable's first use, by when all that it reads must have its value.
	stmts := p.Blocks[syntax.TransformedParameters]
	first := slices.IndexFunc(stmts, func(s syntax.Stmt) bool { return mentions(s, decl.Symbol) })
	if first < 0 {
		return []edit{rename, {at(file, p.Bodies[syntax.TransformedParameters].End), "  " + code + "\n"}}
	}
	late := false
	syntax.WalkStmts(stmts[first:], func(s syntax.Stmt) {
		if assign, ok := s.(*syntax.Assign); ok {
			root := syntax.Root(assign.Target)
			late = late || root == nil || slices.ContainsFunc(priors, func(t flow.Term) bool { return mentions(t.Stmt, root.Symbol) })
		}
	})
	if late {
		return nil
	}
	return []edit{rename, {at(file, stmts[first].Pos().Start), code + "\n  "}}
}

func mentions(s syntax.Stmt, symbol *syntax.Symbol) (found bool) {
	syntax.WalkStmts([]syntax.Stmt{s}, func(s syntax.Stmt) {
		exprs, _ := syntax.Parts(s)
		for _, e := range exprs {
			syntax.WalkExpr(e, func(e syntax.Expr) {
				id, ok := e.(*syntax.Ident)
				found = found || ok && id.Symbol == symbol
			})
		}
	})
	return found
}

// rewriter turns a variable's priors into the assignments that non-centre it.
type rewriter struct {
	symbol  *syntax.Symbol
	priors  []flow.Term
	counter string // a name that the program does not use
	done    int    // how many of the priors could be rewritten
}

func (w *rewriter) statements(stmts []syntax.Stmt) (lines []string) {
	for _, s := range stmts {
		_, inner := syntax.Parts(s)
		switch s.(type) {
		case *syntax.Block:
			lines = append(lines, w.statements(inner)...)
		case *syntax.For:
			lines = append(lines, braced(s.Pos().Text()+" ", w.statements(inner))...)
		}
		i := slices.IndexFunc(w.priors, func(t flow.Term) bool { return t.Stmt == s })
		if i >= 0 {
			lines = append(lines, w.prior(w.priors[i])...)
		}
	}
	return lines
}

func (w *rewriter) prior(t flow.Term) []string {
	variate, family := t.Density.Args[0], t.Family()
	location, scale := locationAndScale(t)
	// Several is whether an argument holds a value for each of several variates.
	several := func(e syntax.Expr) bool { return !e.Info().Type.IsScalar() }
	if strings.HasPrefix(family, "multi_") {
		several = func(e syntax.Expr) bool { return e.Info().Type.Depth > 0 }
	}
	each := func(e syntax.Expr) string {
		if several(e) {
			return w.element(e)
		}
		return operand(e)
	}
	x, m, s := each(variate), each(location), each(scale)
	// The Jacobian is a product only if no element's location or scale reads the element itself.
	itself := regexp.MustCompile(`\b` + w.symbol.Name + `\b($|[^\[])|\b` + regexp.QuoteMeta(x))
	if itself.MatchString(m+" "+s) || family == "multi_normal_prec" || !several(variate) && (several(location) || several(scale)) {
		return nil
	}
	w.done++
	lines := []string{fmt.Sprintf("jacobian += log(%s);", s), fmt.Sprintf("%s = %s + %s * %[1]s;", x, m, s)}
	var setup []string
	switch {
	case family == "lognormal":
		lines = []string{fmt.Sprintf("jacobian += log(%s) + %s + (%[1]s - 1) * log(%[3]s);", s, m, x), fmt.Sprintf("%s = exp(%s + %s * log(%[1]s));", x, m, s)}
	case strings.HasPrefix(family, "multi_"):
		factor := w.symbol.Name + "_factor"
		if !strings.HasSuffix(family, "_cholesky") {
			s = "cholesky_decompose(" + text(scale) + ")"
		}
		vector := strings.Replace(x, "["+w.counter+"]", "[1]", 1)
		setup = []string{fmt.Sprintf("matrix[rows(%s), rows(%[1]s)] %s = %s;", vector, factor, s)}
		lines = []string{fmt.Sprintf("jacobian += sum(log(diagonal(%s)));", factor), fmt.Sprintf("%s = %s + %s * %[1]s;", x, m, factor)}
	}
	if several(variate) {
		lines = braced(fmt.Sprintf("for (%s in 1:size(%s)) ", w.counter, text(variate)), lines)
	}
	if setup != nil {
		return braced("", append(setup, lines...))
	}
	return lines
}

// element returns the element of a container at the counter, as something that can be assigned if it is a slice.
func (w *rewriter) element(e syntax.Expr) string {
	indexed, ok := e.(*syntax.Indexed)
	if !ok || len(indexed.Indices) > 1 || indexed.Indices[0].Kind == syntax.Single {
		return operand(e) + "[" + w.counter + "]"
	}
	position := w.counter
	switch index := indexed.Indices[0]; {
	case index.Kind == syntax.Multi:
		position = operand(index.At) + "[" + position + "]"
	case index.From != nil && text(index.From) != "1":
		position = operand(index.From) + " + " + position + " - 1"
		if from, ok := index.From.(*syntax.Number); ok {
			position = fmt.Sprintf("%s + %.0f", w.counter, from.Value-1)
		}
	}
	return operand(indexed.X) + "[" + position + "]"
}

// operand returns the text of e, in brackets if it has an operator.
func operand(e syntax.Expr) string {
	call, isCall := e.(*syntax.Call)
	if _, isConditional := e.(*syntax.Conditional); isConditional || isCall && call.Operator != "" {
		return "(" + text(e) + ")"
	}
	return text(e)
}
