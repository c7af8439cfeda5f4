package linalg

import (
	"fmt"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/vec"
)

// LogChain returns log(startᵀ·D₁·A·D₂ ⋯ A·Dₘ·1), the likelihood of a hidden Markov model. The n × n
// matrix a is not read if m is 1, and each row of the m × n matrix d is the diagonal of one D.
func LogChain(b *graph.Builder, start, a, d []graph.Real) graph.Real {
	n, size := len(start), len(d)
	if size == n {
		return b.Log(b.Dot(start, d))
	}
	return b.Call(fmt.Sprint("log_chain", n), 1, func(graph.Env) graph.Routine {
		return &chain{predicted: make([]float64, size), filtered: make([]float64, size), weights: make([]float64, size), totals: make([]float64, size/n), later: make([]float64, n)}
	}, start, a, d)[0]
}

// chain runs the scaled forward and backward recursions of Rabiner (1989). Its matrices have a row for each step.
type chain struct {
	predicted, filtered []float64 // the state's distribution before the step's observation, and after
	weights             []float64 // the derivatives with respect to predicted
	totals, later       []float64
}

// Forward computes αₜ = (Aᵀαₜ₋₁)∘dₜ / cₜ, where cₜ makes it sum to 1 and so keeps it from underflow. The result is Σ log cₜ.
func (c *chain) Forward(in [][]float64, out []float64) error {
	a, n := in[1], len(in[0])
	copy(c.predicted, in[0])
	for t := range c.totals {
		predicted, filtered, total := c.predicted[t*n:][:n], c.filtered[t*n:][:n], 0.0
		for k, density := range in[2][t*n:][:n] {
			if t > 0 {
				predicted[k] = stridedDot(c.filtered[(t-1)*n:t*n], a[k:], n)
			}
			filtered[k] = predicted[k] * density
			total += filtered[k]
		}
		for k := range filtered {
			filtered[k] /= total
		}
		c.totals[t] = total
	}
	out[0] = vec.SumLog(c.totals)
	return nil
}

// Backward computes wₜ = dₜ∘βₜ / cₜ and βₜ₋₁ = A·wₜ. The derivative by A is Σ αₜ₋₁wₜᵀ, one matrix product.
func (c *chain) Backward(in [][]float64, _, adjoint []float64, inAdjoint [][]float64) {
	a, n, later := in[1], len(in[0]), c.later
	vec.Fill(later, adjoint[0])
	for t := len(c.totals) - 1; t >= 0; t-- {
		weights, scale := c.weights[t*n:][:n], 1/c.totals[t]
		for k, density := range in[2][t*n:][:n] {
			weights[k] = density * scale * later[k]
			if inAdjoint[2] != nil {
				inAdjoint[2][t*n+k] = c.predicted[t*n+k] * scale * later[k]
			}
		}
		for k := range later {
			later[k] = stridedDot(weights, a[k*n:], 1)
		}
	}
	copy(inAdjoint[0], c.weights)
	if inAdjoint[1] != nil {
		vec.Product(vec.Rows(inAdjoint[1], n), 0, 1, vec.Rows(c.filtered, n).T(), vec.Rows(c.weights[n:], n), n, len(c.totals)-1, n)
	}
}

// stridedDot is for a few numbers that the next step waits for, which a kernel would only delay.
func stridedDot(x, y []float64, stride int) (sum float64) {
	for i, v := range x {
		sum += v * y[i*stride]
	}
	return sum
}
