package lower

import (
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/types"
	"github.com/mixwell/mixwell/internal/stan/value"
)

func (p *Program) increment(s *syntax.Increment) statement {
	amount, site := p.expression(s.Value), p.site(s.Span)
	return func(r *run) bool {
		v := amount(r)
		r.at(site)
		x := v.Real()
		if !v.IsScalar() {
			x = r.b.Sum(v.Reals())
		}
		if !s.Jacobian || r.jacobian {
			r.contribute(x, site, s.Value)
		}
		return true
	}
}

// contribute adds x, which e computed, to the target.
func (r *run) contribute(x graph.Real, site graph.Site, e syntax.Expr) {
	if r.explaining && !graph.Finite.Contains(r.b.Need(x)) {
		r.blame(r.b.Need(x), site, e)
	}
	if isArithmetic(e) {
		r.call.Notes.Arithmetic(x)
	}
	r.addTarget(x)
}

func (p *Program) tilde(s *syntax.Tilde) statement {
	site := p.site(s.Span)
	if s.Truncation == nil {
		density := p.expression(s.Density)
		return func(r *run) bool {
			x := density(r).Real()
			r.at(site)
			r.contribute(x, site, s.Density)
			return true
		}
	}
	operands, density := p.expressions(s.Density.Args), p.callee(s.Density)
	t := s.Truncation
	truncation := truncation{
		lower: p.expression(t.Lower), upper: p.expression(t.Upper), atLower: p.tail(t.AtLower), atUpper: p.tail(t.AtUpper),
		vectorised: s.Density.User == nil, site: site,
	}
	return func(r *run) bool {
		args := r.evaluate(operands)
		x, correction := density(r, slices.Clone(args)).Real(), truncation.correction(r, args)
		r.contribute(r.b.Add(x, correction), site, s.Density)
		return true
	}
}

// tail is a distribution function at one bound of a truncation.
type tail func(r *run, parameters []value.Value) graph.Real

// tail compiles a call whose builtin form is given scalars, one element at a time.
func (p *Program) tail(e *syntax.Call) tail {
	if e == nil {
		return nil
	}
	bound, apply := p.expression(e.Args[0]), p.callee(e)
	if e.User == nil {
		c := p.builtin(e, p.site(e.Span))
		for i, t := range c.types {
			c.types[i] = types.Real.Type()
			if t.Kind == types.Int {
				c.types[i] = types.Int.Type()
			}
		}
		apply = c.apply
	}
	return func(r *run, parameters []value.Value) graph.Real {
		return apply(r, append([]value.Value{bound(r)}, parameters...)).Real()
	}
}

type truncation struct {
	lower, upper     expression
	atLower, atUpper tail
	vectorised       bool
	site             graph.Site
}

// correction returns what truncation adds to the log density: minus the log
// probability of the interval for each variate, or -Inf if one is outside it.
func (t *truncation) correction(r *run, args []value.Value) graph.Real {
	b, y, parameters := r.b, args[0], args[1:]
	count, repeats := 1, y.Len()
	container := slices.IndexFunc(parameters, func(v value.Value) bool { return !v.IsScalar() })
	if container >= 0 && t.vectorised {
		count, repeats = parameters[container].Len(), 1
	}
	masses, element := make([]graph.Real, count), slices.Clone(parameters)
	for i := range masses {
		for k, v := range parameters {
			if t.vectorised {
				element[k] = value.Scalar(v.At(i))
			}
		}
		masses[i] = t.logMass(r, element)
	}
	lower, upper := graph.Const(math.Inf(-1)), graph.Const(math.Inf(1))
	if t.lower != nil {
		lower = t.lower(r).Real()
	}
	if t.upper != nil {
		upper = t.upper(r).Real()
	}
	r.at(t.site)
	var outside []graph.Real
	for i := range y.Len() {
		if t.lower != nil {
			outside = append(outside, b.Less(y.At(i), lower))
		}
		if t.upper != nil {
			outside = append(outside, b.Less(upper, y.At(i)))
		}
	}
	return b.Add(b.Scale(-float64(repeats), b.Sum(masses)), b.Select(b.Exact(b.Sum(outside)), graph.Const(math.Inf(-1)), graph.Zero))
}

func (t *truncation) logMass(r *run, parameters []value.Value) graph.Real {
	switch {
	case t.atLower != nil && t.atUpper != nil:
		upper, lower := t.atUpper(r, parameters), t.atLower(r, parameters)
		r.at(t.site)
		return r.b.LogDiffExp(upper, lower)
	case t.atLower != nil:
		return t.atLower(r, parameters)
	case t.atUpper != nil:
		return t.atUpper(r, parameters)
	}
	return graph.Zero
}
