package formula

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// Limits on the size of a basis.
const (
	maxDegree = 25
	maxKnots  = 200
)

// expandRows builds a matrix of the given width from a function of each value. Missing stays missing.
func expandRows(x []float64, width int, row func(x float64) []float64) [][]float64 {
	columns := make([][]float64, width)
	for j := range columns {
		columns[j] = slices.Clone(x)
	}
	for i, v := range x {
		if !math.IsNaN(v) {
			for j, entry := range row(v) {
				columns[j][i] = entry
			}
		}
	}
	return columns
}

func (ev *evaluator) poly(call *expr, args arguments) value {
	degree := ev.count(args["degree"], 1, maxDegree)
	x := ev.perRow(args["x"])
	if ev.flag(args["raw"], false) {
		powers := make([][]float64, degree)
		for k := range powers {
			powers[k] = mapNumbers(x, func(v float64) float64 { return math.Pow(v, float64(k+1)) })
		}
		return matrix(powers)
	}
	basis := learn(ev, call.String(), func() polynomials {
		points := ev.finite(args["x"])
		if distinct := len(slices.Compact(slices.Sorted(slices.Values(points)))); degree >= distinct {
			refuse(call, "the degree must be less than the number of distinct values of %s, which is %d", args["x"], distinct)
		}
		return orthogonalPolynomials(points, degree)
	})
	return matrix(basis.at(x))
}

func (ev *evaluator) finite(e *expr) []float64 {
	x := ev.present(e)
	if math.IsInf(floats.Min(x), 0) || math.IsInf(floats.Max(x), 0) {
		refuse(e, "%s has infinite values", e)
	}
	return x
}

// polynomials are orthonormal over a set of points. They follow the three-term
// recurrence norm[k+1]·p[k+1] = (x - center - shift[k])·p[k] - norm[k]·p[k-1].
type polynomials struct {
	center      float64
	shift, norm []float64
}

func orthogonalPolynomials(x []float64, degree int) polynomials {
	p := polynomials{center: stat.Mean(x, nil), norm: []float64{math.Sqrt(float64(len(x)))}}
	previous, current := make([]float64, len(x)), slices.Repeat([]float64{1 / p.norm[0]}, len(x))
	for k := range degree {
		shift := 0.0
		for i, v := range x {
			shift += (v - p.center) * current[i] * current[i]
		}
		p.shift = append(p.shift, shift)
		next := p.step(k, x, previous, current)
		p.norm = append(p.norm, floats.Norm(next, 2))
		floats.Scale(1/p.norm[k+1], next)
		previous, current = current, next
	}
	return p
}

func (p polynomials) step(k int, x, previous, current []float64) []float64 {
	next := make([]float64, len(x))
	for i, v := range x {
		next[i] = (v-p.center-p.shift[k])*current[i] - p.norm[k]*previous[i]
	}
	return next
}

// at returns a column for each degree from 1.
func (p polynomials) at(x []float64) [][]float64 {
	columns := [][]float64{make([]float64, len(x)), slices.Repeat([]float64{1 / p.norm[0]}, len(x))}
	for k := range p.shift {
		next := p.step(k, x, columns[k], columns[k+1])
		floats.Scale(1/p.norm[k+1], next)
		columns = append(columns, next)
	}
	return columns[2:]
}

// spline is a B-spline basis. Its boundary knots are repeated order times.
type spline struct {
	knots []float64
	order int
}

// at returns the given derivative of every basis function, by de Boor's
// recurrence. Beyond the boundary the outermost polynomial pieces continue.
func (s spline) at(x float64, derivative int) []float64 {
	t, size := s.knots, len(s.knots)-s.order
	piece := sort.Search(len(t), func(i int) bool { return t[i] > x }) - 1
	piece = min(max(piece, s.order-1), size-1)
	b := make([]float64, size+1)
	b[piece] = 1
	for degree := 1; degree < s.order; degree++ {
		for i := piece - degree; i <= piece; i++ {
			rising, falling := x-t[i], t[i+degree+1]-x
			if degree >= s.order-derivative {
				rising, falling = float64(degree), -float64(degree)
			}
			b[i] = ratio(rising*b[i], t[i+degree]-t[i]) + ratio(falling*b[i+1], t[i+degree+1]-t[i+1])
		}
	}
	return b[:size]
}

// ratio is 0 over an interval between repeated knots.
func ratio(x, width float64) float64 {
	if width == 0 {
		return 0
	}
	return x / width
}

