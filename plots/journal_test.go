package plots

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/base/lists"
)

func (s *studio) formulaFit(formula, family, header string, rows int, row func(i int) string) *fitcore.Fit {
	settings := fitcore.DefaultSettings()
	settings.Seed, settings.Chains, settings.Warmup, settings.Draws = 1, 2, 300, 400
	table := header + "\n" + strings.Join(lists.Map(lists.Indices(rows), row), "\n")
	fit, err := fitcore.Sample(s.Context(), fitcore.Request{
		Data: fitcore.File{Name: "t.csv", Content: []byte(table)}, Formula: &fitcore.Formula{Text: formula, Family: family}, Settings: settings,
	})
	if err != nil {
		s.Fatal(err)
	}
	return fit
}

func TestJournalFiguresShowWhatWasSimulated(t *testing.T) {
	s := newStudio(t, 0, 0)
	// The times are the quantiles of exponential distributions with the means 1 and 2.
	trial := s.formulaFit("Surv(time, died) ~ arm", "weibull", "time,died,arm", 400, func(i int) string {
		time := -float64(1+i%2) * math.Log((float64(i/2)+0.5)/200)
		return fmt.Sprintf("%g,%t,%c", min(time, 3), time < 3, 'a'+i%2)
	})
	saved, err := workflow.SaveEstimate(t.Context(), trial, "ratio", workflow.Estimand{Contrast: "arm", Scale: "ratio", Survival: []float64{1}})
	if err != nil {
		t.Fatal(err)
	}
	studies := s.formulaFit("y | se(se) ~ 1 + (1 | study)", "", "y,se,study", 9, func(i int) string { return fmt.Sprintf("%g,0.1,s%d", float64(i)/8, i) })
	grades := s.formulaFit("grade ~ arm", "ordinal", "grade,arm", 400, func(i int) string { return fmt.Sprintf("%c,%c", "11231233"[i%8], 'a'+i/4%2) })
	series := s.formulaFit("y ~ year + ar(time = year)", "", "y,year", 60, func(i int) string { return fmt.Sprintf("%g,%d", float64(i)+s.rng.NormFloat64(), 1900+2*i) })
	for _, tc := range []struct {
		fit              *fitcore.Fit
		kind, query, row string
		column           int
		want, tolerance  float64
		text             string
	}{
		{trial, "survival", "", "b model 3", 3, math.Exp(-1.5), 0.02, "Number at risk"},
		{trial, "survival", "", "a Kaplan-Meier 3", 3, 0.05, 1e-9, "200"},
		{trial, "effects", "survival=1", "arm b", 3, math.Exp(-0.5), 0.02, "surviving to 1"},
		{trial, "effects", "parameter=shape", "arm b", 3, 1, 0.05, "shape"},
		{grades, "ppc-density", "", " 3", 2, 150, 1e-9, "grade"},
		{trial, "survival", "label=arm[b]=Drug&label=arm=Arm", "b model 3", 3, math.Exp(-1.5), 0.02, "Arm = a"},
		{trial, "effects", "survival=1&label=arm[b]=Drug", "arm b", 3, math.Exp(-0.5), 0.02, "Drug"},
		{saved.Fit, "contrasts", "label=arm[b]=Drug&label=arm=Arm", "Ratio", 2, math.Exp(0.5), 0.08, "Arm: Drug / a"},
		{trial, "contrasts", "", "Time ratio", 2, 2, 0.1, "Time ratio"},
		{saved.Fit, "contrasts", "", "Ratio", 2, math.Exp(0.5), 0.08, "arm: b / a"},
		{studies, "forest", "", "s8 own", 3, 1 - 0.196, 1e-4, "A new study"},
		{studies, "forest", "exponentiate=1", "Pooled pooled", 2, math.Exp(0.5), 0.08, "Pooled"},
		{grades, "categories", "", "arm b 3", 3, 0.5, 0.04, "Probability"},
		{series, "forecast", "ahead=10", " 2038", 4, 69, 1, "extrapolates"},
	} {
		figure, found := drawn(t, tc.kind, tc.query, tc.fit), math.NaN()
		for _, row := range numbers(t, figure) {
			if strings.HasPrefix(strings.Join(row, " "), tc.row+" ") {
				found, _ = strconv.ParseFloat(row[tc.column], 64)
			}
		}
		if !(math.Abs(found-tc.want) < tc.tolerance) || !strings.Contains(labels(t, figure), tc.text) || !figure.Kind.Applies(t.Context(), tc.fit) {
			t.Errorf("%s: %s is %v, want %v, and %q among:\n%s", tc.kind, tc.row, found, tc.want, tc.text, labels(t, figure))
		}
		if *gallery != "" {
			if err := os.WriteFile(filepath.Join(*gallery, "journal-"+tc.kind+".png"), written(t, figure, "png"), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestEventsWithoutATimeGetNoKaplanMeierCurve(t *testing.T) {
	fit := newStudio(t, 0, 0).formulaFit("time | cens(side) ~ 1", "weibull", "time,side", 30, func(i int) string {
		return fmt.Sprintf("%d,%s", 1+i, []string{"none", "left", "right"}[i%3])
	})
	figure := drawn(t, "survival", "", fit)
	if text := labels(t, figure); strings.Contains(text, "Number at risk") || !strings.Contains(text, "There is no Kaplan–Meier") {
		t.Errorf("the figure says:\n%s", text)
	}
}

func TestAFormulaEditedAsStanShowsItsCoefficientsFirst(t *testing.T) {
	s := newStudio(t, 0, 0)
	formula := s.formulaFit("y ~ x", "", "y,x", 30, func(i int) string { return fmt.Sprintf("%g,%d", s.rng.NormFloat64(), i) })
	r, err := workflow.AsStan(t.Context(), formula)
	if err != nil {
		t.Fatal(err)
	}
	program, err := fitcore.Sample(t.Context(), r)
	if err != nil {
		t.Fatal(err)
	}
	ordered, _ := DefaultOrder(program)
	if got := fmt.Sprintln(ordered[0].Name, ordered[1].Name, ordered[2].Name); got != "b_Intercept b_x sigma\n" {
		t.Errorf("the first variables are %s", got)
	}
}
