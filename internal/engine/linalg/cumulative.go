package linalg

import "github.com/mixwell/mixwell/internal/engine/graph"

// CumulativeSum returns the running totals of xs.
func CumulativeSum(b *graph.Builder, xs []graph.Real) []graph.Real {
	if len(xs) > 16 {
		return b.Call("cumulative_sum", len(xs), func(graph.Env) graph.Routine { return runningTotal{} }, xs)
	}
	totals, total := make([]graph.Real, len(xs)), graph.Zero
	for i, x := range xs {
		total = b.Add(total, x)
		totals[i] = total
	}
	return totals
}

type runningTotal struct{}

func (runningTotal) Forward(in [][]float64, out []float64) error {
	total := 0.0
	for i, x := range in[0] {
		total += x
		out[i] = total
	}
	return nil
}

func (runningTotal) Backward(_ [][]float64, _, adjoint []float64, inAdjoint [][]float64) {
	total := 0.0
	for i := len(adjoint) - 1; i >= 0; i-- {
		total += adjoint[i]
		inAdjoint[0][i] = total
	}
}
