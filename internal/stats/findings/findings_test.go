package findings

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/internal/stats/diag"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

const chains, length = 4, 1000

type table map[string][][]float64

func (tb table) examine(t *testing.T, changes ...func(*Fit)) Report {
	t.Helper()
	var variables []draws.Variable
	for _, name := range slices.Sorted(maps.Keys(tb)) {
		block := draws.Parameter
		if strings.HasSuffix(name, "__") {
			block = draws.Sampler
		}
		variables = append(variables, draws.NewVariable(name, block))
	}
	fit := Fit{
		Variables: variables, NonFinite: variables,
		Draws: func(v draws.Variable) ([][]float64, error) { return tb[v.Name], nil },
		Summaries: func(variables []draws.Variable) (all []diag.Summary, _ error) {
			for _, v := range variables {
				all = append(all, diag.Summarize(tb[v.Name]))
			}
			return all, nil
		},
	}
	for _, change := range changes {
		change(&fit)
	}
	report, err := Examine(fit)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func fill(value func(c, i int) float64) [][]float64 {
	out := make([][]float64, chains)
	for c := range out {
		out[c] = make([]float64, length)
		for i := range out[c] {
			out[c][i] = value(c, i)
		}
	}
	return out
}

func autoregressive(rng *rand.Rand, phi float64) [][]float64 {
	x := 0.0
	return fill(func(_, i int) float64 {
		if i == 0 {
			x = rng.NormFloat64()
		}
		x = phi*x + math.Sqrt(1-phi*phi)*rng.NormFloat64()
		return x
	})
}

func indicator(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}

func TestSickFits(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	z, a, b, slow := autoregressive(rng, 0), autoregressive(rng, 0), autoregressive(rng, 0), autoregressive(rng, 0.97)
	of := func(value func(c, i int) float64) table { return table{"x": fill(value)} }
	for name, tc := range map[string]struct {
		draws     table
		first     Kind
		verdict   Verdict
		variables []string
		mention   string
	}{
		"one wider chain": {of(func(c, i int) float64 { return z[c][i] * (1 + 2*indicator(c == 2)) }), Rhat, Failed, []string{"x"}, "In chain 3, x spreads"},
		"slight shift":    {of(func(c, i int) float64 { return z[c][i] + 0.4*indicator(c == 2) }), Rhat, Warning, []string{"x"}, "R-hat"},
		"stuck":           {of(func(c, i int) float64 { return z[c][i*int(indicator(c != 1))] }), Stuck, Failed, []string{"x"}, "chain 2"},
		"stuck mid-way":   {of(func(c, i int) float64 { return z[c][i-(i-300)*int(indicator(c == 3 && i > 300 && i < 600))] }), Stuck, Failed, []string{"x"}, "chain 4"},
		"roaming scale":   {of(func(c, i int) float64 { return math.Exp(200 + 80*z[c][i]) }), Improper, Failed, []string{"x"}, "wanders"},
		"difference": {
			table{"a": slow, "b": fill(func(c, i int) float64 { return slow[c][i] + z[c][i]/100 })},
			Unidentified, Warning, []string{"a", "b"}, "a - b",
		},
		"all stuck": {of(func(c, _ int) float64 { return float64(c * c) }), Stuck, Failed, []string{"x"}, "1000 draws"},
		"drift":     {of(func(c, i int) float64 { return z[c][i] + indicator(c == 3)*float64(i)/200 }), Drift, Failed, []string{"x"}, "chain 4"},
		"modes":     {of(func(c, i int) float64 { return z[c][i] + 10*float64(c%2) }), Modes, Failed, []string{"x"}, "chains 2 and 4"},
		"improper":  {of(func(c, i int) float64 { return 1e12 * (float64(c) + slow[c][i]) }), Improper, Failed, []string{"x"}, "wanders"},
		"short":     {table{"x": {z[0][:5], z[1][:5]}}, ESS, Failed, []string{}, "5 draws"},
		"NaN":       {of(func(c, i int) float64 { return math.Sqrt(z[c][i] + 3) }), NonFinite, Warning, []string{"x"}, "NaN"},
		"sum of three": {
			table{"a": a, "b": b, "c": fill(func(c, i int) float64 { return 5 + z[c][i]/100 - a[c][i] - b[c][i] })},
			Unidentified, Warning, []string{"a", "b", "c"}, "a + b + c",
		},
		"divergences": {
			table{"a": a, "b": b, "divergent__": fill(func(c, i int) float64 { return indicator(b[c][i] < -2.6) })},
			Divergences, Warning, []string{"b"}, "b is low",
		},
		"energy":     {table{"x": z, "energy__": slow}, Energy, Warning, []string{}, "chains 1, 2, 3 and 4"},
		"tree depth": {table{"x": z, "treedepth__": fill(func(c, _ int) float64 { return float64(7 + c) })}, TreeDepth, Warning, []string{}, "25%"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, ok := tc.draws["x"]; ok && name != "short" {
				tc.draws["healthy"] = a
			}
			report := tc.draws.examine(t)
			if report.Verdict != tc.verdict {
				t.Fatalf("verdict %s, want %s: %+v", report.Verdict, tc.verdict, report)
			}
			f := report.Findings[0]
			if f.Kind != tc.first || !slices.Equal(f.Variables, tc.variables) || !strings.Contains(f.Message, tc.mention) || f.Remedy == "" {
				t.Errorf("first finding %+v, want %s on %v with %q", f, tc.first, tc.variables, tc.mention)
			}
		})
	}
}

