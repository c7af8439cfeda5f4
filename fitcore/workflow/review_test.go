package workflow_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/stats/review/scenarios"
)

func scenarioFit(t *testing.T, s scenarios.Scenario, rows int, seed uint64) *fitcore.Fit {
	r := formulaRequest(string(s.Table(rows, seed)), s.Formula, s.Family, s.Priors...)
	r.Settings.Warmup, r.Settings.Draws = 200, 200
	return sampled(t, r)
}

func scenarioNamed(name string) scenarios.Scenario {
	return scenarios.All[slices.IndexFunc(scenarios.All, func(s scenarios.Scenario) bool { return s.Name == name })]
}

func firstKind(t *testing.T, fit *fitcore.Fit) string {
	t.Helper()
	if found := succeed(workflow.ReviewOf(t.Context(), fit))(t).Findings; len(found) > 0 {
		return string(found[0].Kind)
	}
	return scenarios.None
}

// The rates themselves are measured by bench/review.
func TestTheReviewNamesEachMisfitFirst(t *testing.T) {
	for _, s := range scenarios.All {
		t.Run(s.Name, func(t *testing.T) {
			named := func(seed uint64) string { return firstKind(t, scenarioFit(t, s, 400, seed)) }
			first := named(0)
			if first != s.Want() && (named(1) != s.Want() || named(2) != s.Want()) {
				t.Errorf("the review named %s, and missed %s in one of the next two tables as well", first, s.Want())
			}
		})
	}
}

func TestManyRowsMakeNoFindingOfATinyMisfit(t *testing.T) {
	for size, want := range map[float64]string{0.05: scenarios.None, 0.2: "shape"} {
		x, y := line(20_000)
		for i := range y {
			y[i] += size * x[i] * x[i] // even the smaller is 10 standard errors
		}
		if got := firstKind(t, sampled(t, formulaRequest(xyTable(x, y), "y ~ x", "gaussian"))); got != want {
			t.Errorf("a curve of %v: the review named %s, want %s", size, got, want)
		}
	}
}

func xyTable(x, y []float64) string {
	var text strings.Builder
	text.WriteString("x,y\n")
	for i := range x {
		fmt.Fprintf(&text, "%v,%v\n", x[i], y[i])
	}
	return text.String()
}

func TestTheOrderOfATableIsNoMisfit(t *testing.T) {
	x, y := line(300)
	slices.Sort(y)
	if got := firstKind(t, sampled(t, formulaRequest(xyTable(x, y), "y ~ x", "gaussian"))); got != scenarios.None {
		t.Errorf("a table sorted by its response has the finding %s", got)
	}
	const counted = "x,y,n\n0,0,70\n0,1,30\n1,0,50\n1,1,50\n2,0,30\n2,1,70\n"
	if got := firstKind(t, sampled(t, formulaRequest(counted, "y | weights(n) ~ x", "bernoulli"))); got != scenarios.None {
		t.Errorf("a table of counts has the finding %s", got)
	}
}

func TestRemediesAreFittedAndMendTheModel(t *testing.T) {
	for name, label := range map[string]string{
		"t errors, ν = 3":            "use the family student",
		"sd = exp(x)":                "add sigma ~ x",
		"2 x²":                       "add I(x^2)",
		"0.4 x z":                    "add z:x",
		"log w":                      "replace w by log(w)",
		"AR(1) errors, ρ = 0.5":      "add ar(1, time = t)",
		"sites with sd 0.5":          "add (1 | site)",
		"slopes by site with sd 0.5": "replace (1 | site) by (1 + x | site)",
		"negative binomial, φ = 0.5": "use the family negbinomial",
		"x ~ normal(0, 0.001)":       "give x its default prior",
	} {
		t.Run(name, func(t *testing.T) {
			ctx, fit := t.Context(), scenarioFit(t, scenarioNamed(name), 400, 0)
			remedies := succeed(workflow.Remedies(ctx, fit, nil))(t)
			if len(remedies) == 0 || remedies[0].Label != label {
				t.Fatalf("the remedies are %+v, want %q", remedies, label)
			}
			mended := sampled(t, succeed(remedies[0].Request(ctx, fit))(t))
			gain := succeed(workflow.LooOf(ctx, mended))(t).ElpdLoo - succeed(workflow.LooOf(ctx, fit))(t).ElpdLoo
			wantNear(t, "the gain", remedies[0].ElpdDiff, gain, 1e-6)
			if got := firstKind(t, mended); got != scenarios.None {
				t.Errorf("the mended model has the finding %s", got)
			}
		})
	}
}

func TestARemedyThatDoesNotHelpIsNotOffered(t *testing.T) {
	// The prior moves the slope by under one posterior sd, which predictions hardly notice.
	fit := scenarioFit(t, scenarioNamed("x ~ normal(-3, 0.5)"), 400, 0)
	if remedies := succeed(workflow.Remedies(t.Context(), fit, nil))(t); firstKind(t, fit) != "prior" || len(remedies) > 0 {
		t.Errorf("the finding is %s, with the remedies %+v", firstKind(t, fit), remedies)
	}
}

