package checks

import (
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/stan/flow"
	"github.com/mixwell/mixwell/internal/stats/diag"
	"github.com/mixwell/mixwell/internal/stats/loo"
)

const (
	// Sensitive is the sensitivity from which a variable is said to respond, as in
	// Kallioinen, Paananen, Bürkner and Vehtari (2024), "Detecting and diagnosing
	// prior and likelihood sensitivity with power-scaling".
	Sensitive = 0.05
	// perturbedPower is the power at which the slope is measured.
	perturbedPower = 1.01
)

// LogFactor returns the function that sums, up to a constant, the terms of the log
// density that pass the test.
func LogFactor(ctx context.Context, m *Model, keep func(flow.Term) bool) (func(x []float64) (float64, error), error) {
	factor, err := m.keeping(ctx, keep)
	if err != nil {
		return nil, err
	}
	density, gradient := factor.NewDensity(ctx, false), make([]float64, m.Dim())
	return func(x []float64) (float64, error) { return density.Gradient(x, gradient) }, nil
}

// Scaled is the posterior with the prior or the likelihood raised to a power.
type Scaled struct {
	Power   float64
	Weights []float64
	K       float64 // the Pareto k of the weights
}

// PowerScale reweights draws by factor^(power-1), given the log of one factor of their density.
func PowerScale(logFactor []float64, power float64) Scaled {
	weights, k := new(loo.Smoother).Smooth(floats.ScaleTo(make([]float64, len(logFactor)), power-1, logFactor), 1)
	return Scaled{power, weights, k}
}

// Perturbation is the two slight power-scalings from which sensitivity is measured.
type Perturbation [2]Scaled

// Perturb scales a factor slightly down and up.
func Perturb(logFactor []float64) Perturbation {
	return Perturbation{PowerScale(logFactor, 1/perturbedPower), PowerScale(logFactor, perturbedPower)}
}

// Sensitivity returns how fast the distribution of a variable moves with the
// power, per doubling. It is NaN for a constant or non-finite variable.
func (p Perturbation) Sensitivity(w *diag.Workspace, chains [][]float64) float64 {
	sorted, order := w.Order(chains...)
	if len(sorted) < 2 {
		return math.NaN()
	}
	size := len(sorted) - 1
	room := rooms.Get().(*[]float64)
	defer rooms.Put(room)
	*room = slices.Grow((*room)[:0], 6*size+1)[:6*size+1]
	gaps, weights, scratch := (*room)[:size], (*room)[size:][:size+1], (*room)[2*size+1:]
	floats.SubTo(gaps, sorted[1:], sorted[:size])
	for i := range size {
		scratch[i] = float64(i+1) / float64(size+1)
	}
	total := 0.0
	for _, scaled := range p {
		for i, at := range order {
			weights[i] = scaled.Weights[at]
		}
		rising := distance(gaps, weights, scratch)
		slices.Reverse(gaps)
		slices.Reverse(weights)
		total += max(rising, distance(gaps, weights, scratch))
		slices.Reverse(gaps)
	}
	return total / (2 * math.Log2(perturbedPower))
}

var rooms = sync.Pool{New: func() any { return new([]float64) }}

// distance is the cumulative Jensen-Shannon distance of Nguyen and Vreeken (2015)
// between draws, which lie the given gaps apart, with equal weights and with these.
// For their distribution functions P and Q, with mean M, it is √(∫(P·log₂(P/M) + Q·log₂(Q/M)) / ∫2M).
// scratch is four times as long as gaps, and begins with the former's distribution function.
func distance(gaps, weights, scratch []float64) float64 {
	n := len(gaps)
	p, q, mixture, term := scratch[:n], floats.CumSum(scratch[n:2*n], weights[:n]), scratch[2*n:3*n], scratch[3*n:]
	vec.Add(mixture, p, q)
	vec.Affine(mixture, mixture, 0.5, 0)
	divergence := 0.0
	for _, cdf := range [][]float64{p, q} {
		vec.Div(term, cdf, mixture)
		vec.Log(term, term)
		vec.Mul(term, term, cdf)
		divergence += vec.Dot(gaps, term) / math.Ln2
	}
	return math.Sqrt(max(divergence, 0) / (2 * vec.Dot(gaps, mixture)))
}

// ReadSensitivity says what a variable's two sensitivities mean, or "" if the
// prior has no hold on it.
func ReadSensitivity(prior, likelihood float64) string {
	switch {
	case !(prior >= Sensitive):
		return ""
	case likelihood >= Sensitive:
		return "prior and data may conflict"
	}
	return "the prior dominates; the data say little"
}
