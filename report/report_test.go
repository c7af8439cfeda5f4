package report

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/fitcore/workspace"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func rendered(t *testing.T, markdown string) string {
	t.Helper()
	var out strings.Builder
	must(t, Markdown(markdown).Render(t.Context(), &out))
	return out.String()
}

var oddNames = []string{"<script>", "=1+1", "a_b%", "β₁", "[x|y]*"}

const program = `data { int N; vector[N] y; } parameters { real mu; } model { mu ~ normal(0,
	10); y ~ normal(mu, 1); }`

// twoFits returns fits of invented standard normal draws, with the odd names, y_rep and log_lik.
func twoFits(t *testing.T) (fits [2]*fitcore.Fit) {
	ws, err := workspace.Open(t.Context(), workspace.Options{Workspace: t.TempDir()})
	must(t, err)
	t.Cleanup(func() { _ = ws.Close() })
	rng := rand.New(rand.NewPCG(1, 2))
	names := append([]string{"mu"}, oddNames...)
	for i := range 5 {
		names = append(names, fmt.Sprintf("y_rep[%d]", i+1), fmt.Sprintf("log_lik[%d]", i+1))
	}
	for i := range fits {
		var columns []workspace.Column
		for _, name := range names {
			chains := [][]float64{make([]float64, 1000), make([]float64, 1000), make([]float64, 1000), make([]float64, 1000)}
			for draw := range 4000 {
				chains[draw%4][draw/4] = rng.NormFloat64()
			}
			columns = append(columns, workspace.Column{Name: name, Chains: chains})
		}
		fits[i], err = ws.AddDraws(t.Context(), fitcore.Request{
			Name: fmt.Sprint("fit", i), Program: fitcore.File{Name: "mean.stan", Content: []byte(program)},
			Data:  fitcore.File{Name: "y.json", Content: []byte(`{"N": 5, "y": [0.1, -1.2, 0.7, 1.9, -0.4]}`)},
			Truth: fitcore.File{Name: "truth.json", Content: []byte(`{"mu": 3}`)},
		}, columns...)
		must(t, err)
	}
	return fits
}

func written(t *testing.T, fits ...*fitcore.Fit) string {
	t.Helper()
	var out strings.Builder
	must(t, Write(t.Context(), &out, "", fits...))
	return out.String()
}

func expect(t *testing.T, page string, present bool, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if strings.Contains(page, text) != present {
			t.Errorf("%q is there: %v, want %v", text, !present, present)
		}
	}
}

func TestReportStandsAlone(t *testing.T) {
	fits := twoFits(t)
	page := written(t, fits[0])
	expect(t, page, true, "<h1>fit0</h1>", "Posterior distributions", "Traces", "The data among replicated data", "<code>mu ~ normal(0, 10);</code>",
		"5 reals", fits[0].DataHash, "largest R-hat", "&lt;script&gt;", "β₁")
	expect(t, page, false, "<script", " src=", "http://"+"localhost", "Predictive intervals and the data")
	if len(page) > 1<<20 {
		t.Errorf("the report has %d bytes", len(page))
	}

	must(t, AddPin(t.Context(), fits[0], Pin{Kind: "coverage", Query: "level=0.5", Caption: "Half *inside*"}), SetNotes(t.Context(), fits[0], "# Why"))
	expect(t, written(t, fits[0]), true, "50% predictive interval", "Half <em>inside</em>", "<h3>Why</h3>")
	expect(t, written(t, fits[:]...), true, "fit0 against fit1", "Stacking weight", "The same variables across fits", "<h2>fit1</h2>")
}

func TestPinsKeepTheirOrderAndFollowRenames(t *testing.T) {
	fits, ctx := twoFits(t), t.Context()
	fit, ws := fits[0], workspace.Of(fits[0])
	for _, pin := range []Pin{{Kind: "trace"}, {Kind: "summary", Table: true}, {Kind: "elpd", With: []string{fits[1].ID}}, {Kind: "trace"}} {
		must(t, AddPin(ctx, fit, pin))
	}
	for _, pin := range []Pin{{Kind: "pie"}, {Kind: "trace", Query: "variables=none"}, {Kind: "trace", Table: true}, {Kind: "rank", Caption: strings.Repeat("x", 5000)}} {
		if AddPin(ctx, fit, pin) == nil {
			t.Errorf("%.60v was pinned", pin)
		}
	}
	pins, err := Pins(ctx, fit)
	must(t, err, MovePin(ctx, fit, pins[2].ID, -9), MovePin(ctx, fit, pins[0].ID, 1), SetCaption(ctx, fit, pins[0].ID, "Mixed"), ws.Rename(ctx, "fit1", "other", false))
	if pins, err = Pins(ctx, fit); err != nil || len(pins) != 3 || pins[0].Kind != "elpd" || !pins[1].Table || pins[2].Caption != "Mixed" {
		t.Fatalf("the pins are %+v, %v", pins, err)
	}
	if e := pins[0].Show(ctx, fit); e.Err != nil || !strings.Contains(e.Figure.Alt, "other") {
		t.Errorf("after a rename the comparison gives %v", e.Err)
	}
	must(t, ws.Delete(ctx, "other"), RemovePin(ctx, fit, pins[1].ID))
	expect(t, written(t, fit), true, "no longer in this workspace")
	if err := RemovePin(ctx, fit, pins[1].ID); !errors.Is(err, ErrUnknownPin) {
		t.Errorf("removing twice gave %v", err)
	}
}

