package findings

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/stan/derive"
	"github.com/mixwell/mixwell/internal/stan/flow"
	"github.com/mixwell/mixwell/internal/stan/syntax"
)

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
		family := term.Family()
		switch {
		case family == "uniform":
			bounds = fmt.Sprintf("lower=%s, upper=%s", term.Density.Args[1].Info().Span.Text(), term.Density.Args[2].Info().Span.Text())
			lower, upper = math.NaN(), math.NaN()
		case strings.HasPrefix(family, "beta"):
			upper = 1
		case bounds == "" && derive.ScaleArgument[family] > 0 && !strings.HasPrefix(family, "multi_"):
			root := syntax.Root(term.Density.Args[derive.ScaleArgument[family]])
			if root != nil {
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
// there are none, whose scale mixes badly or spans an order of magnitude. It returns that scale, or nil.
func (x *examination) blameFunnel(f *Finding, suspects []string) *measured {
	if x.Model == nil {
		return nil
	}
	for _, term := range x.Model.Terms {
		symbol, at := term.Variable(), derive.ScaleArgument[term.Family()]
		if at == 0 || !flow.IsParameter(symbol) || symbol.Decl.Type.Multiplier != nil || slices.Contains(x.Recentred, symbol.Name) {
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
			x.prescribeNonCentring(f, symbol, parameter)
			if f.Variables == nil {
				f.Variables = []string{scales[i].Name}
			}
			if f.Kind == Divergences {
				f.Plot = x.scatterOf(scales[i], []string{effects[0].Name})
			}
			return &scales[i]
		}
	}
	return nil
}

func (x *examination) prescribeNonCentring(f *Finding, effects, scale *syntax.Symbol) {
	f.Remedy = fmt.Sprintf("Non-centre %s on line %d: its spread depends on %s, which makes a funnel.", effects.Name, f.Line, scale.Name)
	f.Rewrite, _ = derive.NonCentred(x.Model, []string{effects.Name})
	if f.Rewrite == "" {
		f.Remedy += fmt.Sprintf(" Sample its standardised values instead, and compute %s from them in transformed parameters.", effects.Name)
		return
	}
	if x.Plain {
		f.Rerun = &Rerun{Recentre: true}
		f.Remedy += " The default sampler does that by itself."
	}
	if slices.ContainsFunc(x.report.Findings, func(earlier Finding) bool { return earlier.Rewrite == f.Rewrite }) {
		f.Rewrite = ""
		return
	}
	f.Remedy += " To do it by hand, put the blocks below in place of the program's own."
}

// blameFunnelForESS names a funnel that shows only as slow mixing.
func (x *examination) blameFunnelForESS() {
	i := slices.IndexFunc(x.report.Findings, func(f Finding) bool { return f.Kind == ESS })
	if i >= 0 && !x.found(Divergences, Energy, Modes, Stuck, Unidentified) {
		f := &x.report.Findings[i]
		if len(f.Variables) > 0 {
			x.blameFunnel(f, f.Variables[:1])
		}
	}
}
