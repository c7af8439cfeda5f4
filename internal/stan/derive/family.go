package derive

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/stan/flow"
	"github.com/mixwell/mixwell/internal/stan/syntax"
)

// Widening turns a family into one that has it as a limit, and one more parameter.
type Widening struct {
	From, To string
	// Parameter is declared with Type and given Prior. It is the first of the family's if First is set, and else the last.
	Parameter, Type, Prior string
	First                  bool
}

// The families that can be widened. The priors are those of brms.
var (
	ToStudent          = Widening{"normal", "student_t", "nu", "real<lower=1>", "gamma(2, 0.1)", true}
	ToNegativeBinomial = Widening{"poisson", "neg_binomial_2", "phi", "real<lower=0>", "inv_gamma(0.4, 0.3)", false}
)

// Widened returns the program whose observations, their log-likelihood and their replicates have the
// wider family. It is nil if they do not have the narrow one. It is for people to read and edit.
func Widened(file *source.File, m *flow.Model, w Widening) (*source.File, error) {
	var calls []*syntax.Call
	syntax.WalkStmts(slices.Concat(m.Program.Blocks[syntax.TransformedParameters:]...), func(s syntax.Stmt) {
		exprs, _ := syntax.Parts(s)
		for _, e := range exprs {
			syntax.WalkExpr(e, func(e syntax.Expr) {
				if call, ok := e.(*syntax.Call); ok && call.User == nil && strings.HasPrefix(call.Name, w.From+"_") && !strings.Contains(call.Name, "_id_") {
					calls = append(calls, call)
				}
			})
		}
	})
	isRandom := func(call *syntax.Call) bool { return strings.HasSuffix(call.Name, "_rng") }
	scores := func(call *syntax.Call) bool {
		root := syntax.Root(call.Args[0])
		return !isRandom(call) && root != nil && slices.Contains(m.Observed(), root.Symbol)
	}
	// A draw is of the observations if its last argument has parameters in common with their density's.
	var shared []*syntax.Symbol
	for _, call := range calls {
		if scores(call) {
			shared = append(shared, m.Parameters(call.Args[len(call.Args)-1])...)
		}
	}
	isShared := func(s *syntax.Symbol) bool { return slices.Contains(shared, s) }
	var edits []edit
	for _, call := range calls {
		last := call.Args[len(call.Args)-1]
		if !scores(call) && (!isRandom(call) || w.First && !slices.ContainsFunc(m.Parameters(last), isShared)) {
			continue
		}
		edits = append(edits, edit{call.NameSpan, w.To + strings.TrimPrefix(call.NameSpan.Text(), w.From)})
		switch {
		case !w.First:
			edits = append(edits, edit{after(last.Info().Span), ", " + w.Parameter})
		case isRandom(call):
			edits = append(edits, edit{before(call.Args[0].Info().Span), w.Parameter + ", "})
		default:
			edits = append(edits, edit{before(call.Args[1].Info().Span), w.Parameter + ", "})
		}
	}
	parameters := m.Program.Variables(syntax.Parameters)
	if !slices.ContainsFunc(calls, scores) || len(parameters) == 0 {
		return nil, nil
	}
	declarations := m.Program.Bodies[syntax.Parameters]
	declarations.End = declarations.Start + len(strings.TrimRight(declarations.Text(), " \t\r\n"))
	return apply(file, append(edits,
		edit{after(declarations), fmt.Sprintf("\n  %s %s;", w.Type, w.Parameter)},
		edit{before(m.Program.Bodies[syntax.Model]), fmt.Sprintf("\n  %s ~ %s;", w.Parameter, w.Prior)},
	))
}

func before(span source.Span) source.Span {
	span.End = span.Start
	return span
}

func after(span source.Span) source.Span {
	span.Start = span.End
	return span
}