func TestTablesAreRoundedByMonteCarloError(t *testing.T) {
	fits := twoFits(t)
	// From 4,000 independent standard normal draws, every error is between 0.01 and 0.1.
	for _, tc := range []struct{ kind, query, want string }{
		{"summary", "variables=mu&greek=1&columns=mean,mcse_mean,sd,q97.5,rhat", `\| μ \| -?0\.0\d \| 0\.02 \| (0\.9|1\.0)\d \| (1\.9|2\.0)\d \| 1\.00\d \|`},
		{"recovery", "", `\| mu \| 3 \| .* \| -(2\.9|3\.0|3\.1) \| no \|`},
	} {
		query, _ := url.ParseQuery(tc.query)
		table, err := Tabulate(t.Context(), fits[:1], tc.kind, query)
		must(t, err)
		var out strings.Builder
		must(t, table.Write(&out, "md"))
		if !regexp.MustCompile(tc.want).MatchString(out.String()) {
			t.Errorf("the %s table is\n%s", tc.kind, &out)
		}
	}
}

func TestMarkdownRunsAndFetchesNothing(t *testing.T) {
	page := rendered(t, "<script>alert(1)</script>\n\na <b onclick=x>b</b> [link](javascript:alert(1)) ![chart](https://example.com/a.png) <javascript:alert(1)>")
	expect(t, page, true, "&lt;script&gt;alert(1)", "&lt;b onclick", `<a href="https://example.com/a.png">chart</a>`)
	expect(t, page, false, "<script", "<b ", `href="javascript`, "<img")
}

func TestTheMethodsLetAReaderRepeatTheFit(t *testing.T) {
	fit, err := fitcore.Sample(t.Context(), fitcore.Request{
		Data:    fitcore.File{Name: "pests.csv", Content: []byte("n,arm\n3,a\n5,a\n4,a\n9,b\n,b\n12,b\n")},
		Formula: &fitcore.Formula{Text: "n ~ arm", Family: "poisson", Priors: []string{"arma ~ normal(0, 2)"}, ColumnChoices: fitcore.ColumnChoices{References: map[string]string{"arm": "b"}}},
	})
	must(t, err)
	answer, err := workflow.SaveQuestion(t.Context(), fit, "ratio", "exp(b_arma)")
	must(t, err)
	must(t, SetNotes(t.Context(), answer.Fit, "Title: Pests by arm\nCounted in May."))
	var out strings.Builder
	must(t, Write(t.Context(), &out, "", answer.Fit))
	expect(t, out.String(), true, "<h1>Pests by arm</h1>", "<p>Counted in May.</p>", "Rate ratio", "The reference is b for arm.")
	table, err := Tabulate(t.Context(), []*fitcore.Fit{fit}, "coefficients", url.Values{"label": {"arm: a=Sprayed"}})
	if err != nil || table.Rows[1][0].Text != "Sprayed" {
		t.Errorf("the renamed table is %v, %v", table.Rows, err)
	}
	_, paragraph, _ := strings.Cut(out.String(), `class="methods"`)
	for _, want := range []string{
		"n ~ arm, with the poisson family and the log link", "arma ~ normal(0, 2)", "Of the 6 rows of pests.csv, 5 were used and 1 dropped: 1 for lack of n",
		"reference level of arm was b", "4 chains of 1000 warm-up", "The largest R-hat was", "ratio is exp(b_arma)", fmt.Sprint("seed ", fit.Settings.Seed),
	} {
		if !strings.Contains(paragraph, want) {
			t.Errorf("the methods lack %q: %s", want, paragraph)
		}
	}
}

func TestTheMethodsGiveEveryFamilyAndLink(t *testing.T) {
	fit, err := fitcore.Sample(t.Context(), fitcore.Request{
		Data:    fitcore.File{Name: "t.csv", Content: []byte("n,y,x\n3,1.2,1\n5,0.4,2\n4,2.2,3\n9,1.1,4\n7,3.5,5\n12,2.0,6\n")},
		Formula: &fitcore.Formula{Text: "bf(n ~ x, family = poisson) + bf(y ~ 1, sigma ~ x)"},
	})
	must(t, err)
	saved, err := workflow.SaveEstimate(t.Context(), fit, "slope", workflow.Estimand{Slope: "x"})
	must(t, err)
	expect(t, written(t, saved.Fit), true, "the poisson family and the log link for n; the gaussian family and the identity link (log for sigma) for y", "The estimate slope is")
}
