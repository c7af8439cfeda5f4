package transform

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/stan/syntax"
)

func evaluate(t *testing.T, f func(b *builder) []number) (values []float64) {
	t.Helper()
	if err := graph.Evaluate(graph.Env{}, func(b *builder) { values = graph.Floats(f(b)) }); err != nil {
		t.Fatal(err)
	}
	return values
}

func TestEveryTransformKeepsItsTypeInvertsAndHasItsJacobian(t *testing.T) {
	all, below, lower := func(_, _ int) bool { return true }, func(i, j int) bool { return j < i }, func(i, j int) bool { return j <= i }
	cases := map[syntax.Constraint]struct {
		rows, columns int
		// counts picks the elements of which Stan takes the density. It is nil for a map that keeps volume, or is many to one.
		counts func(i, j int) bool
	}{
		syntax.Ordered: {4, 1, all}, syntax.PositiveOrdered: {4, 1, all},
		syntax.Simplex:          {4, 1, func(i, _ int) bool { return i > 0 }},
		syntax.ColumnStochastic: {4, 3, func(i, _ int) bool { return i > 0 }},
		syntax.RowStochastic:    {4, 3, func(_, j int) bool { return j > 0 }},
		syntax.CholeskyCorr:     {4, 4, below}, syntax.CorrMatrix: {4, 4, below},
		syntax.CholeskyCov: {4, 3, lower}, syntax.CovMatrix: {4, 4, lower},
		syntax.UnitVector: {4, 1, nil}, syntax.SumToZeroVector: {4, 1, nil}, syntax.SumToZeroMatrix: {4, 3, nil},
	}
	for constraint, transform := range Table {
		c, ok := cases[constraint]
		if !ok {
			t.Fatalf("%s has no case", constraint)
		}
		rng, free := rand.New(rand.NewPCG(1, 2)), make([]float64, transform.Free(c.rows, c.columns))
		for i := range free {
			free[i] = 0.7 * rng.NormFloat64()
		}
		constrain := func(free []float64) (x []float64, logJacobian float64) {
			x = evaluate(t, func(b *builder) []number {
				x, term := transform.Constrain(b, graph.Consts(free), c.rows, c.columns)
				transform.Check(b, x, c.rows, c.columns, string(constraint))
				logJacobian = term.Float()
				return x
			})
			return x, logJacobian
		}
		x, logJacobian := constrain(free)
		if !transform.Range.Contains(slices.Min(x)) || !transform.Range.Contains(slices.Max(x)) {
			t.Errorf("%s: %v leaves its range", constraint, x)
		}

		back := evaluate(t, func(b *builder) []number { return transform.Unconstrain(b, graph.Consts(x), c.rows, c.columns) })
		wantBack, wantLog := free, 0.0
		switch {
		case constraint == syntax.UnitVector:
			wantBack, wantLog = x, -floats.Dot(free, free)/2
		case c.counts == nil && math.Abs(floats.Norm(x, 2)-floats.Norm(free, 2)) > 1e-12:
			t.Errorf("%s: the map does not keep lengths", constraint)
		case c.counts != nil:
			jacobian := mat.NewDense(len(free), len(free), nil)
			fd.Jacobian(jacobian, func(y, free []float64) {
				x, _ := constrain(free)
				for k, v := range x {
					if c.counts(k/c.columns, k%c.columns) {
						y[0], y = v, y[1:]
					}
				}
			}, free, &fd.JacobianSettings{Formula: fd.Central})
			wantLog, _ = mat.LogDet(jacobian)
		}
		if !floats.EqualApprox(back, wantBack, 1e-12) || math.Abs(logJacobian-wantLog) > 1e-7 { // the error of the differences
			t.Errorf("%s: got back %v with the log Jacobian %v, want %v with %v", constraint, back, logJacobian, wantBack, wantLog)
		}

		x[0] = -x[0] + 9*x[1]*x[1] + 9
		if c.columns > 1 {
			x[1]++
		}
		if graph.Evaluate(graph.Env{}, func(b *builder) { transform.Check(b, graph.Consts(x), c.rows, c.columns, "x") }) == nil {
			t.Errorf("%s: %v passed the check", constraint, x)
		}
	}
}

func TestScalarTransformsMatchTheirFormulas(t *testing.T) {
	const u = 0.3
	two, five, p := graph.Int(2), graph.Int(5), 1/(1+math.Exp(-u))
	for _, c := range []struct {
		Scalar
		x, slope float64
	}{
		{Free, u, 1},
		{Scalar{two, Free.Upper, graph.Zero, graph.One}, 2 + math.Exp(u), math.Exp(u)},
		{Scalar{Free.Lower, five, graph.Zero, graph.One}, 5 - math.Exp(u), math.Exp(u)},
		{Scalar{two, five, graph.Zero, graph.One}, 2 + 3*p, 3 * p * (1 - p)},
		{Scalar{Free.Lower, Free.Upper, two, five}, 2 + 5*u, 5},
	} {
		got := evaluate(t, func(b *builder) []number {
			x, logJacobian := c.Constrain(b, graph.Const(u))
			return []number{x, logJacobian, c.Unconstrain(b, x)}
		})
		want := []float64{c.x, math.Log(c.slope), u}
		if !floats.EqualApprox(got, want, 1e-14) {
			t.Errorf("%v: got %v, want %v", c.Scalar, got, want)
		}
	}
}
