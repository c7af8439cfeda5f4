package survey

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/infer/climb"
)

const (
	// mostExamined bounds the coordinates that move; the others stay as they were drawn.
	mostExamined = 60
	// A coordinate is examined from the lower inflation, and named from the higher.
	examinedInflation, namedInflation = 1.25, 2
	// A set of more than mostScalars is a group of effects, which a prior of fixed scale
	// pools on purpose. It counts only from groupInflation.
	mostScalars, groupInflation = 6, 10
	// The prior decides a direction in which the likelihood has under weakShare of the precision.
	weakShare = 0.1
	// A direction is flat if that share is under roundingShare, or under flatRatio of the
	// steepest curvature. An intercept and a slope on two calendar years are at 1.5e-8 of it.
	roundingShare, flatRatio = 1e-6, 3e-9
	// places is at how many draws the likelihood is examined.
	places = 8
)

var errOutside = errors.New("the likelihood has no value here")

// Inflations returns, for each coordinate, its sd over the sd that f would allow it if
// all the others were known. That is its sd times the root mean square of the gradient.
func Inflations(f climb.Function, points [][]float64) ([]float64, error) {
	const gradients = 32
	_, sd := spreads(points)
	chosen, grad, squares := evenly(points, gradients), make([]float64, len(sd)), make([]float64, len(sd))
	for _, x := range chosen {
		lp, err := f(x, grad)
		if err != nil {
			return nil, err
		}
		if !math.IsInf(lp, -1) {
			vec.MulAdd(squares, grad, grad, squares)
		}
	}
	for i := range sd {
		sd[i] *= math.Sqrt(squares[i] / float64(len(chosen)))
	}
	return sd, nil
}

// MayBeFlat reports whether enough coordinates are inflated for some to trade off.
func MayBeFlat(inflations []float64) bool {
	return floats.Count(func(x float64) bool { return x >= namedInflation }, inflations) > 1
}

// Ridges finds coordinates that can change together and leave a likelihood as it is.
type Ridges struct {
	Likelihood climb.Function
	// Points are draws of the posterior, and Free the coordinates to examine.
	Points [][]float64
	Free   []int
	// Twins holds, for each measurement that the data have twice up to rounding, the slope of one
	// copy on the other. With any, a direction counts as flat as soon as the prior decides it.
	Twins []float64
}

// ridges is Ridges under way. Its ellipsoid is the posterior's, in the moving coordinates.
type ridges struct {
	Ridges
	ellipsoid
	moving      []int
	sd          []float64
	steepest    float64
	point, grad []float64
}

// Find returns the sets of coordinates that trade off, each apart from the others.
//
// From each of a few draws it climbs to the crest of the likelihood. If that depends on
// some parameters only through fewer functions of them, however curved, its Hessian is
// singular there, and the null space tells which they are.
func (s Ridges) Find() ([][]int, error) {
	inflations, err := Inflations(s.Likelihood, s.Points)
	if err != nil {
		return nil, err
	}
	r := s.prepare(inflations)
	if r == nil {
		return nil, nil
	}
	links, hits := mat.NewDense(len(r.moving), len(r.moving), nil), 0
	for tried, x := range evenly(s.Points, places) {
		if tried == 3 && hits == 0 {
			break
		}
		projector, err := r.flatAt(x)
		if err != nil && !errors.Is(err, errOutside) && !errors.Is(err, climb.ErrStart) {
			return nil, err
		}
		if projector != nil {
			hits++
			links.Apply(func(i, j int, sum float64) float64 { return sum + math.Abs(projector.At(i, j)) }, links)
		}
	}
	if 2*hits < places {
		return r.twinCoefficients(), nil
	}
	links.Scale(1/float64(hits), links)
	return r.sets(links, inflations), nil
}

