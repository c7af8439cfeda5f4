package sampler

import (
	"math"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

// moments holds, for each whitened coordinate, the sums of products of a
// sample's positions x and gradients g.
type moments struct{ xx, gg, xg []float64 }

func (m *metric) moments(s sample) moments {
	v := matrix(5, len(m.scales))
	sums, x, g := moments{v[0], v[1], v[2]}, v[3], v[4]
	for i := range s.x {
		m.whiten(x, s.x[i])
		m.force(g, s.g[i])
		vec.MulAdd(sums.xx, x, x, sums.xx)
		vec.MulAdd(sums.gg, g, g, sums.gg)
		vec.MulAdd(sums.xg, x, g, sums.xg)
	}
	return sums
}

// loss grows with the Fisher divergence on s, after the best overall scaling,
// which the step size supplies.
func (m *metric) loss(s sample) float64 {
	sums := m.moments(s)
	return vec.Sum(sums.xx) * vec.Sum(sums.gg)
}

// rescaled returns scales corrected for what m leaves unwhitened.
func (m *metric) rescaled(s sample) []float64 {
	sums := m.moments(s)
	scales := make([]float64, len(m.scales))
	for i, scale := range m.scales {
		scales[i] = scale * fisherScale(sums.xx[i], sums.gg[i], 1)
	}
	return scales
}

// meanCurvature estimates the mean second derivative in z as Σg² / -Σxg, since E[x·g] = -1.
func (m *metric) meanCurvature(s sample) float64 {
	sums := m.moments(s)
	if m.widths != nil {
		vec.Mul(sums.gg, sums.gg, m.widths)
		vec.Mul(sums.gg, sums.gg, m.widths)
	}
	curvature := vec.Sum(sums.gg) / -vec.Sum(sums.xg)
	if curvature > 0 && !math.IsInf(curvature, 0) {
		return curvature
	}
	return 0
}

// widened returns m with every whitened coordinate brought to unit variance.
//
// The Fisher divergence gives too little room to a coordinate that is far from
// normal, such as a group scale, and that is usually the one that mixes worst.
// Since E[x·g] = -1, the variance is estimated as Σx² / -Σxg, which is exact for
// a normal coordinate however few the draws.
func (m *metric) widened(s sample) *metric {
	const fewest, leastCorrelation = 24, 0.1
	if len(s.x) < fewest {
		return m
	}
	sums, w := m.moments(s), *m
	widths := make([]float64, len(m.scales))
	for i, xx := range sums.xx {
		widths[i] = 1
		both := math.Sqrt(xx) * math.Sqrt(sums.gg[i])
		if both > 0 && !math.IsInf(both, 0) {
			widths[i] = math.Sqrt(xx / max(-sums.xg[i], leastCorrelation*both))
		}
	}
	if m.rank() == 0 {
		vec.Mul(widths, widths, m.scales)
		return &metric{scales: widths}
	}
	w.widths = widths
	return &w
}
