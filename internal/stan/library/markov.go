package library

import (
	"math/rand/v2"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/linalg"
	"github.com/mixwell/mixwell/internal/stan/value"
)

// Hidden Markov models, by the scaled forward and backward recursions of Rabiner (1989).

func init() {
	const takes = "(matrix, matrix, vector) => "
	define("hmm_marginal", scalarValued(marginalOverStates), takes+"real")
	define("hmm_hidden_state_prob", smoothStates, takes+"matrix")
	define("hmm_latent_rng", drawStates, takes+"array[] int")
}

// hiddenChain holds the checked arguments of a hidden Markov model.
type hiddenChain struct {
	states int
	// densities has a row for each step, which is the true one over the exponential of the step's shift.
	densities, shifts []number
}

func readChain(c *Call) hiddenChain {
	logDensities, states, steps := c.Matrix(0)
	transition, order, _ := c.Matrix(1)
	c.nonEmpty()
	c.mustAgree("the numbers of states", states, c.Args[2].Len())
	linalg.CheckSimplex(c.Builder, c.Args[2].Reals(), c.Name)
	if steps > 1 {
		c.squareMatrix(1)
		c.mustAgree("the numbers of states", states, order)
		for k := range states {
			linalg.CheckSimplex(c.Builder, transition[k*states:][:states], c.Name)
		}
	}
	h := hiddenChain{states: states}
	for step := range slices.Chunk(linalg.Transpose(logDensities, states, steps), states) {
		shift, densities := c.ShiftedExp(step)
		h.densities, h.shifts = append(h.densities, densities...), append(h.shifts, shift)
	}
	return h
}

func marginalOverStates(c *Call) number {
	h := readChain(c)
	return c.Add(c.Sum(h.shifts), linalg.LogChain(c.Builder, c.Args[2].Reals(), c.Args[1].Reals(), h.densities))
}

type stateFilter struct {
	states    int
	into      []number   // row k holds the probabilities of moving into state k
	densities [][]number // of each step's observation in each state, up to a factor
	filtered  [][]number // of each step's state, given the observations so far
}

func filterStates(c *Call) stateFilter {
	h := readChain(c)
	f := stateFilter{states: h.states, into: linalg.Transpose(c.Matrix(1)), densities: slices.Collect(slices.Chunk(h.densities, h.states))}
	for t, densities := range f.densities {
		predicted := c.Args[2].Reals()
		if t > 0 {
			predicted = linalg.Multiply(c.Builder, f.into, f.filtered[t-1], f.states, f.states, 1)
		}
		f.filtered = append(f.filtered, normalized(c.Builder, c.times(predicted, densities)))
	}
	return f
}

func (c *Call) times(x, y []number) []number {
	return c.combine((*builder).Mul, value.Vector(x), value.Vector(y)).Reals()
}

func smoothStates(c *Call) value.Value {
	f := filterStates(c)
	smoothed, later := f.filtered, c.repeat(value.Int(1), f.states).Reals()
	for t := len(smoothed) - 2; t >= 0; t-- {
		later = normalized(c.Builder, linalg.Multiply(c.Builder, c.times(f.densities[t+1], later), f.into, 1, f.states, f.states))
		smoothed[t] = normalized(c.Builder, c.times(f.filtered[t], later))
	}
	return c.tabulate(f.states, len(smoothed), func(k, t int) number { return smoothed[t][k] })
}

var opUnitDraw = graph.Define(graph.Definition{Name: "unit_draw", Draw: func(r *rand.Rand, _, _, _ float64) float64 { return r.Float64() }})

// drawStates draws the last state from its filter, and each earlier one given the next.
func drawStates(c *Call) value.Value {
	f := filterStates(c)
	path := make([]number, len(f.filtered))
	for t := len(path) - 1; t >= 0; t-- {
		weights := f.filtered[t]
		if t+1 < len(path) {
			next := c.sequence(f.states, func(k int) number { return c.Equal(path[t+1], graph.Int(k+1)) }).Reals()
			weights = c.times(weights, linalg.Multiply(c.Builder, next, f.into, 1, f.states, f.states))
		}
		edges := linalg.CumulativeSum(c.Builder, weights)
		u := c.Mul(c.Apply(opUnitDraw), edges[f.states-1])
		path[t] = c.Shift(c.Sum(c.sequence(f.states-1, func(k int) number { return c.LessEqual(edges[k], u) }).Reals()), 1)
	}
	return value.Vector(path)
}
