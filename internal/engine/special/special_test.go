package special

import (
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"
)

var functions = map[string]any{
	"Digamma": Digamma, "Trigamma": Trigamma, "Tetragamma": Tetragamma,
	"LogPhi": LogPhi, "LogPhiSlope": LogPhiSlope, "InvLogPhi": InvLogPhi,
	"LogRising": LogRising, "DigammaRise": DigammaRise, "Lbeta": Lbeta, "Lchoose": Lchoose,
	"LogGammaP": LogGammaP, "LogGammaQ": LogGammaQ, "LogGammaPSlope": LogGammaPSlope, "LogGammaQSlope": LogGammaQSlope,
	"LogIncBeta": LogIncBeta, "LogIncBetaSlopeA": LogIncBetaSlopeA, "LogIncBetaSlopeB": LogIncBetaSlopeB,
	"InvIncBeta": InvIncBeta, "LogStudentCDF": LogStudentCDF, "LogStudentCDFSlope": LogStudentCDFSlope,
	"LogCauchyCDF": LogCauchyCDF, "OwensT": OwensT, "LogSkewNormalCDF": LogSkewNormalCDF,
	"LogVonMisesCDF": LogVonMisesCDF, "LogVonMisesCDFSlope": LogVonMisesCDFSlope,
	"LogBesselI": LogBesselI, "LogBesselISlope": LogBesselISlope, "BesselIRatio": BesselIRatio,
	"BesselI": BesselI, "BesselJ": BesselJ, "BesselK": BesselK, "BesselY": BesselY,
	"LambertW0": LambertW0, "LambertWm1": LambertWm1,
	"Log1mExp": Log1mExp, "Log1pExp": Log1pExp, "InvLogit": InvLogit, "LogSumExp": LogSumExp, "InvPhi": InvPhi,
}

// call applies f to as many leading values of x as it takes, and says how many that was.
func call(f any, x []float64) (float64, int) {
	switch f := f.(type) {
	case func(float64) float64:
		return f(x[0]), 1
	case func(_, _ float64) float64:
		return f(x[0], x[1]), 2
	}
	return f.(func(_, _, _ float64) float64)(x[0], x[1], x[2]), 3
}

func TestValuesMatchArbitraryPrecision(t *testing.T) {
	text, err := os.ReadFile("testdata/values.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range strings.Split(strings.TrimSpace(string(text)), "\n")[1:] {
		fields := strings.Fields(line)
		x := make([]float64, len(fields)-1)
		for i := range x {
			if x[i], err = strconv.ParseFloat(fields[i+1], 64); err != nil {
				t.Fatal(err)
			}
		}
		// A tail of exp(-700) inherits 700 roundings' worth of error from its log; slopes subtract two such terms.
		tol := 2e-12
		if strings.Contains(fields[0], "Slope") {
			tol = 1e-9
		}
		got, n := call(functions[fields[0]], x)
		if !scalar.EqualWithinAbsOrRel(got, x[n], 1e-300, tol) {
			t.Errorf("%s: got %.17g", line, got)
		}
	}
}

func TestEveryInputEndsAndNaNPropagates(t *testing.T) {
	edges := []float64{math.NaN(), math.Inf(-1), -1, 0, 5e-324, 0.5, 1e300, math.Inf(1)}
	for name, f := range functions {
		for i := range len(edges) * len(edges) * len(edges) {
			x := []float64{edges[i%len(edges)], edges[i/len(edges)%len(edges)], edges[i/len(edges)/len(edges)]}
			got, n := call(f, x)
			if math.IsNaN(x[0]) && !math.IsNaN(got) {
				t.Errorf("%s%v = %g, want NaN", name, x[:n], got)
			}
			if float64(i) >= math.Pow(float64(len(edges)), float64(n)) {
				break
			}
		}
	}
}
