package lower

import (
	"io"
	"strconv"
	"strings"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/types"
	"github.com/mixwell/mixwell/internal/stan/value"
)

// textSize is about how much memory a number takes while it is turned into text.
const textSize = 64

func (p *Program) printStatement(s *syntax.Print) statement {
	args, site := p.expressions(s.Args), p.site(s.Span)
	p.prints = p.prints || s.Kind == syntax.PrintLine
	// The literal text alone is the cause under which rejections are counted.
	var cause strings.Builder
	for _, arg := range s.Args {
		if text, ok := arg.(*syntax.String); ok {
			cause.WriteString(text.Value)
		} else {
			cause.WriteString("…")
		}
	}
	return func(r *run) bool {
		values, out := r.evaluate(args), r.print
		if s.Kind == syntax.PrintLine && out == nil {
			return true
		}
		if s.Kind != syntax.PrintLine && !r.guarded() {
			r.b.Interpret() // nothing after this may run
		}
		r.at(site)
		r.b.Charge(weight(value.Tuple(values)) * textSize)
		unknowns, with := value.Unknowns(values)
		r.b.Effect(func(in [][]float64) error {
			text := formatAll(s.Args, with(graph.Consts(in[0])))
			if s.Kind == syntax.PrintLine {
				_, _ = io.WriteString(out, text+"\n") // lost output is no reason to stop a fit
				return nil
			}
			failure := &graph.Failure{Cause: cause.String(), Fatal: s.Kind == syntax.FatalError}
			if failure.Fatal {
				failure.Cause = text
			} else if text != failure.Cause {
				failure.Detail = "here: " + text
			}
			return failure
		}, unknowns)
		return true
	}
}

func formatAll(args []syntax.Expr, values []value.Value) string {
	var out []byte
	for i, arg := range args {
		if text, ok := arg.(*syntax.String); ok {
			out = append(out, text.Value...)
		} else {
			out = appendValue(out, values[i], arg.Info().Type, -1)
		}
	}
	return string(out)
}

// appendValue writes a known value as Stan's print does. If most is not
// negative, it stops after that many entries of each dimension.
func appendValue(out []byte, v value.Value, t types.Type, most int) []byte {
	list := func(open byte, n int, item func(i int), closing byte) []byte {
		out = append(out, open)
		for i := range n {
			if i > 0 {
				out = append(out, ',')
			}
			if i == most {
				out = append(out, "…"...)
				break
			}
			item(i)
		}
		return append(out, closing)
	}
	dims := v.Dims()
	switch {
	case v.IsScalar() && t.Kind == types.Int:
		return strconv.AppendFloat(out, v.Real().Float(), 'f', 0, 64)
	case v.IsScalar():
		text := strconv.FormatFloat(v.Real().Float(), 'g', 6, 64)
		return append(out, strings.TrimPrefix(strings.ToLower(text), "+")...)
	case len(dims) == 0:
		return list('(', len(t.Slots), func(i int) { out = appendValue(out, v.Items()[i], t.Slots[i], most) }, ')')
	case len(dims) == 1 && t.Kind.IsComplex():
		return list('(', 2, func(i int) { out = appendValue(out, v.Index(i), types.Real.Type(), most) }, ')')
	default:
		return list('[', dims[0], func(i int) { out = appendValue(out, v.Index(i), t, most) }, ']')
	}
}
