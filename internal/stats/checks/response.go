package checks

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/internal/stan/derive"
	"github.com/mixwell/mixwell/internal/stan/types"
)

// transformation is a function by which a response is commonly transformed.
type transformation struct {
	name      string
	of, slope func(float64) float64
}

var transformations = []transformation{
	{"a rescaling", func(y float64) float64 { return y }, func(float64) float64 { return 1 }},
	{"the log", math.Log, func(y float64) float64 { return 1 / y }},
	{"log(1 + y)", math.Log1p, func(y float64) float64 { return 1 / (1 + y) }},
	{"the square root", math.Sqrt, func(y float64) float64 { return 0.5 / math.Sqrt(y) }},
	{"the reciprocal", func(y float64) float64 { return 1 / y }, func(y float64) float64 { return -1 / (y * y) }},
	{"the logit", func(y float64) float64 { return math.Log(y / (1 - y)) }, func(y float64) float64 { return 1 / (y * (1 - y)) }},
}

// SameValues reports whether two responses agree, to the six digits that files keep.
// Far from 0 those digits may hide their whole spread, so the gaps must be small beside that too.
func SameValues(a, b []float64) bool {
	widest := stat.StdDev(a, nil) / 20
	return floats.EqualFunc(a, b, func(x, y float64) bool {
		gap := math.Abs(x - y)
		return x == y || gap <= 1e-5*math.Abs(x) && !(gap > widest)
	})
}

// Reordered reports whether two responses hold the same values in any order.
func Reordered(a, b []float64) bool {
	return SameValues(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

// LogJacobian recognises z as a common transformation of y, perhaps shifted and
// scaled. It names that, and returns what turns a log density of each z into one
// of its y. The result is nil if z is none of them.
func LogJacobian(y, z []float64) (name string, logJacobian []float64) {
	// Through two distinct values a line fits every function, which then says
	// nothing of the slope.
	candidates := transformations
	if len(slices.Compact(slices.Sorted(slices.Values(y)))) < 3 {
		candidates = candidates[:1]
	}
	g, tolerance := make([]float64, len(y)), 1e-4*stat.StdDev(z, nil)
	for _, t := range candidates {
		for i, v := range y {
			g[i] = t.of(v)
		}
		shift, scale := stat.LinearRegression(g, z, nil, false)
		misfit, correction := 0.0, make([]float64, len(y))
		for i, v := range y {
			misfit = max(misfit, math.Abs(shift+scale*g[i]-z[i]))
			correction[i] = math.Log(math.Abs(scale * t.slope(v)))
		}
		// On a narrow range the functions are all nearly straight; the closest wins.
		if misfit < tolerance && !math.IsInf(floats.Sum(correction), 0) {
			name, logJacobian, tolerance = t.name, correction, misfit
		}
	}
	return name, logJacobian
}

// Variates returns what the pointwise log-likelihood of that name is a density of,
// and whether that is discrete. The values are nil if it cannot be told.
func (m *Model) Variates(ctx context.Context, logLik string) (values []float64, discrete bool) {
	p := m.Program
	observed := p.Flow.Observed()
	if len(observed) == 1 {
		discrete = observed[0].Type.Kind == types.Int
		// Anything but a plain density, such as one with a Jacobian, is taken to be
		// for the observations as they are.
		value := m.Data[observed[0].Name]
		if len(value.Dims) == 1 {
			values = value.Reals
		}
	}
	file, probabilities := derive.Variates(p.File, p.Flow, logLik)
	if file == nil {
		return values, discrete
	}
	m, err := m.variant(ctx, file)
	if err != nil {
		return nil, false
	}
	row, err := m.Row(ctx, slices.Repeat([]float64{anywhere}, m.Dim()), Stream(0, 0))
	if err != nil {
		return nil, false
	}
	return m.elements(row, logLik), probabilities
}
