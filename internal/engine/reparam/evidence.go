package reparam

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/engine/vec"
)

// series sums vectors, their squares, and their products with each covariate. It
// takes the first vector from all, which keeps the digits of values that are far from 0.
type series struct {
	first, latest, sums, squares []float64
	products                     *mat.Dense // a row for each covariate, and one to spare
}

func newSeries(length, covariates int) *series {
	vectors := slices.Collect(slices.Chunk(make([]float64, 4*length), length))
	return &series{vectors[0], vectors[1], vectors[2], vectors[3], mat.NewDense(covariates+1, length, nil)}
}

// add takes in the vector that follows seen others. The covariates have had their first taken off.
func (s *series) add(v []float64, seen, weight float64, covariates []float64) {
	if seen == 0 {
		copy(s.first, v)
		clear(s.sums)
		clear(s.squares)
		s.products.Zero()
	}
	vec.Sub(s.latest, v, s.first)
	vec.AddScaled(s.sums, s.sums, weight, s.latest)
	for k, covariate := range covariates {
		row := s.products.RawRowView(k)
		vec.AddScaled(row, row, weight*covariate, s.latest)
	}
	for i, x := range s.latest {
		s.squares[i] += weight * x * x
	}
}

// evidence holds what a window shows of each element: its value v, the slope h of
// the data's log density in v, and log κ². Draws weigh more where κ is large, since it is
// there that the data hold an effect, and that a poor fit would trap the chain.
type evidence struct {
	seen, weight, squaredWeight   float64
	v, h, logVariance, covariates *series
}

func (e *evidence) add(probed *[probeColumns][]float64, covariates []float64) {
	e.logVariance.add(probed[probeLogVariance], e.seen, 1, nil)
	weight := math.Exp(vec.Sum(e.logVariance.latest) / float64(len(e.logVariance.latest)))
	if !graph.PositiveFinite.Contains(weight) {
		weight = 1
	}
	if e.seen == 0 {
		e.weight, e.squaredWeight = 0, 0
	}
	e.covariates.add(covariates, e.seen, weight, e.covariates.latest)
	e.v.add(probed[probeV], e.seen, weight, e.covariates.latest)
	e.h.add(probed[probeSlope], e.seen, weight, e.covariates.latest)
	e.seen, e.weight, e.squaredWeight = e.seen+1, e.weight+weight, e.squaredWeight+weight*weight
}

// centre turns the sums of s into its means, and its squares and products into those about the means.
func (s *series) centre(weight float64, covariateSums []float64) {
	vec.Affine(s.latest, s.sums, -1/weight, 0)
	vec.MulAdd(s.squares, s.latest, s.sums, s.squares)
	for k, sum := range covariateSums {
		row := s.products.RawRowView(k)
		vec.AddScaled(row, row, sum, s.latest)
	}
	vec.Sub(s.sums, s.first, s.latest)
}

// regress returns the slopes of s on the first few covariates, whose scatter is
// given, and takes what they explain from its squares.
func regress(s *series, scatter *mat.Cholesky) (slopes [][]float64) {
	var solved mat.Dense
	count := scatter.SymmetricDim()
	_ = scatter.SolveTo(&solved, s.products.Slice(0, count, 0, len(s.sums))) // only ever warns of the condition
	for k := range count {
		slopes = append(slopes, solved.RawRowView(k))
		vec.Mul(s.latest, slopes[k], s.products.RawRowView(k))
		vec.Sub(s.squares, s.squares, s.latest)
	}
	return slopes
}

// fit ends the window, and sets the d, d·e and slopes of c so that h = d·(e - v)
// fits best. It reports whether the chain has moved enough to tell.
//
// Once the covariates are regressed out of both, d is the ratio of the spreads of h and v.
// That is exact for a normal likelihood, wherever the draws lie. An e far beyond
// them would be a guess, so d is raised until e is near.
func (e *evidence) fit(c *Coordinates) bool {
	const drawsPerCovariate, farthest = 4, 5 // the latter in units of 1/√d
	sums := slices.Clone(e.covariates.sums)
	for _, s := range []*series{e.v, e.h, e.covariates} {
		s.centre(e.weight, sums)
	}
	e.logVariance.centre(e.seen, nil)
	var ofV, ofH [][]float64
	var scatter mat.Cholesky
	count := min(len(sums), int(e.weight*e.weight/e.squaredWeight)/drawsPerCovariate)
	if count > 0 && scatter.Factorize(mat.NewSymDense(count, mat.DenseCopyOf(e.covariates.products.Slice(0, count, 0, count)).RawMatrix().Data)) {
		ofV, ofH = regress(e.v, &scatter), regress(e.h, &scatter)
	}
	c.slopes, c.origin = ofH, slices.Clone(e.covariates.sums[:len(ofH)])
	for i, h := range e.h.sums {
		if e.v.squares[i] <= 0 {
			return false
		}
		d := max(math.Sqrt(max(e.h.squares[i], 0)/e.v.squares[i]), h*h/(farthest*farthest))
		if !special.IsFinite(d) { // κ is 0, so that the data do not see the element
			for _, slope := range c.slopes {
				slope[i] = 0
			}
			continue
		}
		c.precisions[i], c.typicalPulls[i] = d, h+d*e.v.sums[i]
		for k, slope := range c.slopes {
			slope[i] += d * ofV[k][i]
		}
	}
	return true
}

// coupling returns the data's typical share of an element's precision, and by how much the
// element as it is written narrows the distribution of log κ, in units of its marginal precision.
//
// Where the data have the share λ = q/(1 + q), with q = d·κ², the element truly holds
// the information 2λ² on log κ. Held fixed, v holds 2 and w holds q. A centred one is
// judged two standard deviations down, since a funnel there would bias the tail.
func (e *evidence) coupling(i int, precision float64, centred bool) (share, coupling float64) {
	variance := max(e.logVariance.squares[i], 0) / e.seen / 4 // of log κ
	typical := precision * math.Exp(e.logVariance.sums[i])
	q, held := typical, typical
	if centred {
		q, held = typical*math.Exp(-4*math.Sqrt(variance)), 2
	}
	share, coupling = typical/(1+typical), (held-2*q*q/((1+q)*(1+q)))*variance
	if !special.IsFinite(coupling) {
		return 0, 0
	}
	return share, coupling
}
