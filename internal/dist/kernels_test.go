package dist

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"

	"github.com/mixwell/mixwell/internal/special"
)

func TestKernelsMatchScalarFunctions(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	x, y := make([]float64, 2000), make([]float64, 2000)
	for i := range x {
		spread := 1 + float64(i)/200 // the first blocks need no element redone
		x[i], y[i] = math.Exp(spread*r.NormFloat64()), math.Floor(math.Exp(spread*r.NormFloat64()))
	}
	x[700], x[701], y[702] = math.NaN(), -1, -0.5
	for name, c := range map[string]struct {
		kernel func(dst, x, y, _ []float64)
		exact  func(x, y float64) float64
	}{
		"LogRising":   {logRisingKernel, special.LogRising},
		"DigammaRise": {digammaRiseKernel, special.DigammaRise},
		"Lbeta":       {lbetaKernel, special.Lbeta},
	} {
		got := slices.Clone(x)
		c.kernel(got, got, y, nil)
		for i, v := range got {
			if want := c.exact(x[i], y[i]); !scalar.Same(v, want) && !scalar.EqualWithinAbsOrRel(v, want, 5e-12, 1e-13) {
				t.Errorf("%s(%g, %g) = %.17g, want %.17g", name, x[i], y[i], v, want)
			}
		}
	}
}