func TestAProgramIsReviewedWithWhatCanBeDerived(t *testing.T) {
	const bare = `data { int N; vector[N] x, y; } parameters { real a, b; real<lower=0> sigma; }
model { a ~ normal(0, 10); b ~ normal(0, 10); sigma ~ exponential(1); y ~ normal(a + b * x, sigma); }`
	x, y := line(300)
	for i := range y {
		noise := y[i] - 5 - x[i]
		y[i] = 5 + x[i] + math.Sinh(1.2*noise)
	}
	written := regressionRequest("sigma ~ exponential(1)", x, y)
	derived := written
	derived.Program.Content = []byte(bare)
	for _, r := range []fitcore.Request{written, derived} {
		fit := sampled(t, r)
		remedies := succeed(workflow.Remedies(t.Context(), fit, nil))(t)
		if firstKind(t, fit) != "tails" || len(remedies) != 1 || !strings.Contains(remedies[0].Program, "y ~ student_t(nu, a + b * x, sigma);") {
			t.Fatalf("the finding is %s, with the remedies %+v", firstKind(t, fit), remedies)
		}
		if got := firstKind(t, sampled(t, succeed(remedies[0].Request(t.Context(), fit))(t))); got != scenarios.None {
			t.Errorf("this has the finding %s:\n%s", got, remedies[0].Program)
		}
	}
	_, err := workflow.ReviewOf(t.Context(), sampled(t, stanRequest("parameters { real a; } model { a ~ std_normal(); }", nil)))
	if !errors.Is(err, workflow.ErrNoReview) {
		t.Errorf("a program without data was reviewed: %v", err)
	}
}

// The table's y is right, and count is overdispersed.
func TestEachResponseIsReviewed(t *testing.T) {
	lines := strings.Split(strings.TrimSpace(string(scenarioNamed("normal").Table(400, 0))), "\n")
	for i, line := range strings.Split(strings.TrimSpace(string(scenarioNamed("negative binomial, φ = 4").Table(400, 1))), "\n") {
		count, _, _ := strings.Cut(line, ",")
		lines[i] += "," + strings.Replace(count, "y", "count", 1)
	}
	fit := sampled(t, formulaRequest(strings.Join(lines, "\n"), "bf(y ~ x + z) + bf(count ~ x, family = poisson)", ""))
	found := succeed(workflow.ReviewOf(t.Context(), fit))(t).Findings
	if len(found) != 1 || found[0].Key() != "dispersion count" {
		t.Fatalf("the findings are %+v", found)
	}
	remedies := succeed(workflow.Remedies(t.Context(), fit, nil))(t)
	if len(remedies) != 1 || remedies[0].Formula.Text != "bf(y ~ x + z) + bf(count ~ x, family = negbinomial)" {
		t.Errorf("the remedies are %+v", remedies)
	}
}

// A long program is run on the rows that are read, which must not change what it makes of any of them.
func TestALongProgramKeepsItsOwnRows(t *testing.T) {
	const program = `data { int N; vector[N] x, y; } transformed data { vector[N] u = %s; } parameters { real a, b; real<lower=0> sigma; }
model { a ~ normal(0, 10); b ~ normal(0, 10); sigma ~ exponential(1); y ~ normal(a + b * u, sigma); }`
	for predictor, value := range map[string]func(x []float64, i int) float64{
		"x":                               func(x []float64, i int) float64 { return x[i] },
		"linspaced_vector(N, 1, N) / 100": func(_ []float64, i int) float64 { return float64(i+1) / 100 },
	} {
		x, y := line(6000)
		for i := range y {
			y[i] += value(x, i) - x[i]
		}
		r := regressionRequest("", x, y)
		r.Program.Content = fmt.Appendf(nil, program, predictor)
		found := succeed(workflow.ReviewOf(t.Context(), sampled(t, r)))(t)
		if len(found.Findings) > 0 || !slices.Contains(found.Checked, "tails") {
			t.Errorf("with the predictor %s, the review is %+v", predictor, found)
		}
	}
}

// Counts are often listed in rising order within each cell of a design.
func TestAnOrderWithinCellsIsNoSeries(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	text := "cell,y\n"
	for cell := range 12 {
		counts := make([]int, 10)
		for i := range counts {
			counts[i] = int(20 * rng.ExpFloat64())
		}
		for _, y := range slices.Sorted(slices.Values(counts)) {
			text += fmt.Sprintf("c%d,%d\n", cell, y)
		}
	}
	found := succeed(workflow.ReviewOf(t.Context(), sampled(t, formulaRequest(text, "y ~ cell", "poisson"))))(t).Findings
	if len(found) != 1 || found[0].Kind != "dispersion" {
		t.Errorf("the findings are %+v", found)
	}
}

func TestALinkChangesTheScaleOfEstimates(t *testing.T) {
	fit := func(family string) *fitcore.Fit {
		s := scenarioNamed("gamma")
		s.Family = family
		return scenarioFit(t, s, 50, 0)
	}
	gamma := fit("gamma")
	if !workflow.OnOneScale(t.Context(), gamma, fit("lognormal")) || workflow.OnOneScale(t.Context(), gamma, fit("gaussian")) {
		t.Error("a gamma's slopes are on the scale of a lognormal's, and not of a gaussian's")
	}
}

func TestAProgramsTightPriorIsWidened(t *testing.T) {
	x, y := line(300)
	r := regressionRequest("", x, y)
	r.Program.Content = []byte(`data { int N; vector[N] x, y; } parameters { real a, b; real<lower=0> sigma; }
model { b ~ normal(0, 0.01); y ~ normal(a + b * x, sigma); }`)
	remedies := succeed(workflow.Remedies(t.Context(), sampled(t, r), nil))(t)
	if len(remedies) != 1 || remedies[0].ElpdDiff < 50 || !strings.HasPrefix(remedies[0].Label, "make the priors") {
		t.Errorf("the remedies are %+v", remedies)
	}
}
