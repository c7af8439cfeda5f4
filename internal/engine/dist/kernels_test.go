package dist

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"

	"github.com/mixwell/mixwell/internal/engine/graph"
)

func TestKernelsMatchScalarFunctions(t *testing.T) {
	const n = 4003
	r := rand.New(rand.NewPCG(1, 2))
	sizes, counts, near, signed := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
	for i := range n {
		spread := 1 + float64(i)/800 // the first blocks need no element redone
		sizes[i], counts[i] = math.Exp(spread*r.NormFloat64()), math.Floor(math.Exp(spread*r.NormFloat64()))
		near[i] = sizes[i] * math.Exp(r.NormFloat64()*math.Exp(r.NormFloat64()-1))
		signed[i] = r.NormFloat64() * math.Exp(spread*r.NormFloat64()/2)
	}
	sizes[700], sizes[701], counts[702], near[703], signed[704], signed[705], signed[706] = math.NaN(), -1, -0.5, 0, 0, 1e-200, math.Inf(1)
	for _, c := range []struct {
		forms []graph.Definition
		x, y  []float64
	}{
		{[]graph.Definition{logRisingForms, digammaRiseForms, lbetaForms, lchooseForms}, sizes, counts},
		{[]graph.Definition{gammaPForms, gammaQForms, gammaPSlopeForms, gammaQSlopeForms}, sizes, near},
		{[]graph.Definition{gammaPForms, gammaQSlopeForms, incBetaForms, incBetaAForms}, counts, sizes},
		{[]graph.Definition{betaKernelForms, incBetaForms, incBetaAForms, incBetaBForms}, sizes, near},
		{[]graph.Definition{incBetaForms, incBetaAForms, incBetaBForms}, sizes, counts},
		{[]graph.Definition{studentForms, studentSlopeForms}, signed, sizes},
	} {
		for _, d := range c.forms {
			if d.Vector == nil {
				continue
			}
			// Log gammas of up to 2,000 round at 2e-12. Tails keep their relative precision however near 1 they are.
			absolute, relative := 5e-12, 1e-13
			switch {
			case strings.Contains(d.Name, "slope"):
				absolute, relative = 1e-13, 1e-9
			case strings.Contains(d.Name, "log_gamma") || strings.Contains(d.Name, "inc_beta") || strings.Contains(d.Name, "cdf"):
				absolute, relative = 1e-300, 2e-11
			}
			got := slices.Clone(c.x)
			d.Vector(got, got, c.y, signed)
			for i, v := range got {
				want := d.Eval(c.x[i], c.y[i], signed[i])
				if !scalar.Same(v, want) && !scalar.EqualWithinAbsOrRel(v, want, absolute, relative) {
					t.Errorf("%s(%g, %g, %g) = %.17g, want %.17g", d.Name, c.x[i], c.y[i], signed[i], v, want)
				}
			}
		}
	}
}
