package plots

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/integrate"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workspace"
	"github.com/mixwell/mixwell/internal/base/lists"
)

func TestDensityMatchesKnownOnes(t *testing.T) {
	type distribution interface {
		Quantile(float64) float64
		Prob(float64) float64
	}
	for name, tc := range map[string]struct {
		distribution
		at        []float64
		tolerance float64 // relative; the kernel's bias, which is larger at a sloping bound or across long tails
	}{
		"normal":      {distuv.Normal{Mu: 1e6, Sigma: 2}, []float64{1e6 - 2, 1e6, 1e6 + 3}, 0.02},
		"uniform":     {distuv.Uniform{Min: 0, Max: 1}, []float64{0.001, 0.5, 0.999}, 0.02},
		"exponential": {distuv.Exponential{Rate: 1}, []float64{0.001, 1, 3}, 0.12},
		"Cauchy":      {distuv.StudentsT{Sigma: 1, Nu: 1}, []float64{0, 1, 10}, 0.1},
	} {
		values := sampleOf(lists.Map(midpoints(evenly(0, 1, 10001)), tc.Quantile))
		lo, hi, outside := values.window()
		density := values.density(lo, hi)
		for _, x := range tc.at {
			if got, want := density.at(x), tc.Prob(x); math.Abs(got/want-1) > tc.tolerance {
				t.Errorf("%s at %g: %g, want %g", name, x, got, want)
			}
		}
		if got, want := integrate.Trapezoidal(density.x, density.y), 1-float64(outside)/1e4; math.Abs(got-want) > 1e-6 || lo < values[0] || outside > 200 {
			t.Errorf("%s: area %g, want %g; from %g, with %d left out", name, got, want, lo, outside)
		}
	}
}

func TestDensityKeepsModesApart(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	values := sampleOf(lists.Map(lists.Indices(4000), func(i int) float64 { return 20*float64(i%2) + rng.NormFloat64() }))
	if got, want := values.density(values[0], values[3999]).at(0), distuv.UnitNormal.Prob(0)/2; math.Abs(got/want-1) > 0.2 {
		t.Errorf("the mode has height %g, want %g", got, want)
	}
}

func TestTiedRanksAreLevel(t *testing.T) {
	chain := lists.Map(lists.Indices(1000), func(i int) float64 { return indicator(i%10 == 0) })
	for _, ranks := range rankShares([][]float64{chain, slices.Clone(chain)}) {
		for bin, share := range sampleOf(ranks).shares(evenly(0, 1, 11)) {
			if math.Abs(share-0.1) > 0.03 {
				t.Errorf("bin %d holds %g of the draws", bin, share)
			}
		}
	}
}

// ramp is a fit whose variable counts the iterations, and whose last draws diverge.
func ramp(t *testing.T) *fitcore.Fit {
	s := newStudio(t, 101, 10)
	return s.fit(fitcore.Request{Name: "ramp"},
		s.column("a", func(chain, i int) float64 { return float64(1000*chain + i + 1) }),
		s.column("b", func(chain, i int) float64 { return -float64(1000*chain + i + 1) }),
		s.column("divergent__", func(_, i int) float64 { return indicator(i < 0 || i >= 99) }))
}

func TestFiguresShowTheChosenDraws(t *testing.T) {
	fit := ramp(t)
	for _, tc := range []struct{ kind, query, rows, label string }{
		{"trace", "variables=a&hide=1,3,4&from=3&to=4", "[[a 2 3 1003] [a 2 4 1004]]", "Showing 1 of 4 chains."},
		{"trace", "variables=a&hide=2,3,4&warmup=1&from=-1&to=1", "[[a 1 -1 -1] [a 1 0 0] [a 1 1 1]]", "Warm-up"},
		{"trace", "variables=a&hide=2,3,4&transform=square:a&from=9&to=9&label=a=A", "[[square(a) 1 9 81]]", "square(A)"},
		{"intervals", "variables=a&hide=2,3,4&level=0.75&warmup=1&to=5", "[[a 13.5 26 51 76 88.5]]", "75% interval"},
		{"correlation", "variables=a,b", "", "−1.00"},
		{"scatter", "variables=a,b&warmup=1", "", "8 divergences"},
		{"scatter", "brush=1:20:iteration:&brush=11:1015::a", "", "25 selected draws"},
		{"divergences", "hide=1", "", "6 divergences: 2 in chain 2, 2 in chain 3, 2 in chain 4."},
		{"histogram", "title=Mine&xlabel=Across", "", "Across"},
	} {
		figure := drawn(t, tc.kind, tc.query, fit)
		if got := fmt.Sprint(numbers(t, figure)); tc.rows != "" && got != tc.rows {
			t.Errorf("%s?%s has the numbers %s, want %s", tc.kind, tc.query, got, tc.rows)
		}
		if got := labels(t, figure); !strings.Contains(got, tc.label) {
			t.Errorf("%s?%s lacks %q in:\n%s", tc.kind, tc.query, tc.label, got)
		}
	}
}

