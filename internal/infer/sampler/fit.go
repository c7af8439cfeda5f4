package sampler

import (
	"cmp"
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

// fewestDraws is the smallest window that is asked for more than a diagonal.
const fewestDraws = 12

// Costs are in the units of Density's Cost: about a tenth of a nanosecond.
const (
	kernelCost   = 0.5 // one multiply-add inside a matrix kernel
	stepOverhead = 700 // a leapfrog step's fixed share of the tree's bookkeeping
	fittingShare = 0.2 // of the work spent on trajectories, what fitting may add
)

// fitter chooses metrics by minimising the Fisher divergence between the
// whitened posterior and a standard normal (Seyboldt, Carlson and Carpenter).
//
// Directions are found in the first two thirds of a window, and the variance
// along each is measured in the last third. Noise therefore yields variances
// near 1, which are not worth their cost and leave the plain diagonal.
type fitter struct {
	chain    *chain
	stepCost float64 // of a leapfrog step with a diagonal metric
	budget   float64 // work that may still be spent on fitting
	credited float64 // gradients already counted in budget
	scales   []float64
	previous *metric // before widening
}

// sample is a window's centred positions and their gradients.
type sample struct{ x, g [][]float64 }

func (s sample) split() (train, test sample) {
	n := len(s.x) * 2 / 3
	return sample{s.x[:n], s.g[:n]}, sample{s.x[n:], s.g[n:]}
}

func newFitter(c *chain) fitter {
	return fitter{chain: c, scales: c.integrator.scales}
}

// refit returns the metric to use after the window. The work that it may take grows with the chain's gradients.
func (f *fitter) refit(w *window, gradients float64) *metric {
	c := f.chain
	cost := 60 * c.dim
	if d, ok := c.density.(interface{ Cost() int }); ok {
		cost = d.Cost()
	}
	f.stepCost = float64(cost + stepOverhead + 4*c.width)
	f.budget += fittingShare * f.stepCost * (gradients - f.credited)
	f.credited = gradients
	f.scales = w.scales(f.scales)
	best := &metric{scales: f.scales}
	if len(w.positions.rows) < fewestDraws || c.dim < 2 {
		return best
	}
	s := sample{w.positions.centre(), w.gradients.centre()}
	_, test := s.split()
	loss := best.loss(test)
	consider := func(m *metric) bool {
		l := m.loss(test)
		if l < loss {
			best, loss = m, l
		}
		return best == m
	}
	size := f.affordable(len(s.x))
	if size > 0 && c.devices.has(LowRank) {
		m := f.fit(s, f.scales, size)
		// Strong directions distort the diagonal that they were found with.
		for round := 0; m.rank() > 0 && consider(m) && size < c.dim && round < 2; round++ {
			m = f.fit(s, m.rescaled(s), size)
		}
	}
	// Among many more parameters than draws, the draws hide a direction that is only ten times too stiff.
	const scarce, probes = 3, 24
	if c.devices.has(LowRank) && c.dim > scarce*len(s.x) && w.seen >= fewestJudged {
		basis, axes := c.curvatureAxes(w.positions.mean, f.scales, probes)
		consider(f.measure(s, f.scales, basis, axes))
	}
	// An earlier metric may have had a larger budget.
	if f.previous != nil && f.previous.rank() > best.rank() {
		consider(f.previous)
	}
	f.previous = best
	if c.devices.has(Widening) {
		best = best.widened(s)
	}
	if c.devices.has(BalancedSteps) && w.seen >= fewestJudged {
		best.curvature = best.meanCurvature(s)
	}
	return best
}

// affordable returns how many directions can be searched with n draws.
func (f *fitter) affordable(n int) int {
	dim := f.chain.dim
	if 2*n >= 3*dim && f.fitCost(n, dim) <= f.budget {
		return dim
	}
	size := min(dim-1, n/2)
	for size > 0 && 2*f.fitCost(n, size) > f.budget {
		size = size * 3 / 4
	}
	return size
}

func (f *fitter) fitCost(n, size int) float64 {
	k := float64(size)
	return 10*kernelCost*float64(n*f.chain.width)*(k+2) + (60*k+2000)*k*k
}

// fit returns the metric with the given scales and up to size directions.
func (f *fitter) fit(s sample, scales []float64, size int) *metric {
	c := f.chain
	f.budget -= f.fitCost(len(s.x), size)
	train, test := s.split()
	var basis [][]float64
	if size < c.dim {
		basis = worstSubspace(train, scales, size, c.rng)
	} else {
		basis = identity(c.dim, c.width)
	}
	return f.measure(test, scales, basis, principalAxes(train.project(basis, scales)))
}

// measure returns the metric with the given scales, and those axes that test shows to be worth their cost.
func (f *fitter) measure(test sample, scales []float64, basis [][]float64, axes []axis) *metric {
	c := f.chain
	held, x, g := test.project(basis, scales), make([]float64, len(test.x)), make([]float64, len(test.x))
	for j, a := range axes {
		vec.Combine(x, nil, 0, held.x, a.weights)
		vec.Combine(g, nil, 0, held.g, a.weights)
		scale := fisherScale(vec.Dot(x, x), vec.Dot(g, g), 1)
		axes[j].variance = scale * scale
	}
	slices.SortStableFunc(axes, func(a, b axis) int {
		return cmp.Compare(b.variance+1/b.variance, a.variance+1/a.variance)
	})
	rank := f.bestRank(axes)
	directions, variances := matrix(rank, c.width), make([]float64, rank)
	for j, a := range axes[:rank] {
		vec.Combine(directions[j], nil, 0, basis, a.weights)
		variances[j] = a.variance
	}
	return newMetric(scales, directions, variances)
}

// axis is a direction, given by its weights on a basis.
type axis struct {
	weights  []float64
	variance float64
}

// bestRank returns how many of the axes, worst first, are worth correcting.
//
// The steps per effective draw of a normal with variances v go as
// (Σ (max v / v)²)^¼ (Langmore and others 2019, "A condition number for
// Hamiltonian Monte Carlo"), and each axis makes every step dearer. With [BalancedSteps]
// only 1/v - 1 counts in the sum, and each direction that was not examined adds about a tenth.
func (f *fitter) bestRank(axes []axis) int {
	dim, width := f.chain.dim, float64(f.chain.width)
	best, least := 0, math.Inf(1)
	widest, stiffness := 1.0, 1+float64(dim)/10
	for rank := len(axes); rank >= 0; rank-- {
		cost := f.stepCost
		switch {
		case rank == 0:
			cost *= 0.9 // a near tie goes to the simpler metric
		case denseIsCheaper(dim, rank):
			cost += 2*kernelCost*float64(dim)*width + stepOverhead/4
		default:
			cost += 4*kernelCost*float64(rank)*width + stepOverhead/2
		}
		work := cost * math.Sqrt(widest*math.Sqrt(stiffness))
		if work < least {
			best, least = rank, work
		}
		if rank > 0 {
			v := axes[rank-1].variance
			widest = max(widest, v)
			stiffness += (1/v - 1) * (1/v - 1)
		}
	}
	return best
}
