package library_test

import (
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/lower"
)

// edgeCase is a line of testdata/edges/cmdstan.txt, which record.py there describes.
type edgeCase struct {
	call        string
	reals, ints []float64
	value       float64
	derivatives []float64
}

var slot = regexp.MustCompile(`[@#]`)

func readEdges(t *testing.T) map[string][]edgeCase {
	text, err := os.ReadFile("testdata/edges/cmdstan.txt")
	if err != nil {
		t.Fatal(err)
	}
	forms, form := map[string][]edgeCase{}, ""
	for _, line := range strings.Split(strings.TrimSpace(string(text)), "\n")[1:] {
		question, answer, isCase := strings.Cut(line, " => ")
		if !isCase {
			form = line
			continue
		}
		numbers := parseNumbers(t, strings.Fields(answer)...)
		c := edgeCase{call: form, value: numbers[0], derivatives: numbers[1:]}
		for _, field := range strings.Fields(question) {
			at := slot.FindStringIndex(c.call)[0]
			if c.call[at] == '@' {
				c.reals = append(c.reals, parseNumbers(t, field)...)
			} else {
				c.ints = append(c.ints, parseNumbers(t, field)...)
			}
			c.call = c.call[:at] + field + c.call[at+1:]
		}
		forms[form] = append(forms[form], c)
	}
	return forms
}

// edgeRows is how often a case is repeated, so that it runs on the array kernels.
const edgeRows = 19

// A role is how a real argument enters a case.
type role string

const (
	parameter role = "p[%[1]d, n]"
	constant  role = "x[%[1]d]"
	held      role = "(x[%[1]d] + zero * p[%[1]d, n])" // its derivative is 0, however steep the function
)

// casting is the role of the first real argument, and that of the others.
type casting struct{ first, rest role }

func (c casting) of(argument int) role {
	if argument == 0 {
		return c.first
	}
	return c.rest
}

// edgeProgram adds up rows of a form.
func edgeProgram(t *testing.T, form string, roles casting) *lower.Program {
	reals, ints := 0, 0
	expression := slot.ReplaceAllStringFunc(form, func(kind string) string {
		if kind == "#" {
			ints++
			return fmt.Sprintf("k[%d]", ints)
		}
		reals++
		return fmt.Sprintf(string(roles.of(reals-1)), reals)
	})
	text := fmt.Sprintf(`data { int N; real zero; array[%d] real x; array[%d] int k; } parameters { array[%[1]d, N] real p; }
model { for (n in 1:N) target += %[3]s; }`, reals, ints, expression)
	program, err := lower.Compile(&source.File{Name: "edge.stan", Text: text}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return program
}

// evaluate returns one row's value and derivatives. It asks more often than the interpreter is left to answer.
func (c edgeCase) evaluate(t *testing.T, p *lower.Program, roles casting, rows int, without graph.Passes) (float64, []float64, error) {
	set := data.Set{
		"N": data.Int(rows), "zero": data.Real(0),
		"x": {Dims: []int{len(c.reals)}, Reals: c.reals}, "k": {Dims: []int{len(c.ints)}, Reals: c.ints, Integer: true},
	}
	model, err := p.Bind(t.Context(), set, lower.Options{Without: without})
	if err != nil {
		return 0, nil, err
	}
	var x, derivatives []float64
	for k, v := range c.reals {
		if roles.of(k) != parameter {
			v = 1
		}
		x = append(x, slices.Repeat([]float64{v}, rows)...)
	}
	density, gradient, total := model.NewDensity(t.Context(), true), make([]float64, len(x)), 0.0
	for i := 0; i < 10 && err == nil && (i == 0 || !density.Interpreted()); i++ {
		total, err = density.Gradient(x, gradient)
	}
	for k := range c.reals {
		derivatives = append(derivatives, gradient[k*rows+rows/2])
	}
	return total / float64(rows), derivatives, err
}

// Calls whose values differ from CmdStan's.
var otherValues = regexp.MustCompile(strings.Join([]string{
	`^uniform_l?c?cdf\((1.3|2|inf) `, `^bernoulli_l?cdf\(0 \| 1\)`, `^falling_factorial\(0, 0\)`, // CmdStan is wrong
	`^(poisson|poisson_log)_lpmf.*inf\)`, `^(normal_lcdf|von_mises_l?c?cdf).*, inf\)`, // an infinite parameter
	`^(gamma_p|log_inv_logit_diff)\(inf, inf\)`, `^log_falling_factorial.*inf\)`, `^(lgamma|trigamma|lambert_w0)\(-inf\)`, // no limit
}, "|"))

// Calls whose derivatives must be finite, but need not be CmdStan's.
var otherDerivatives = regexp.MustCompile(strings.Join([]string{
	// A kink, or a one-sided derivative on the very edge.
	`^(min|max|sd)\(`, `^skew_double_exponential_lpdf\((0 \| 0|0.4 \| 0.4|1 \| 1),`, `^uniform_l?c?cdf`, `^log_mix\(\[?[01],`,
	`^(chi_square|gamma)_lccdf\(0 `, `^pow\(0, 1\)`, `^binomial_l?cdf\(0 \| 5, 0\)`, `^beta_l?c?cdf\([01] `, `^inc_beta.* [01]\)`,
	`^pareto_type_2_cdf\(1 \| 1,`, `^hypergeometric_2F1.*, 1\)`,
	// CmdStan's are wrong.
	`^hypergeometric_2F1\((0|[\d.]+, 0),`, `^log_modified_bessel_first_kind\([01],`, `^von_mises_l?c?cdf\(0.4 \| 0,`,
}, "|"))

func (c edgeCase) check(t *testing.T, p *lower.Program, roles casting, rows int, without graph.Passes) {
	tolerance := 1e-7
	if roughDerivatives.MatchString(c.call) {
		tolerance = 2e-3
	}
	value, derivatives, err := c.evaluate(t, p, roles, rows, without)
	if math.IsInf(c.value, -1) && err != nil {
		return // a rejection either way
	}
	right := err == nil && (value == c.value || scalar.EqualWithinAbsOrRel(value, c.value, tolerance, tolerance))
	for k, got := range derivatives {
		want := c.derivatives[k]
		switch {
		case !graph.Finite.Contains(c.value):
		case roles.of(k) != parameter:
			right = right && got == 0
		case !graph.Finite.Contains(want):
		case otherDerivatives.MatchString(c.call):
			right = right && graph.Finite.Contains(got)
		default:
			right = right && scalar.EqualWithinAbsOrRel(got, want, tolerance, tolerance)
		}
	}
	if !right {
		t.Errorf("%s as %v in %d rows without passes %b: got %g %g (%v), want %g %g",
			c.call, roles, rows, without, value, derivatives, err, c.value, c.derivatives)
	}
}

func TestEdgesMatchCmdStan(t *testing.T) {
	for form, cases := range readEdges(t) {
		cases = slices.DeleteFunc(cases, func(c edgeCase) bool { return otherValues.MatchString(c.call) })
		for _, roles := range []casting{{parameter, parameter}, {constant, parameter}, {held, parameter}, {parameter, constant}, {parameter, held}} {
			p := edgeProgram(t, form, roles)
			for _, c := range cases {
				if !testing.Short() {
					c.check(t, p, roles, 1, graph.AllPasses)
					c.check(t, p, roles, 1, 0)
				}
				c.check(t, p, roles, edgeRows, 0)
			}
		}
	}
}