func TestRefusalsSayWhy(t *testing.T) {
	fit := ramp(t)
	for _, tc := range []struct {
		kind    string
		options Options
		want    string
	}{
		{"pie", Options{}, "violin"},
		{"trace", Options{Variables: []string{"c"}}, `"c"`},
		{"trace", Options{Hidden: []int{1, 2, 3, 4}}, "every chain is hidden"},
		{"trace", Options{From: new(500)}, "from 1 to 101"},
		{"energy", Options{}, "no column energy__"},
		{"recovery", Options{}, "--truth"},
		{"coverage", Options{}, "no data"},
		{"pareto-k", Options{}, "log_lik"},
		{"elpd", Options{}, "two or more"},
	} {
		_, err := Draw(t.Context(), fit, tc.kind, tc.options)
		if err == nil || !strings.Contains(err.Error(), tc.want) || errors.Is(err, ErrUnknownKind) != (tc.kind == "pie") {
			t.Errorf("%s gave %v, want a mention of %q", tc.kind, err, tc.want)
		}
	}
}

func TestOddVariablesAreExplained(t *testing.T) {
	fit := newStudio(t, 100, 0).odd()
	text := strings.ReplaceAll(labels(t, drawn(t, "density", "", fit)), "\n", "")
	for _, want := range append([]string{"Constant at 1e16.", "No draw is a finite number.", "8 draws of some_inf"}, oddNames...) {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in %s", want, text)
		}
	}
	if got := numbers(t, drawn(t, "intervals", "variables=%3D1%2B1", fit))[0][0]; got != "'=1+1" {
		t.Errorf("the CSV names it %q", got)
	}
}

func TestDefaultViewPutsMainParametersFirst(t *testing.T) {
	s := newStudio(t, 20, 0)
	fit := s.fit(fitcore.Request{Name: "wide"}, append(s.array("u", 300), s.normal("(Intercept)", 900, 50), s.normal("sigma", 1, 0.1))...)
	figure := drawn(t, "intervals", "", fit)
	rows := numbers(t, figure)
	if len(rows) != 12 || rows[0][0] != "(Intercept)" || rows[1][0] != "sigma" || figure.Pages != 26 {
		t.Errorf("%d rows on %d pages, starting with %v", len(rows), figure.Pages, rows[:2])
	}
	if panels := figure.chart.Panels; len(panels) != 2 || len(panels[0].Y.Categories) != 1 {
		t.Errorf("the intercept must have an axis of its own, among %d", len(panels))
	}
}

func TestChecksCatchAWrongModelAndPassARightOne(t *testing.T) {
	s := newStudio(t, 100, 0)
	right, narrow := s.regression("right", 300, 1, s.noisy(1), s.noisy(1)), s.regression("narrow", 300, 1, s.noisy(2), s.noisy(1))
	value := func(cell string) float64 { v, _ := strconv.ParseFloat(cell, 64); return v }
	for fit, wrong := range map[*fitcore.Fit]bool{right: false, narrow: true} {
		if p := value(numbers(t, drawn(t, "ppc-stat", "stat=sd", fit))[0][3]); (p < 0.01) != wrong {
			t.Errorf("%s: p of the standard deviation is %g", fit.Name, p)
		}
		figure := drawn(t, "coverage", "", fit)
		rows, inside := numbers(t, figure), 0.0
		for _, row := range rows {
			inside += indicator(value(row[4]) <= value(row[3]) && value(row[3]) <= value(row[6])) / 3
		}
		ordered := slices.IsSorted(lists.Map(rows, func(row []string) float64 { return value(row[5]) }))
		if (inside < 85) != wrong || !ordered || !strings.Contains(figure.Alt, fmt.Sprintf("%.1f%% of 300", inside)) {
			t.Errorf("%s: %g%% inside, ordered %v, but the text is %q", fit.Name, inside, ordered, figure.Alt)
		}
	}
	overconfident := s.regression("bold", 600, 1, s.coin, func(logit float64) float64 { return s.coin(4 * logit) })
	if text := labels(t, drawn(t, "ppc-calibration", "", overconfident)); !strings.Contains(text, "Outside the band") {
		t.Error("an overconfident classifier stays inside the band")
	}
	censor := func(mean float64) float64 { return max(s.noisy(1)(mean), 0) }
	if alt := drawn(t, "ppc-density", "", s.regression("tobit", 100, 1, censor, censor)).Alt; !strings.Contains(alt, "Exactly 0,") {
		t.Errorf("the pile at the bound is not reported in %q", alt)
	}
}

func BenchmarkDraw(b *testing.B) {
	for _, size := range []struct{ draws, variables int }{{1000, 10}, {100_000, 10}, {100, 100_000}} {
		s := newStudio(b, size.draws, 0)
		tau := s.normal("tau", 2, 1)
		fit := s.fit(fitcore.Request{Name: "fit"}, slices.Concat(s.samplerColumns(tau), s.array("beta", size.variables), []workspace.Column{tau})...)
		for _, kind := range Kinds() {
			if kind.Group == Comparison || !kind.Applies(b.Context(), fit) {
				continue
			}
			b.Run(fmt.Sprintf("%dx%d/%s", size.draws, size.variables, kind.Name), func(b *testing.B) {
				for b.Loop() {
					_ = drawn(b, kind.Name, "", fit).Write(io.Discard, "svg")
				}
				b.ReportMetric(float64(len(written(b, drawn(b, kind.Name, "", fit), "svg")))/1000, "kB")
			})
		}
	}
}
