package dist

import (
	"math"
	"testing"
)

// Averaged over a range of non-decision times that reaches past y, the density
// is the distribution function over that range, however sharp its early peak.
func TestWienerAveragesAnEarlyPeak(t *testing.T) {
	const y, width = 0.55, 0.4
	for _, c := range [][2]float64{{2, 0.5}, {0.6, 0.8}, {0.5, 0.95}} {
		p := []float64{c[0], 0.2, c[1], 1, 1, 0, width}
		got, want := evaluate(t, density(wiener), y, p), evaluate(t, tail(wiener, false), y, p[:5])-math.Log(width)
		if !(math.Abs(got-want) < 1e-8) {
			t.Errorf("separation and starting point %v: got %.12g, want %.12g", c, got, want)
		}
	}
}
