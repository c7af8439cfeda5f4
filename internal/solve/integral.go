package solve

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/mixwell/mixwell/internal/vec"
)

// Quadrature integrates a function of one variable by the double-exponential
// rules of Takahasi and Mori (1974), which tolerate singularities at the limits.
type Quadrature struct {
	RelativeTolerance, AbsoluteTolerance float64
	Refinements                          int // halvings of the spacing

	ctx                 context.Context
	f                   Function
	in, out             []float64
	sums, sizes, before []float64 // of the terms, of their magnitudes, and at the last spacing
}

// NewQuadrature returns a rule for an f that maps [x, xc, θ] to outputs values:
// the integrand, then any of its derivatives. xc is the nearer limit less x,
// without cancellation, and NaN if a limit is infinite.
func NewQuadrature(ctx context.Context, f Function, parameters, outputs int) *Quadrature {
	v := carve(2+parameters, outputs, outputs, outputs, outputs)
	return &Quadrature{ctx: ctx, f: f, in: v[0], out: v[1], sums: v[2], sizes: v[3], before: v[4]}
}

// Integrate sets dst to the integrals of the outputs from a to b, where a ≤ b.
func (q *Quadrature) Integrate(dst []float64, a, b float64, parameters []float64) error {
	copy(q.in[2:], parameters)
	clear(dst)
	// Like Stan, split at 0, where integrands often have a kink or a pole.
	middle := min(max(a, 0), b)
	for _, piece := range [2][2]float64{{a, middle}, {middle, b}} {
		if piece[0] < piece[1] {
			if err := q.refine(piece[0], piece[1], math.IsInf(b-a, 0)); err != nil {
				return err
			}
			vec.Add(dst, dst, q.before)
		}
	}
	return nil
}

// At returns the integrand at a limit x, with the θ of the last integral.
func (q *Quadrature) At(x float64) float64 {
	if q.in[0], q.in[1] = x, 0; q.f(q.in, q.out) != nil {
		return math.NaN()
	}
	return q.out[0]
}

// refine halves the spacing until the integrals, left in before, stop changing.
func (q *Quadrature) refine(a, b float64, unbounded bool) error {
	// Coarse grids can miss a narrow peak altogether, and agree on nothing.
	const fewest, fewestIfZero, most = 3, 8, 20
	clear(q.sums)
	clear(q.sizes)
	for level, h := 0, 1.0; level <= min(max(q.Refinements, fewest), most); level, h = level+1, h/2 {
		starts, stride := [2]float64{h, -h}, 2*h
		if level == 0 {
			starts[0], stride = 0, h
		}
		for side, t := range starts {
			if err := q.sweep(a, b, unbounded, t, stride*float64(1-2*side)); err != nil {
				return err
			}
		}
		settled := level >= fewest && (q.sizes[0] > 0 || level >= min(fewestIfZero, q.Refinements))
		for i, s := range q.sums {
			// A derivative that is only rounding noise is judged against the integral.
			allowed := max(q.RelativeTolerance*h*max(q.sizes[i], 1e-6*q.sizes[0]), q.AbsoluteTolerance)
			settled = settled && math.Abs(h*s-q.before[i]) <= allowed
			q.before[i] = h * s
		}
		if settled {
			return nil
		}
	}
	return errors.New("the integral did not reach its tolerance; loosen that, or split the range at kinks and peaks")
}

// sweep adds the terms at t, t + stride and so on outward, until they are negligible.
func (q *Quadrature) sweep(a, b float64, unbounded bool, t, stride float64) error {
	// Past tail the nodes are within 1e-13 of a finite limit; past edge they underflow.
	const tail, edge = 3, 6.1
	if err := q.ctx.Err(); err != nil {
		return err
	}
	for negligible := false; math.Abs(t) < edge && (!negligible || math.Abs(t) < tail); t += stride {
		weight := q.place(a, b, t)
		if unbounded {
			q.in[1] = math.NaN()
		}
		err := q.f(q.in, q.out)
		if err == nil && q.out[0] == 0 && !finite(q.out) {
			clear(q.out) // 0·∞ in the derivative of an integrand that has underflowed
		}
		if vec.Affine(q.out, q.out, weight, 0); err != nil || !finite(q.out) {
			if math.Abs(t) >= tail || math.IsInf(b-a, 0) && t >= 1.5 {
				return nil // overflow far out; if that part matters, the sums will not settle
			}
			return cmp.Or(err, errors.New("the integrand or its derivative is not finite inside the range"))
		}
		vec.Add(q.sums, q.sums, q.out)
		vec.Abs(q.out, q.out)
		vec.Add(q.sizes, q.sizes, q.out)
		negligible = q.sizes[0] > 0 && q.out[0] <= 1e-18*q.sizes[0]
	}
	return nil
}

// place sets x and xc to the node for t and returns dx/dt.
func (q *Quadrature) place(a, b, t float64) float64 {
	u, speed := math.Pi/2*math.Sinh(t), math.Pi/2*math.Cosh(t)
	if math.IsInf(b-a, 0) {
		distance := math.Exp(u)
		if q.in[0] = a + distance; math.IsInf(a, 0) {
			q.in[0] = b - distance
		}
		return speed * distance
	}
	share := 1 / (1 + math.Exp(2*math.Abs(u)))
	distance := (b - a) * share
	if q.in[0], q.in[1] = b-distance, distance; t < 0 {
		q.in[0], q.in[1] = a+distance, -distance
	}
	return 2 * speed * distance * (1 - share)
}