func crowd(seed uint64, variables int, phi float64) table {
	rng, tb := rand.New(rand.NewPCG(seed, 0)), table{}
	for v := range variables {
		tb[draws.Element("x", v+1)] = autoregressive(rng, phi)
	}
	return tb
}

func TestHealthyFitsRaiseNoAlarm(t *testing.T) {
	tb := crowd(2, 3000, 0.6) // an ESS of 1000
	rng := rand.New(rand.NewPCG(3, 0))
	tb["constant"] = fill(func(int, int) float64 { return 0.1 })
	tb["log_zero"] = fill(func(int, int) float64 { return math.Inf(-1) })
	tb["rounded_one"] = fill(func(c, _ int) float64 { return 1 + float64(c%2)*0x1p-52 })
	tb["rare"] = fill(func(int, int) float64 { return indicator(rng.Float64() < 0.001) })
	tb["mostly_a_half"] = fill(func(c, i int) float64 { return max(0.5, tb["x[2]"][c][i]-2.5) })
	tb["p[1]"] = fill(func(int, int) float64 { return rng.Float64() })
	tb["p[2]"] = fill(func(c, i int) float64 { return 1 - tb["p[1]"][c][i] })
	tb["log_lik[1]"] = fill(func(c, i int) float64 { return math.Log(0.5 + tb["x[1]"][c][i]/100) })
	tb["log_lik[2]"] = fill(func(c, i int) float64 { return math.Log(0.5 - tb["x[1]"][c][i]/100) })
	report := tb.examine(t)
	if report.Verdict != OK || report.Measures.Rhat <= RhatLimit {
		t.Errorf("want no finding although some R-hat is above the limit, got %+v", report)
	}

	tb["slow"] = autoregressive(rng, 0.9) // an ESS of 200 does not hide in the crowd
	report = tb.examine(t)
	if i := slices.IndexFunc(report.Findings, func(f Finding) bool { return f.Kind == ESS }); i < 0 ||
		report.Findings[i].Variables[0] != "slow" || report.Rerun.Draws <= 2*length {
		t.Errorf("want a longer rerun for the slow variable, got %+v", report)
	}
}

func TestNotesTooFewDigits(t *testing.T) {
	z := crowd(4, 1, 0)["x[1]"]
	report := table{"x": fill(func(c, i int) float64 { return 1e6 + math.Round(3*z[c][i]) })}.examine(t)
	if report.Verdict != OK || len(report.Notes) != 1 || !strings.Contains(report.Notes[0], "distinct") {
		t.Errorf("report %+v", report)
	}
}

// An AR(1) energy has an E-BFMI of 2(1 - phi): here about 0.2, 0.44 and 0.8.
func TestTheEnergyLimitFollowsTheMomenta(t *testing.T) {
	for phi, want := range map[float64][2]bool{0.9: {true, true}, 0.78: {false, true}, 0.6: {false, false}} {
		rng := rand.New(rand.NewPCG(1, 1))
		tb := table{"x": autoregressive(rng, 0), "energy__": autoregressive(rng, phi)}
		for i, mirrored := range []bool{false, true} {
			report := tb.examine(t, func(f *Fit) { f.Mirrored = mirrored })
			if got := slices.ContainsFunc(report.Findings, func(f Finding) bool { return f.Kind == Energy }); got != want[i] {
				t.Errorf("at phi %g, mirrored %t: %+v", phi, mirrored, report)
			}
		}
	}
}
