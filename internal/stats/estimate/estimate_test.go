package estimate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mixwell/mixwell/internal/model/table"
)

// The maintained arm of the leukaemia trial of Embury and others (1977), which R's survival has as aml.
func TestKaplanMeierOfAKnownTrial(t *testing.T) {
	m := &Model{Table: &table.Table{}}
	for i, time := range []float64{161, 9, 13, 13, 18, 23, 28, 31, 34, 45, 48} {
		m.Rows, m.Followed = append(m.Rows, i), append(m.Followed, FollowUp{Time: time, Event: !slices.Contains([]int{0, 3, 6, 9}, i)})
	}
	got := m.KaplanMeier(nil)[""]
	want := []float64{1, 10. / 11, 9. / 11, 9. / 11 * 7 / 8, 9. / 11 * 6 / 8, 9. / 11 * 0.6, 9. / 11 * 0.45, 9. / 11 * 0.225, 9. / 11 * 0.225}
	if !slices.Equal(got.Times, []float64{0, 9, 13, 18, 23, 31, 34, 48, 161}) || !floats.EqualApprox(got.Survival, want, 1e-12) {
		t.Errorf("the steps are %v at %v", got.Survival, got.Times)
	}
	if at := []float64{got.AtRisk(0), got.AtRisk(13), got.AtRisk(14), got.AtRisk(200)}; !slices.Equal(at, []float64{11, 10, 8, 0}) {
		t.Errorf("the numbers at risk are %v", at)
	}
}

func TestCondensedRowsKeepTheAverage(t *testing.T) {
	const n = 20_000
	rng, members, scores, want := rand.New(rand.NewPCG(1, 2)), make([]member, n), make([]float64, n), 0.0
	for i := range members {
		members[i], scores[i] = member{i, float64(i%3) / (n - 1)}, rng.Float64()
		want += members[i].weight * scores[i]
	}
	got, weight := 0.0, 0.0
	for _, m := range condensed(members, scores, leastSketchRows) {
		got, weight = got+m.weight*scores[m.row], weight+m.weight
	}
	// A random sample of that size would be off by 0.026.
	if math.Abs(got-want) > 0.001 || math.Abs(weight-1) > 1e-12 {
		t.Errorf("the average is %v with a weight of %v, want %v", got, weight, want)
	}
}

func TestASpecSurvivesItsQuery(t *testing.T) {
	want := Spec{
		Contrast: "a=b", Values: []string{"x, y", "z"}, Pairs: true, Scale: Ratio, Slope: "s", By: []string{"c,d", "e"}, Between: "f", Set: []string{"g=1,5", "g=2"},
		Sheet: "2", Weights: "n", Groups: New, Survival: []float64{0.5, 365}, MedianSurvival: true, RestrictedMean: 3, Parameter: "nu", Response: "y",
		Level: 0.9, Above: new(0.0), Rope: []float64{-1e-7, 1},
	}
	if got, err := Parse(want.Query()); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v (%v), want %+v", got, err, want)
	}
}

func TestMonthlySeriesGoOnByTheCalendar(t *testing.T) {
	// 30 November and 31 December 2023, and then 31 January, 29 February and 31 March.
	s := &Series{Date: true, Times: []float64{19691, 19722}}
	if got := s.nextTimes(3); !slices.Equal(got, []float64{19753, 19782, 19813}) {
		t.Errorf("the days are %v", got)
	}
}

func TestAFewMediansThatAreNotReachedLeaveTheirComparisonDefined(t *testing.T) {
	for unreached, want := range map[int]string{2: "1", 3: "NaN"} {
		medians := slices.Concat(slices.Repeat([]float64{math.Inf(1)}, unreached), slices.Repeat([]float64{5}, 200-unreached))
		p := &plan{Spec: Spec{MedianSurvival: true}}
		ratios, err := p.compare(Ratio, medians, medians)
		if err != nil || fmt.Sprint(ratios[0]) != want {
			t.Errorf("with %d of 200 not reached, their ratio is %v, want %s: %v", unreached, ratios[0], want, err)
		}
	}
}

func TestARangeIsGivenInFewDigits(t *testing.T) {
	in := &Input{Column: &table.Column{Name: "x", Kind: table.Number}, Distinct: []float64{1. / 3, 2. / 3}}
	for x, want := range map[float64]string{12345678.9: "x = 12345679 lies outside the fitted rows, in which it runs from 0.333333 to 0.666667.", 0.6666667: "to 0.6666666666"} {
		if got := in.outside(x, x); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