// twinCoefficients finds pairs that only the rounding of twin columns tells apart. If x₂ ≈ s·x₁,
// the data fix b₁ + s·b₂, so that in the posterior b₁ has the slope −s on b₂.
func (r *ridges) twinCoefficients() (sets [][]int) {
	const alike, tolerance = 0.99, 0.05
	var covariance mat.SymDense
	upper := new(mat.TriDense)
	upper.SetRawTriangular(r.axes)
	covariance.SymOuterK(1, upper.T())
	for i, a := range r.moving {
		for j, b := range r.moving[:i] {
			correlation := covariance.At(i, j) / (r.sd[a] * r.sd[b])
			slope := -math.Copysign(r.sd[a]/r.sd[b], correlation)
			matches := func(s float64) bool { return math.Abs(slope/s-1) < tolerance || math.Abs(slope*s-1) < tolerance }
			if math.Abs(correlation) > alike && slices.ContainsFunc(r.Twins, matches) {
				sets = append(sets, []int{b, a})
			}
		}
	}
	return sets
}

// prepare chooses the most inflated coordinates. It returns nil if there is nothing to examine.
func (s Ridges) prepare(inflations []float64) *ridges {
	moving := slices.DeleteFunc(slices.Clone(s.Free), func(i int) bool { return !(inflations[i] >= examinedInflation) })
	slices.SortStableFunc(moving, func(i, j int) int { return cmp.Compare(inflations[j], inflations[i]) })
	moving = moving[:min(len(moving), mostExamined, len(s.Points)/drawsPerCoordinate)]
	if len(moving) < 2 || inflations[moving[1]] < namedInflation {
		return nil
	}
	slices.Sort(moving)
	shape, ok := shapeOf(s.Points, moving)
	if !ok {
		return nil
	}
	r := &ridges{Ridges: s, ellipsoid: shape, moving: moving, grad: make([]float64, len(inflations))}
	_, r.sd = spreads(s.Points)
	for _, i := range moving {
		r.steepest += inflations[i] * inflations[i]
	}
	return r
}

// evaluate is the likelihood in standard coordinates.
func (r *ridges) evaluate(u, grad []float64) (float64, error) {
	for i, x := range r.at(u) {
		r.point[r.moving[i]] = x
	}
	lp, err := r.Likelihood(r.point, r.grad)
	for i, at := range r.moving {
		grad[i] = r.grad[at]
	}
	blas64.Trmv(blas.NoTrans, r.axes, vector(grad))
	return lp, err
}

func (r *ridges) gradient(u, grad []float64) error {
	lp, err := r.evaluate(u, grad)
	if err == nil && math.IsInf(lp, -1) {
		return errOutside
	}
	return err
}

// flatAt returns the projector on the flat directions near a draw, or nil if there are none.
func (r *ridges) flatAt(x []float64) (*mat.Dense, error) {
	u, err := r.maximize(x)
	if err != nil {
		return nil, err
	}
	// Off the crest a curved ridge has some curvature along it too. Newton's steps remove
	// that: first across the steep directions, and then across the gentle ones as well.
	var c curvature
	for _, least := range []float64{weakShare, weakShare / 100, math.Inf(1)} {
		c, err = r.curvature(u)
		if err != nil || c.directions(weakShare) == nil {
			return nil, err
		}
		if err := r.settle(u, c, least); err != nil {
			return nil, err
		}
	}
	limit := min(max(roundingShare, flatRatio*r.steepest), weakShare)
	if len(r.Twins) > 0 {
		limit = weakShare
	}
	return r.projector(c.directions(limit)), nil
}

// maximize climbs the likelihood under a weak ridge penalty, so as not to slide along a ridge or off to a limit.
func (r *ridges) maximize(x []float64) ([]float64, error) {
	const penalty, longest = 0.05, 60
	r.point = slices.Clone(x)
	moving := make([]float64, len(r.moving))
	for i, at := range r.moving {
		moving[i] = x[at]
	}
	start, offset := r.standard(moving), make([]float64, len(moving))
	climber, err := climb.New(func(u, grad []float64) (float64, error) {
		lp, err := r.evaluate(u, grad)
		vec.Sub(offset, u, start)
		floats.AddScaled(grad, -penalty, offset)
		return lp - penalty/2*vec.Dot(offset, offset), err
	}, start)
	if err == nil {
		err = climber.Climb(longest, 1e-7, nil)
	}
	return climber.X, err
}