// placeKnots reads the arguments that ns and bs share. fixed is the number of
// columns that the basis has without inner knots.
func (ev *evaluator) placeKnots(call *expr, args arguments, order, fixed int) spline {
	return learn(ev, call.String(), func() spline {
		x := ev.finite(args["x"])
		boundary := []float64{floats.Min(x), floats.Max(x)}
		if given := args["Boundary.knots"]; given != nil {
			boundary = slices.Sorted(slices.Values(ev.list(given)))
		}
		if len(boundary) != 2 || boundary[0] == boundary[1] {
			refuse(call, "a spline needs two different boundary knots, and so a column that varies")
		}
		low, high := boundary[0], boundary[1]
		var inner []float64
		if args["knots"] != nil {
			inner = slices.Sorted(slices.Values(ev.list(args["knots"])))
		} else if count := ev.count(args["df"], fixed, maxKnots) - fixed; count > 0 {
			x = slices.DeleteFunc(x, func(v float64) bool { return v < low || v > high })
			if len(x) == 0 {
				refuse(call, "no value of %s lies between the boundary knots", args["x"])
			}
			inner = quantiles(x, floats.Span(make([]float64, count+2), 0, 1)[1:count+1])
			moveInside(inner, low, high)
		}
		if len(inner) > maxKnots || len(inner) > 0 && (inner[0] <= low || inner[len(inner)-1] >= high) {
			refuse(call, "a spline takes up to %d knots, strictly between %g and %g; give other knots or a smaller df", maxKnots, low, high)
		}
		return spline{slices.Concat(slices.Repeat([]float64{low}, order), inner, slices.Repeat([]float64{high}, order)), order}
	})
}

// moveInside shifts sorted knots that fall on the boundary an eighth of the way to the next knot, as R does.
func moveInside(knots []float64, low, high float64) {
	if first := slices.IndexFunc(knots, func(k float64) bool { return k > low }); first > 0 {
		for i := range first {
			knots[i] += (knots[first] - low) / 8
		}
	}
	if first := slices.Index(knots, high); first > 0 {
		for i := first; i < len(knots); i++ {
			knots[i] -= (high - knots[first-1]) / 8
		}
	}
}

// skipped is the number of leading basis functions that a spline leaves to the model's intercept.
func (ev *evaluator) skipped(args arguments) int {
	return int(truth(!ev.flag(args["intercept"], false)))
}

func (ev *evaluator) basisSpline(call *expr, args arguments) value {
	order, skip := ev.count(args["degree"], 3, maxDegree)+1, ev.skipped(args)
	s := ev.placeKnots(call, args, order, order-skip)
	return matrix(expandRows(ev.perRow(args["x"]), len(s.knots)-order-skip, func(x float64) []float64 { return s.at(x, 0)[skip:] }))
}

// naturalSpline rotates a cubic basis so that two of its functions carry all
// the curvature at the boundary, and drops those two.
func (ev *evaluator) naturalSpline(call *expr, args arguments) value {
	skip := ev.skipped(args)
	s := ev.placeKnots(call, args, 4, 2-skip)
	low, high := s.knots[0], s.knots[len(s.knots)-1]
	first := reflector(s.at(low, 2)[skip:])
	second := reflector(reflect(first, s.at(high, 2)[skip:])[1:])
	return matrix(expandRows(ev.perRow(args["x"]), len(first)-2, func(x float64) []float64 {
		edge := min(max(x, low), high)
		b := s.at(edge, 0)
		if x != edge {
			floats.AddScaled(b, x-edge, s.at(edge, 1))
		}
		return reflect(second, reflect(first, b[skip:])[1:])[1:]
	}))
}

// reflector turns x into the unit vector whose Householder reflection maps x onto the first axis.
func reflector(x []float64) []float64 {
	if norm := floats.Norm(x, 2); x[0] < 0 {
		x[0] -= norm
	} else {
		x[0] += norm
	}
	floats.Scale(1/floats.Norm(x, 2), x)
	return x
}

func reflect(unit, x []float64) []float64 {
	floats.AddScaled(x, -2*floats.Dot(unit, x), unit)
	return x
}

// BSplines returns a derivative, perhaps the 0th, of each B-spline at x. The boundary knots are repeated order times.
func BSplines(knots []float64, order int, x float64, derivative int) []float64 {
	return spline{knots, order}.at(x, derivative)
}
