package findings

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/stan/flow"
	"github.com/mixwell/mixwell/internal/stan/syntax"
)

// scaleArgument gives, for the families that can be non-centred, the position of
// the scale among the density's arguments. The location comes just before it.
var scaleArgument = map[string]int{
	"normal": 2, "cauchy": 2, "logistic": 2, "double_exponential": 2, "gumbel": 2, "lognormal": 2, "student_t": 3,
	"multi_normal": 2, "multi_normal_cholesky": 2, "multi_normal_prec": 2, "multi_student_t": 3, "multi_student_t_cholesky": 3,
}

// neededBounds gives the declaration that a variate of each family needs.
var neededBounds = map[string]string{
	"exponential": "lower=0", "gamma": "lower=0", "inv_gamma": "lower=0", "lognormal": "lower=0", "weibull": "lower=0",
	"chi_square": "lower=0", "inv_chi_square": "lower=0", "scaled_inv_chi_square": "lower=0", "frechet": "lower=0",
	"rayleigh": "lower=0", "loglogistic": "lower=0", "beta": "lower=0, upper=1", "beta_proportion": "lower=0, upper=1",
}

func (f *Finding) pointAt(span source.Span) {
	f.Line, f.Code = span.Line(), strings.Join(strings.Fields(span.Text()), " ")
}

func (x *examination) pointAtDeclaration(f *Finding, name string) {
	if x.Model == nil {
		return
	}
	for _, decl := range x.Model.Program.Variables(syntax.Parameters) {
		if decl.Symbol.Name == name {
			f.pointAt(decl.Span)
		}
	}
}

// elements returns the checked variables of a program's variable.
func (x *examination) elements(symbol *syntax.Symbol) []measured {
	return slices.DeleteFunc(slices.Clone(x.checked), func(v measured) bool { return v.Base != symbol.Name })
}

// blameMissingBound finds a parameter that is declared wider than a density
// allows and whose draws come near the edge, where trajectories then hit a wall.
func (x *examination) blameMissingBound(f *Finding) bool {
	if x.Model == nil {
		return false
	}
	for _, term := range x.Model.Terms {
		symbol, bounds := term.Variable(), neededBounds[term.Family()]
		lower, upper := 0.0, math.Inf(1)
		switch family := term.Family(); {
		case family == "uniform":
			bounds = fmt.Sprintf("lower=%s, upper=%s", term.Density.Args[1].Info().Span.Text(), term.Density.Args[2].Info().Span.Text())
			lower, upper = math.NaN(), math.NaN()
		case strings.HasPrefix(family, "beta"):
			upper = 1
		case bounds == "" && scaleArgument[family] > 0 && !strings.HasPrefix(family, "multi_"):
			if root := syntax.Root(term.Density.Args[scaleArgument[family]]); root != nil {
				symbol, bounds = root.Symbol, "lower=0"
			}
		}
		if bounds == "" || !flow.IsParameter(symbol) {
			continue
		}
		declared := symbol.Decl.Type
		if declared.Constraint != syntax.Unconstrained || declared.Lower != nil && (declared.Upper != nil || math.IsInf(upper, 1)) {
			continue
		}
		near := slices.DeleteFunc(x.elements(symbol), func(v measured) bool { return v.Mean-6*v.SD > lower && v.Mean+6*v.SD < upper })
		if len(near) == 0 {
			continue
		}
		f.pointAt(symbol.Decl.Span)
		f.Variables, f.Rerun = names(near), nil
		f.Plot = plotOf("trace", f.Variables)
		f.Remedy = fmt.Sprintf("Declare %s with <%s> on line %d. Line %d allows it no other values, and a trajectory that crosses that edge diverges, however small its steps.",
			symbol.Name, bounds, f.Line, term.Stmt.Pos().Line())
		return true
	}
	return false
}

// blameFunnel finds a centred prior whose scale is among the suspects, or, if
// there are none, whose scale mixes badly or spans an order of magnitude.
func (x *examination) blameFunnel(f *Finding, suspects []string) {
	if x.Model == nil {
		return
	}
	for _, term := range x.Model.Terms {
		symbol, at := term.Variable(), scaleArgument[term.Family()]
		if at == 0 || !flow.IsParameter(symbol) || symbol.Decl.Type.Multiplier != nil {
			continue
		}
		for _, parameter := range x.Model.Parameters(term.Density.Args[at]) {
			scales, effects := x.elements(parameter), x.elements(symbol)
			i := slices.IndexFunc(scales, func(v measured) bool {
				return slices.Contains(suspects, v.Name) || len(suspects) == 0 && (x.troubled[v.Name] || v.Q97_5 > 10*v.Q2_5 && v.Q2_5 > 0)
			})
			if i < 0 || parameter == symbol || len(effects) == 0 {
				continue
			}
			f.pointAt(term.Stmt.Pos())
			f.Remedy = fmt.Sprintf("Non-centre %s on line %d: its spread depends on %s, which makes a funnel. %s",
				symbol.Name, f.Line, parameter.Name, nonCentring(term, at))
			if f.Variables == nil {
				f.Variables = []string{scales[i].Name}
			}
			if f.Kind == Divergences {
				f.Plot = x.scatterOf(scales[i], []string{effects[0].Name})
			}
			return
		}
	}
}

// blameFunnelForESS names a funnel that shows only as slow mixing.
func (x *examination) blameFunnelForESS() {
	if i := slices.IndexFunc(x.report.Findings, func(f Finding) bool { return f.Kind == ESS }); i >= 0 && !x.found(Divergences, Energy, Modes, Stuck, Unidentified) {
		if f := &x.report.Findings[i]; len(f.Variables) > 0 {
			x.blameFunnel(f, f.Variables[:1])
		}
	}
}

// nonCentring says how to rewrite a centred prior, in the program's own words.
func nonCentring(term flow.Term, at int) string {
	text := func(e syntax.Expr) string { return strings.Join(strings.Fields(e.Info().Span.Text()), " ") }
	args, family, name := term.Density.Args, term.Family(), term.Variable().Name
	location, scale := text(args[at-1]), text(args[at])
	if strings.HasPrefix(family, "multi_") {
		return fmt.Sprintf("Sample a standard %[1]s_raw instead, and compute %[1]s from %[2]s plus the covariance's Cholesky factor times %[1]s_raw.", name, location)
	}
	if call, ok := args[at].(*syntax.Call); ok && call.Operator != "" {
		scale = "(" + scale + ")"
	}
	times, standard := "*", family+"(0, 1)"
	if !args[at].Info().Type.IsScalar() {
		times = ".*"
	}
	if family == "student_t" {
		standard = fmt.Sprintf("student_t(%s, 0, 1)", text(args[1]))
	}
	raw := name + "_raw" + strings.TrimPrefix(text(flow.Unflattened(args[0])), name)
	value := fmt.Sprintf("%s %s %s", scale, times, raw)
	if location != "0" {
		value = location + " + " + value
	}
	if family == "lognormal" {
		standard, value = "normal(0, 1)", "exp("+value+")"
	}
	return fmt.Sprintf("Sample %s ~ %s instead, and set %s = %s in transformed parameters.", raw, standard, text(flow.Unflattened(args[0])), value)
}