// curvature is minus the Hessian in standard coordinates. So each eigenvalue is the
// likelihood's share of the posterior's precision along its vector.
type curvature struct {
	shares  []float64
	vectors mat.Dense
}

// directions returns the eigenvectors whose share is under the limit.
func (c *curvature) directions(limit float64) (vectors [][]float64) {
	for i, share := range c.shares {
		if math.Abs(share) < limit {
			vectors = append(vectors, mat.Col(nil, i, &c.vectors))
		}
	}
	return vectors
}

func (r *ridges) curvature(u []float64) (c curvature, err error) {
	const step = 1e-5 // its square, the error of a central difference, is under flatRatio
	k := len(u)
	hessian, grad := mat.NewSymDense(k, nil), make([]float64, k)
	for i := range k {
		for _, sign := range []float64{-1, 1} {
			beside := slices.Clone(u)
			beside[i] += sign * step
			if err := r.gradient(beside, grad); err != nil {
				return c, err
			}
			grad[i] *= 2 // an entry off the diagonal is met from its row and from its column
			for j, g := range grad {
				hessian.SetSym(i, j, hessian.At(i, j)-sign*g/(4*step))
			}
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(hessian, true) {
		return c, errOutside
	}
	c.shares = eigen.Values(nil)
	eigen.VectorsTo(&c.vectors)
	return c, nil
}

// settle moves u by Newton's steps in the directions whose share is above least.
func (r *ridges) settle(u []float64, c curvature, least float64) error {
	const steps = 5
	grad, direction := make([]float64, len(u)), make([]float64, len(u))
	for step := 0; step < steps && slices.Max(c.shares) > least; step++ {
		if err := r.gradient(u, grad); err != nil {
			return err
		}
		for i, share := range c.shares {
			if share > least {
				mat.Col(direction, i, &c.vectors)
				floats.AddScaled(u, vec.Dot(direction, grad)/share, direction)
			}
		}
	}
	return nil
}

// projector projects on the span of some directions, with each coordinate in units of
// its sd. Sets of coordinates that have nothing to do with each other make blocks of it.
func (r *ridges) projector(directions [][]float64) *mat.Dense {
	if directions == nil {
		return nil
	}
	span := mat.NewDense(len(r.moving), len(directions), nil)
	for j, direction := range directions {
		blas64.Trmv(blas.Trans, r.axes, vector(direction))
		for i, at := range r.moving {
			span.Set(i, j, direction[i]/r.sd[at])
		}
	}
	var svd mat.SVD
	if !svd.Factorize(span, mat.SVDThinU) {
		return nil
	}
	var basis, projector mat.Dense
	svd.UTo(&basis)
	projector.Mul(&basis, basis.T())
	return &projector
}

// sets returns the connected blocks of the mean absolute projector.
func (r *ridges) sets(links *mat.Dense, inflations []float64) (sets [][]int) {
	const involved, linked = 0.005, 0.01
	var left []int
	for i, at := range r.moving {
		if links.At(i, i) > involved && inflations[at] >= namedInflation {
			left = append(left, i)
		}
	}
	for len(left) > 0 {
		block := []int{left[0]}
		left = left[1:]
		for next := 0; next < len(block); next++ {
			left = slices.DeleteFunc(left, func(j int) bool {
				joins := links.At(block[next], j) > linked
				if joins {
					block = append(block, j)
				}
				return joins
			})
		}
		set, inflated := make([]int, len(block)), 0
		for i, member := range block {
			set[i] = r.moving[member]
			if inflations[set[i]] >= groupInflation {
				inflated++
			}
		}
		if len(set) > 1 && (len(set) <= mostScalars || inflated > 1) {
			slices.Sort(set)
			sets = append(sets, set)
		}
	}
	return sets
}
