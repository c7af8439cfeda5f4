package fitcore

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
)

func approximateFit(t *testing.T, algorithm Algorithm, program string) *Fit {
	t.Helper()
	settings := DefaultSettings()
	settings.Algorithm, settings.Seed = algorithm, 1
	fit, err := Sample(t.Context(), Request{Program: File{Name: "m.stan", Content: []byte(program)}, Settings: settings})
	if err != nil {
		t.Fatalf("%s: %v", algorithm, err)
	}
	return fit
}

// log(s) is normal(1, 0.5), so each approximation is exact. The mode of s itself
// has no Jacobian, and its log is 1 - 0.5².
func TestApproximateAlgorithms(t *testing.T) {
	const program = "parameters { real<lower=0> s; } model { s ~ lognormal(1, 0.5); } generated quantities { real z = log(s); }"
	for _, algorithm := range []Algorithm{Optimize, Laplace, Pathfinder, ADVI} {
		fit := approximateFit(t, algorithm, program)
		chains, err := fit.Draws(t.Context(), "z")
		if err != nil || len(chains) != 1 || len(fit.Notes) > 0 {
			t.Fatalf("%s: %d chains, notes %q, error %v", algorithm, len(chains), fit.Notes, err)
		}
		mean, sd := stat.MeanStdDev(chains[0], nil)
		if algorithm == Optimize {
			if len(chains[0]) != 1 || math.Abs(mean-0.75) > 1e-8 {
				t.Errorf("the mode is at %v, want 0.75", chains[0])
			}
		} else if len(chains[0]) != 4000 || math.Abs(mean-1) > 0.03 || math.Abs(sd-0.5) > 0.03 || *fit.ParetoK > 0.5 {
			t.Errorf("%s: %d draws with mean %g, sd %g and Pareto k %g", algorithm, len(chains[0]), mean, sd, *fit.ParetoK)
		}
	}
}

func TestApproximationsSayWhenTheyFail(t *testing.T) {
	for algorithm, tc := range map[Algorithm]struct{ program, note string }{
		Optimize: {"parameters { real<lower=0> s; vector[3] x; } model { s ~ exponential(1); x ~ normal(0, s); }", "gradient is not zero"},
		Laplace:  {"parameters { vector[5] x; } model { x ~ cauchy(0, 1); }", "unreliable"},
	} {
		notes := approximateFit(t, algorithm, tc.program).Notes
		if !slices.ContainsFunc(notes, func(n string) bool { return strings.Contains(n, tc.note) }) {
			t.Errorf("%s: the notes are %q, want %q", algorithm, notes, tc.note)
		}
	}
}
