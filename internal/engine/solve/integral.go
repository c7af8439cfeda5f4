package solve

import (
	"cmp"
	"context"
	"errors"
	"math"
	"sync"

	"github.com/mixwell/mixwell/internal/base/turns"
	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/engine/vec"
)

// Lanes is the number of points at which a Quadrature may evaluate its function at once.
const Lanes = 16

// Quadrature integrates a function of one variable by the double-exponential
// rules of Takahasi and Mori (1974), which tolerate singularities at the limits.
type Quadrature struct {
	RelativeTolerance, AbsoluteTolerance float64
	Refinements                          int // halvings of the spacing

	// Quick is f, except that a derivative may not be finite where f's is.
	Quick Function
	// Many, if set, is Quick at Lanes points: it maps [x and xc of each, θ] to the outputs of each.
	Many Function

	ctx                 context.Context
	claim               *turns.Claim
	f                   Function
	in, out             []float64
	manyIn, manyOut     []float64
	weights             [Lanes]float64 // of the points in manyIn
	sums, sizes, before []float64      // of the terms, of their magnitudes, and at the last spacing
}

// NewQuadrature returns a rule for an f that maps [x, xc, θ] to outputs values:
// the integrand, then any of its derivatives. xc is the nearer limit less x,
// without cancellation, and NaN if a limit is infinite.
func NewQuadrature(ctx context.Context, f Function, parameters, outputs int) *Quadrature {
	v := carve(2+parameters, outputs, outputs, outputs, outputs, 2*Lanes+parameters, Lanes*outputs)
	return &Quadrature{Quick: f, ctx: ctx, claim: turns.Of(ctx), f: f, in: v[0], out: v[1], sums: v[2], sizes: v[3], before: v[4], manyIn: v[5], manyOut: v[6]}
}

// Integrate sets dst to the integrals of the outputs from a to b, where a ≤ b.
func (q *Quadrature) Integrate(dst []float64, a, b float64, parameters []float64) error {
	copy(q.in[2:], parameters)
	copy(q.manyIn[2*Lanes:], parameters)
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
	q.in[0], q.in[1] = x, 0
	if q.f(q.in, q.out) != nil {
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
		starts, spacing := [2]float64{h, -h}, 2*h
		if level == 0 {
			starts[0], spacing = 0, h
		}
		for side, t := range starts {
			if err := q.sweep(a, b, unbounded, t, spacing*float64(1-2*side)); err != nil {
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

// Past tail the nodes are within 1e-13 of a finite limit; past edge they underflow.
const tail, edge = 3, 6.1

// sweep adds the terms at t, t + spacing and so on outward, until they are negligible.
func (q *Quadrature) sweep(a, b float64, unbounded bool, t, spacing float64) error {
	if err := q.claim.Yield(q.ctx); err != nil {
		return err
	}
	evaluated := false
	for lane, negligible := 0, false; math.Abs(t) < edge && (!negligible || math.Abs(t) < tail); lane, t = (lane+1)%Lanes, t+spacing {
		if lane == 0 {
			q.place(a, b, unbounded, t, spacing)
			evaluated = q.Many != nil && q.Many(q.manyIn, q.manyOut) == nil
		}
		var err error
		out := q.manyOut[lane*len(q.out):][:len(q.out)]
		q.in[0], q.in[1] = q.manyIn[2*lane], q.manyIn[2*lane+1]
		if !evaluated { // the point that failed may be one that is never reached
			err = q.Quick(q.in, out)
		}
		added := err == nil && q.add(out, q.weights[lane])
		if !added && err == nil && math.Abs(t) < tail && special.IsFinite(out[0]) {
			err = q.f(q.in, out)
			added = err == nil && q.add(out, q.weights[lane])
		}
		if !added {
			if math.Abs(t) >= tail || math.IsInf(b-a, 0) && t >= 1.5 {
				return nil // overflow far out; if that part matters, the sums will not settle
			}
			return cmp.Or(err, errors.New("the integrand or its derivative is not finite inside the range"))
		}
		negligible = q.sizes[0] > 0 && math.Abs(out[0]*q.weights[lane]) <= 1e-18*q.sizes[0]
	}
	return nil
}

// add adds one term to the sums, and reports false if it is not finite.
func (q *Quadrature) add(out []float64, weight float64) bool {
	for _, v := range out {
		if !special.IsFinite(v * weight) {
			return out[0] == 0 // 0·∞ in the derivative of an integrand that has underflowed
		}
	}
	for i, v := range out {
		q.sums[i] += v * weight
		q.sizes[i] += math.Abs(v * weight)
	}
	return true
}

// place sets x and xc of each lane to its node, from t on, and its weight to dx/dt.
func (q *Quadrature) place(a, b float64, unbounded bool, t, spacing float64) {
	table := commonNodes()
	for lane := range Lanes {
		var n node
		i := math.Abs(t) * commonSpacing
		if i == math.Floor(i) {
			n = table[int(i)]
		} else {
			n = nodeAt(math.Abs(t))
		}
		var x, weight float64
		xc := math.NaN()
		if math.IsInf(b-a, 0) {
			distance := n.far
			if t < 0 {
				distance = n.near
			}
			x, weight = a+distance, n.speed*distance
			if math.IsInf(a, 0) {
				x = b - distance
			}
		} else {
			distance := (b - a) * n.share
			x, weight = b-distance, 2*n.speed*distance*(1-n.share)
			if t < 0 {
				x, distance = a+distance, -distance
			}
			if !unbounded {
				xc = distance
			}
		}
		q.manyIn[2*lane], q.manyIn[2*lane+1], q.weights[lane] = x, xc, weight
		if math.Abs(t+spacing) < edge { // spare lanes repeat the last node
			t += spacing
		}
	}
}

// node holds what the rules need of u = π/2·sinh(t), for t ≥ 0: du/dt, exp(u), exp(-u) and 1/(1 + exp(2u)).
type node struct{ speed, far, near, share float64 }

func nodeAt(t float64) node {
	far := special.Exp(math.Pi / 2 * math.Sinh(t))
	return node{math.Pi / 2 * math.Cosh(t), far, 1 / far, 1 / (1 + far*far)}
}

const commonSpacing = 128 // nodes in each unit of t

var commonNodes = sync.OnceValue(func() (nodes []node) {
	for i := 0.0; i < edge*commonSpacing; i++ {
		nodes = append(nodes, nodeAt(i/commonSpacing))
	}
	return nodes
})
