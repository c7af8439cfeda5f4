package workflow

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
)

func TestChangesInWords(t *testing.T) {
	formula := func(f fitcore.Formula) fitcore.Request { return fitcore.Request{Formula: &f} }
	program := func(text string) fitcore.Request {
		return fitcore.Request{Program: fitcore.File{Content: []byte(text)}}
	}
	plain := formula(fitcore.Formula{Text: "y ~ a + (1 + a | g)"})
	longer := plain
	longer.Settings.Draws = 2000
	for want, pair := range map[string][2]fitcore.Request{
		"":                               {plain, formula(fitcore.Formula{Text: plain.Formula.Text, Family: "gaussian"})},
		"family: poisson to negbinomial": {formula(fitcore.Formula{Family: "poisson"}), formula(fitcore.Formula{Family: "negbinomial"})},
		"formula: removed (1 + a | g)":   {plain, formula(fitcore.Formula{Text: "y ~ a"})},
		"formula: y ~ a to log(y) ~ a":   {formula(fitcore.Formula{Text: "y ~ a"}), formula(fitcore.Formula{Text: "log(y) ~ a"})},
		"priors: added flat":             {plain, formula(fitcore.Formula{Text: plain.Formula.Text, Priors: []string{"flat"}})},
		"references of g: usual to b":    {formula(fitcore.Formula{}), formula(fitcore.Formula{ColumnChoices: fitcore.ColumnChoices{References: map[string]string{"g": "b"}}})},
		"rows: only those where a > 1, with a value of b and c d": {formula(fitcore.Formula{}), formula(fitcore.Formula{Subset: "a > 1", Complete: []string{"b", "c d"}})},
		"formula: added phi ~ a":                                  {formula(fitcore.Formula{Text: "y ~ a; zi ~ a"}), formula(fitcore.Formula{Text: "y ~ a; phi ~ a; zi ~ a"})},
		"formula: added b for zi":                                 {formula(fitcore.Formula{Text: "y ~ a; zi ~ a"}), formula(fitcore.Formula{Text: "y ~ a; zi ~ a + b"})},
		"draws: 0 to 2000":                                        {plain, longer},
		"program: b; to c;":                                       {program("a;\r\n  b;\r\n"), program("a;\nc;")},
		"program: rearranged":                                     {program("a;\nb;"), program("b;\na;")},
	} {
		if got := strings.Join(Changes(pair[0], pair[1]), "; "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSuitedFamilies(t *testing.T) {
	rows := "real,count,yes,grade,share\n"
	for i := range 30 {
		rows += fmt.Sprintf("%g,%d,%d,%s,%g\n", float64(i)-3.5, i%7, i%2, []string{"low", "mid", "top"}[i%3], float64(i+1)/40)
	}
	table, err := fitcore.ReadTable(fitcore.File{Name: "t.csv", Content: []byte(rows)})
	if err != nil {
		t.Fatal(err)
	}
	for response, tc := range map[string]struct{ suits, not string }{
		"real": {"student", "gamma"}, "count": {"negbinomial", "gaussian"}, "yes": {"bernoulli", "poisson"}, "grade": {"ordinal", "gaussian"}, "share": {"beta", "ordinal"},
	} {
		got := SuitedFamilies(&fitcore.Formula{Text: response + " ~ half typed("}, table)
		if !slices.Contains(got, tc.suits) || slices.Contains(got, tc.not) {
			t.Errorf("%s suits %v", response, got)
		}
	}
}

func TestAdjustablePriorsSpellTheirStatements(t *testing.T) {
	const program = "parameters { real mu; real<lower=0> tau; real z; } model { mu ~ normal(-1.5, 4); target += exponential_lpdf(tau | 2); z ~ normal(mu, tau); }"
	settings := fitcore.DefaultSettings()
	settings.Warmup, settings.Draws = 20, 5
	fit, err := fitcore.Sample(t.Context(), fitcore.Request{Program: fitcore.File{Content: []byte(program)}, Settings: settings})
	if err != nil {
		t.Fatal(err)
	}
	priors, err := AdjustablePriors(t.Context(), fit)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, p := range append(priors, formulaPriors(nil, []fitcore.Prior{{Name: "a", Prior: "student_t(3, 0, 2.5) T[0, ]"}, {Name: "b", Prior: "flat"}})...) {
		got = append(got, fmt.Sprint(strings.Join(p.Pieces, "_"), p.Arguments))
	}
	want := []string{"mu ~ normal(_, _);[{location -1.5 4} {scale 4 0}]", "target += exponential_lpdf(tau | _);[{rate 2 0}]", "a ~ student_t(_, _, _) T[0, ][{degrees of freedom 3 0} {location 0 2.5} {scale 2.5 0}]"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
