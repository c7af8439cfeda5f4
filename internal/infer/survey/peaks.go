package survey

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/mathext"

	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/infer/climb"
)

const (
	// WidestSearched is the most coordinates among which peaks are sought. Beyond
	// it a climb costs too much, and seldom ends on a peak.
	WidestSearched = 100
	// realShare of the posterior is about what moves the end of a 95% interval.
	realShare = 0.02
	// From fewestStarts on, the search ends with its budget of gradients.
	fewestStarts, mostStarts = 6, 120
	longestClimb             = 150 // iterations
	// importanceDraws is the size of the importance sample that gives a peak's mass.
	importanceDraws = 100
)

// Search looks for peaks of a density that its draws do not visit.
type Search struct {
	Density climb.Function
	// Points are draws from all chains, and LogDensities the density at each.
	Points       [][]float64
	LogDensities []float64
	// Gradients is about how many evaluations the search may take.
	Gradients int
	// Near keeps the starts where a chain might start, for a density that can take
	// very long further out.
	Near bool
	Rand *rand.Rand
}

// Missed is the heaviest of Count peaks that hold Share of the posterior between them.
type Missed struct {
	At    []float64
	Count int
	Share float64
}

// peak is a local maximum with its extent and the log of its mass.
type peak struct {
	ellipsoid
	logMass float64
}

// inCore reports whether x lies where a normal has a half to two thirds of its mass.
func (e ellipsoid) inCore(x []float64) bool { return e.distance(x) <= float64(len(x)) }

// isRounding reports whether the ellipsoid is narrower than numbers can tell. A climb
// down a funnel's neck ends there, when the effects round to their location.
func (e ellipsoid) isRounding() bool {
	const resolution = 1e-14
	for i, x := range e.centre {
		if math.Abs(e.axes.Data[i*e.axes.Stride+i]) < resolution*math.Abs(x) {
			return true
		}
	}
	return false
}

var errKnown = errors.New("the climb has reached known ground")

// search is a Search under way.
type search struct {
	Search
	home    ellipsoid // of the draws
	sd      []float64
	lowest  float64 // of their log densities
	weighed []peak
	scratch []float64
}

// Run climbs from scattered starts. It returns nil unless the peaks that it finds away
// from the draws hold a real share of the posterior. If an error ends it early, it
// returns that with what was found until then.
func (s Search) Run() (*Missed, error) {
	dim := len(s.Points[0])
	if dim > WidestSearched || len(s.Points) < max(drawsPerCoordinate*dim, 50) {
		return nil, nil
	}
	all := make([]int, dim)
	for i := range all {
		all[i] = i
	}
	home, ok := shapeOf(s.Points, all)
	if !ok {
		return nil, nil
	}
	r := &search{Search: s, home: home, lowest: slices.Min(s.LogDensities), scratch: make([]float64, dim)}
	_, r.sd = spreads(s.Points)
	var missed []peak
	var err error
	for try := 0; err == nil && try < mostStarts && (try < fewestStarts || r.Gradients > 0); try++ {
		var found *peak
		found, err = r.explore(r.start(try))
		if found != nil {
			missed = append(missed, *found)
		}
	}
	return r.conclude(missed), err
}

// start takes turns among the places where another peak may be: near the origin, as
// the chains began; some way from a draw, in all coordinates or in one; and at a
// draw's mirror image.
func (s *search) start(try int) []float64 {
	between := func(low, high float64) float64 { return low * math.Pow(high/low, s.Rand.Float64()) }
	x := slices.Clone(s.Points[s.Rand.IntN(len(s.Points))])
	one, distance := s.Rand.IntN(len(x)), between(8, 500)
	kind := try % 6
	switch {
	case kind == 0 || s.Near:
		s.scatter(x, 2)
	case kind == 1 || kind == 4:
		s.scatter(x, between(3, 30))
	case kind == 2:
		for i := range x {
			x[i] += distance * s.sd[i] * s.Rand.NormFloat64()
		}
	case kind == 3 || try%12 == 11:
		x[one] += math.Copysign(distance*s.sd[one], s.Rand.NormFloat64())
	default:
		for i := range x {
			if try == 5 || i == one {
				x[i] = -x[i]
			}
		}
	}
	return x
}

func (s *search) scatter(x []float64, radius float64) {
	for i := range x {
		x[i] = radius * (2*s.Rand.Float64() - 1)
	}
}

func (s *search) evaluate(x, grad []float64) (float64, error) {
	s.Gradients--
	return s.Density(x, grad)
}

// explore returns the peak above x if it is new, and no chain visits it.
func (s *search) explore(x []float64) (*peak, error) {
	climber, err := climb.New(s.evaluate, x)
	if err == nil {
		climber.Cautious = true
		vec.Mul(climber.Variances, s.sd, s.sd)
		err = climber.Climb(longestClimb, 1e-4, func(climb.Secant) error { return s.checkNew(climber.Point) })
	}
	if err == nil {
		err = s.checkNew(climber.Point)
	}
	if errors.Is(err, errKnown) || errors.Is(err, climb.ErrStart) {
		return nil, nil
	}
	if err != nil || climber.Iterations >= longestClimb {
		return nil, err
	}
	apart, err := s.beyondValley(climber.Point)
	if !apart {
		return nil, err
	}
	p, err := s.weigh(climber)
	if err != nil {
		return nil, err
	}
	s.weighed = append(s.weighed, p)
	if p.isRounding() || slices.ContainsFunc(s.Points, p.inCore) {
		return nil, nil
	}
	return &p, nil
}

