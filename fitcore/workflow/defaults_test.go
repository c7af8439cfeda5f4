package workflow_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
)

// strongTable has a response for every family, with large effects of calendar years that differ by arm, and a large offset.
func strongTable(rows int) string {
	rng := rand.New(rand.NewPCG(5, 6))
	var text strings.Builder
	text.WriteString("y,amount,share,count,yes,grade,year,arm,o\n")
	for i := range rows {
		year, o := 2005+20*rng.Float64(), 40+rng.Float64()
		eta := (0.3+0.5*float64(i%2))*(year-2015) + o - 40
		y, latent := eta+rng.NormFloat64()/2, eta+math.Log(1/rng.Float64()-1)
		fmt.Fprintf(&text, "%g,%g,%g,%.0f,%.0f,%.0f,%g,%c,%g\n", y, math.Exp(y), 1/(1+math.Exp(-y)), math.Exp(y),
			min(max(math.Ceil(latent), 0), 1)+0, min(max(math.Ceil(latent/3), -1), 2)+2, year, 'a'+i%2, o)
	}
	return strings.ReplaceAll(text.String(), ",-0,", ",0,")
}

func TestDefaultPriorsYieldToInformativeData(t *testing.T) {
	table := strongTable(500)
	for family, response := range map[string]string{
		"gaussian": "y", "student": "y", "lognormal": "amount", "gamma": "amount", "beta": "share", "poisson": "count", "negbinomial": "count",
		"bernoulli": "yes", "binomial": "cbind(grade - 1, 4 - grade)", "ordinal": "grade",
	} {
		text := response + " ~ arm * year + offset(o)"
		got := succeed(sampled(t, formulaRequest(table, text, family)).Summary(t.Context(), "armb", "year", "armb:year"))(t).Variables
		want := succeed(sampled(t, formulaRequest(table, text, family, "flat")).Summary(t.Context(), "armb", "year", "armb:year"))(t).Variables
		for i, flat := range want {
			// A flat prior's mean lies some 0.2 sd beyond the maximum of a logistic likelihood.
			wantNear(t, family+": mean of "+flat.Name, got[i].Mean, flat.Mean, 0.3*float64(flat.SD))
			wantNear(t, family+": sd of "+flat.Name, got[i].SD, flat.SD, 0.15*float64(flat.SD))
		}
	}
}

func TestSeparationGivesModerateCoefficients(t *testing.T) {
	var split, empty strings.Builder
	for i := range 100 {
		fmt.Fprintf(&split, "%d,%g\n", i/50, (float64(i)-49.5)/29)
		fmt.Fprintf(&empty, "%d,%d\n", (1+i%5)*(1-i/90), i/90)
	}
	for family, rows := range map[string]string{"bernoulli": split.String(), "poisson": empty.String()} {
		fit := sampled(t, formulaRequest("y,x\n"+rows, "y ~ x", family))
		slope := math.Abs(float64(succeed(fit.Summary(t.Context(), "x"))(t).Variables[0].Mean))
		if report := succeed(fit.Diagnose(t.Context()))(t); slope < 4 || slope > 20 || report.Measures.Divergences > 0 {
			t.Errorf("%s: the slope has the size %v, with %+v", family, slope, report.Measures)
		}
	}
}

func TestEditedAsStanListsTheCoefficientsFirst(t *testing.T) {
	fit := sampled(t, formulaRequest(strings.Replace(groupedTable(6, 8, 1), "y,x", "y,free", 1), "y ~ free + I(free^2) + (free | g)", ""))
	program := sampled(t, succeed(workflow.AsStan(t.Context(), fit))(t))
	isDensity := func(v fitcore.VariableSummary) bool { return v.Name == "lp__" }
	got := slices.DeleteFunc(succeed(program.Summary(t.Context()))(t).Variables, isDensity)
	want := slices.DeleteFunc(succeed(fit.Summary(t.Context()))(t).Variables, isDensity)
	for i, name := range []string{"b_Intercept", "b_free_2", "b_I_free_2", "sigma", "sd_g_Intercept", "sd_g_free", "cor_g_Intercept_free"} {
		if got[i].Name != name {
			t.Fatalf("variable %d is %s, want %s", i+1, got[i].Name, name)
		}
		wantNear(t, name, got[i].Mean, want[i].Mean, 0.2*float64(want[i].SD))
	}
}
