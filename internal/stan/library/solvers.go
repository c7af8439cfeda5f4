package library

import (
	"math"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/solve"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/stan/value"
)

func init() {
	// Roots are always polished to full precision, so only the function
	// tolerance and the limit on steps have a use.
	const (
		system    = "((vector, ...) => vector, vector, "
		oldSystem = "((vector, vector, array[] real, array[] int) => vector, vector, vector, array[] real, array[] int"
	)
	roots := controls{second: 1e-6, limit: 1000}
	for method, oldName := range map[string]string{"newton": "algebra_solver_newton", "powell": "algebra_solver"} {
		define("solve_"+method, func(c *Call) value.Value { return findRoot(c, roots, 2, len(c.Args)) }, system+"...) => vector")
		define("solve_"+method+"_tol", func(c *Call) value.Value {
			return findRoot(c, readControls(c, 2, 3, 4), 5, len(c.Args))
		}, system+"real, real, int, ...) => vector")
		define(oldName, func(c *Call) value.Value {
			return findRoot(c, trailingControls(c, 5, roots), 2, 5)
		}, oldSystem+") => vector", oldSystem+", real, real, real) => vector")
	}

	const (
		integrand    = "((real, real, ...) => real, real, real, "
		oldIntegrand = "((real, real, array[] real, array[] real, array[] int) => real, real, real, array[] real, array[] real, array[] int"
	)
	integrals := controls{0x1p-26, 0, 15}
	for _, name := range []string{"integrate_1d_double_exponential", "integrate_1d_gauss_kronrod"} {
		define(name, func(c *Call) value.Value { return integrate1D(c, integrals, 3, len(c.Args)) }, integrand+"...) => real")
		define(name+"_tol", func(c *Call) value.Value {
			return integrate1D(c, readControls(c, 3, 4, 5), 6, len(c.Args))
		}, integrand+"real, real, int, ...) => real")
	}
	define("integrate_1d", func(c *Call) value.Value {
		limits := integrals
		if len(c.Args) > 6 {
			limits.first = tolerance(c, 6, graph.PositiveFinite)
		}
		return integrate1D(c, limits, 3, 6)
	}, oldIntegrand+") => real", oldIntegrand+", real) => real")
}

func findRoot(c *Call, limits controls, first, last int) value.Value {
	guess := c.Args[1]
	n := guess.Len()
	if n == 0 {
		return guess
	}
	c.CheckAll(guess, graph.Finite, "the guess")
	f := newNested(c, 0, 1, n, first, last)
	full, parameters := f.compile(f.full, 1), len(f.parameters)
	return value.Vector(callSolver(c, n, func(env graph.Env) graph.Routine {
		return rootRoutine{solve.NewRootFinder(env.Context, runner(full, env), n, parameters), limits}
	}, guess.Reals(), f.parameters))
}

// rootRoutine takes the guess and the parameters.
type rootRoutine struct {
	finder *solve.RootFinder
	limits controls
}

func (r rootRoutine) Forward(in [][]float64, out []float64) error {
	return r.finder.Solve(out, in[0], in[1], r.limits.second, r.limits.limit)
}

func (r rootRoutine) Backward(_ [][]float64, _, outAdjoint []float64, inAdjoint [][]float64) {
	r.finder.Pull(inAdjoint[1], outAdjoint)
}

func integrate1D(c *Call, limits controls, first, last int) value.Value {
	a, b := c.Real(1), c.Real(2)
	c.Require(c.LessEqual(a, b), c.Name, "the lower limit must not be above the upper one")
	f := newNested(c, 2, 0, 1, first, last)
	full, parameters := f.compile(f.full, 1), len(f.parameters)
	// A small integrand gains from running at many points as array operations, unless it is compiled at every evaluation.
	var many *graph.Program
	known := a.Known() && b.Known() && parameters == 0
	if !known && !c.Interpreting() && !full.Interpreted() && full.Cost() < 10_000 {
		many = f.compile(f.full, solve.Lanes)
	}
	return value.Scalar(callSolver(c, 1, func(env graph.Env) graph.Routine {
		integrals := make([]float64, 1+parameters)
		q := solve.NewQuadrature(env.Context, runner(full, env), parameters, len(integrals))
		q.RelativeTolerance, q.AbsoluteTolerance, q.Refinements = limits.first, limits.second, limits.limit
		q.Quick = quickRunner(full, env)
		if many != nil {
			q.Many = quickRunner(many, env)
		}
		return integralRoutine{q, integrals}
	}, []graph.Real{a}, []graph.Real{b}, f.parameters)[0])
}

// integralRoutine takes the two limits and the parameters.
type integralRoutine struct {
	quadrature *solve.Quadrature
	integrals  []float64 // of the integrand, then of its derivatives
}

func (r integralRoutine) Forward(in [][]float64, out []float64) error {
	err := r.quadrature.Integrate(r.integrals, in[0][0], in[1][0], in[2])
	out[0] = r.integrals[0]
	return err
}

func (r integralRoutine) Backward(in [][]float64, _, outAdjoint []float64, inAdjoint [][]float64) {
	for k, sign := range [2]float64{-1, 1} {
		limit := in[k][0]
		if inAdjoint[k] != nil && !math.IsInf(limit, 0) {
			inAdjoint[k][0] = sign * outAdjoint[0] * r.quadrature.At(limit)
		}
	}
	vec.Affine(inAdjoint[2], r.integrals[1:], outAdjoint[0], 0)
}