func (s *search) checkNew(p climb.Point) error {
	if p.LP >= s.lowest && s.home.inCore(p.X) || slices.ContainsFunc(s.weighed, func(known peak) bool { return known.inCore(p.X) }) {
		return errKnown
	}
	return nil
}

// weigh estimates a peak's mass by importance sampling of its core. A poor fit of the
// proposal makes the estimate too low far more often than too high.
func (s *search) weigh(top *climb.Climber) (p peak, err error) {
	p.ellipsoid, err = s.extent(top)
	if err != nil {
		return p, err
	}
	dim, entropy := float64(len(top.X)), p.entropy()
	u, logWeights := make([]float64, len(top.X)), make([]float64, 0, importanceDraws)
	for len(logWeights) < importanceDraws {
		for i := range u {
			u[i] = s.Rand.NormFloat64()
		}
		radius := vec.Dot(u, u)
		if radius > dim {
			continue
		}
		lp, err := s.evaluate(p.at(u), s.scratch)
		if err != nil {
			return p, err
		}
		logWeights = append(logWeights, lp+entropy+(radius-dim)/2)
	}
	p.logMass = floats.LogSumExp(logWeights) - math.Log(importanceDraws)
	return p, nil
}

// extent takes a peak's axes from its curvature. Their lengths are measured, as the
// step that lowers the log density by a half, because a kink has no curvature to tell them.
func (s *search) extent(top *climb.Climber) (ellipsoid, error) {
	dim := len(top.X)
	curvature, err := top.Curvature()
	if err != nil {
		return ellipsoid{}, err
	}
	e, ok, covariance := ellipsoid{centre: top.X}, false, mat.NewSymDense(dim, nil)
	if curvature != nil && curvature.InverseTo(covariance) == nil {
		e.axes, ok = upperFactor(covariance)
	}
	if !ok {
		e.axes = s.home.axes
		e.axes.Data = slices.Clone(e.axes.Data)
	}
	for i := range dim {
		axis := e.axes.Data[i*e.axes.Stride:][i:dim]
		for range 20 {
			fall, err := s.fallAlong(top.Point, i, axis)
			if err != nil {
				return e, err
			}
			if fall > 0.35 && fall < 0.7 {
				break
			}
			floats.Scale(math.Sqrt(0.5/min(max(fall, 0.01), 25)), axis)
		}
	}
	return e, nil
}

// fallAlong returns the mean fall at a step to either side. The step leaves out the coordinates before first.
func (s *search) fallAlong(top climb.Point, first int, step []float64) (fall float64, err error) {
	for _, sign := range []float64{-1, 1} {
		x := slices.Clone(top.X)
		floats.AddScaled(x[first:], sign, step)
		lp, err := s.evaluate(x, s.scratch)
		if err != nil {
			return 0, err
		}
		fall += (top.LP - lp) / 2
	}
	return fall, nil
}

// beyondValley reports whether the density dips on the way from a peak to the nearest
// draw. It does not on the way out of a funnel's neck, which is no mode.
func (s *search) beyondValley(top climb.Point) (bool, error) {
	const steps, dip = 20, 1
	distances, x := make([]float64, len(s.Points)), make([]float64, len(top.X))
	for i, draw := range s.Points {
		vec.Sub(x, draw, top.X)
		vec.Div(x, x, s.sd)
		distances[i] = vec.Dot(x, x)
	}
	nearest := floats.MinIdx(distances)
	floor := min(top.LP, s.LogDensities[nearest]) - dip
	for step := 1.0; step < steps; step++ {
		floats.ScaleTo(x, step/steps, top.X)
		floats.AddScaled(x, 1-step/steps, s.Points[nearest])
		lp, err := s.evaluate(x, s.scratch)
		if err != nil || lp < floor {
			return err == nil, err
		}
	}
	return false, nil
}

// logMass is that of what the chains visit: their mean log density plus their entropy.
// No distribution has more entropy than the normal with its covariance, so a missed
// share errs on the low side.
func (s *search) logMass() float64 {
	n := float64(len(s.Points))
	logMass := vec.Sum(s.LogDensities)/n + s.home.entropy()
	for i := range s.sd { // the bias of a Wishart matrix's log determinant
		logMass -= (mathext.Digamma((n-1-float64(i))/2) - math.Log((n-1)/2)) / 2
	}
	return logMass
}

func (s *search) conclude(peaks []peak) *Missed {
	if peaks == nil {
		return nil
	}
	logMasses := []float64{s.logMass()}
	for _, p := range peaks {
		logMasses = append(logMasses, p.logMass)
	}
	total := floats.LogSumExp(logMasses)
	missed := &Missed{At: slices.MaxFunc(peaks, func(a, b peak) int { return cmp.Compare(a.logMass, b.logMass) }).centre}
	for _, p := range peaks {
		share := math.Exp(p.logMass - total)
		if share > realShare/10 {
			missed.Count++
			missed.Share += share
		}
	}
	if missed.Share < realShare {
		return nil
	}
	return missed
}
