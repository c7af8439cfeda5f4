package checks

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stats/diag"
)

func TestIntervalsOfWeightedAndTiedDraws(t *testing.T) {
	sample, _ := NewSample(new(diag.Workspace), []float64{3, 1}, []float64{2, 2})
	weighted := sample.Weighted([]float64{0.7, 0.1, 0.1, 0.1}, nil)
	got := []float64{sample.Below(2), sample.UpTo(2), sample.Quantile(0.5), weighted.Below(2), weighted.UpTo(2), weighted.Quantile(0.5)}
	if want := []float64{0.25, 0.75, 2, 0.1, 0.3, 3}; !floats.EqualApprox(got, want, 1e-12) {
		t.Errorf("got %v, want %v", got, want)
	}
	pit := make([]float64, 2000)
	for row := range pit {
		pit[row] = sample.Predict(2, 0.5, row).PIT
	}
	if slices.Min(pit) < 0.25 || slices.Max(pit) > 0.75 || math.Abs(stat.StdDev(pit, nil)-0.5/math.Sqrt(12)) > 0.01 {
		t.Errorf("the PIT of a tie runs from %v to %v, and should be uniform between 0.25 and 0.75", slices.Min(pit), slices.Max(pit))
	}
	if _, ok := NewSample(new(diag.Workspace), []float64{1, math.NaN()}); ok {
		t.Error("draws with a NaN gave a sample")
	}
}

// misplaced returns where n values of a standard normal fall in predictions with this mean and sd.
func misplaced(n int, mean, sd float64) (pit []float64) {
	for i := range n {
		pit = append(pit, distuv.Normal{Mu: mean, Sigma: sd}.CDF(distuv.UnitNormal.Quantile((float64(i)+0.5)/float64(n))))
	}
	return pit
}

func TestCoverageCurvesTellNarrowFromWide(t *testing.T) {
	for sd, want := range map[float64][2]bool{1: {false, false}, 0.8: {true, false}, 1.25: {false, true}} {
		curve := CoverageCurve(misplaced(1000, 0, sd))
		if got := [2]bool{curve.Short, curve.Over}; got != want {
			t.Errorf("with the sd %v, short and over are %v", sd, got)
		}
	}
}

func TestRanksSayWhatIsWrong(t *testing.T) {
	for posterior, want := range map[[2]float64]string{{0, 1}: "", {-0.5, 1}: "too low", {0.5, 1}: "too high", {0, 0.6}: "too narrow", {0, 1.6}: "too wide"} {
		var ranks []int
		for _, u := range misplaced(400, posterior[0], posterior[1]) {
			ranks = append(ranks, min(int(100*u), RankedDraws))
		}
		curve := RankCurve(ranks, RankBand(len(ranks), 1))
		if (curve.Short || curve.Over) != (want != "") || !strings.Contains(ReadRanks(ranks), want) {
			t.Errorf("a posterior %v reads %q, with short %v and over %v", posterior, ReadRanks(ranks), curve.Short, curve.Over)
		}
	}
}

func TestFoldsKeepGroupsWholeAndThePastApart(t *testing.T) {
	group := []float64{1, 2, 3, 1, 2, 4, 1, 5}
	folds, err := KFolds(group, 3, Stream(1, 0))
	if err != nil {
		t.Fatal(err)
	}
	var all []int
	for _, fold := range folds {
		all = append(all, fold.Test...)
		for _, seen := range fold.Train(len(group)) {
			if slices.ContainsFunc(fold.Test, func(row int) bool { return group[row] == group[seen] }) {
				t.Errorf("the fold %v sees row %d of its own group", fold.Test, seen)
			}
		}
	}
	if slices.Sort(all); !slices.Equal(all, lists.Indices(len(group))) {
		t.Errorf("the folds hold the rows %v", all)
	}
	if _, err := KFolds(group, 6, Stream(1, 0)); err == nil {
		t.Error("five groups made six folds")
	}
	future, err := FutureFolds(7, 3, 2, 20)
	if err != nil || len(future) != 2 || !slices.Equal(future[1].Train(7), lists.Indices(5)) || !slices.Equal(future[0].Ahead, []int{3, 4, 5, 6}) {
		t.Errorf("the future folds are %+v, %v", future, err)
	}
}

func TestJacobiansOfATransformedResponse(t *testing.T) {
	y := []float64{0.1, 0.25, 0.5, 0.8}
	for name, transform := range map[string]func(float64) float64{
		"the log": func(y float64) float64 { return 3 - math.Log10(y) }, "a rescaling": func(y float64) float64 { return 100 * y },
		"the square root": math.Sqrt, "the logit": func(y float64) float64 { return math.Log(y / (1 - y)) }, "": math.Tan,
	} {
		var z, want []float64
		for _, v := range y {
			z, want = append(z, transform(v)), append(want, math.Log(math.Abs(transform(v+1e-6)-transform(v-1e-6))/2e-6))
		}
		got, jacobian := LogJacobian(y, z)
		if got != name || name != "" && !floats.EqualApprox(jacobian, want, 1e-6) {
			t.Errorf("found %q with %v, want %q with %v", got, jacobian, name, want)
		}
	}
}

func bound(t *testing.T, text string) *Model {
	t.Helper()
	program, err := Compile(&source.File{Name: "model.stan", Text: text}, nil, 1)
	if err != nil {
		t.Fatal(err)
	}
	m, err := program.Bind(t.Context(), data.Set{"y": data.Real(50)})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestThePriorIsDrawnWithoutTheData(t *testing.T) {
	// Both are normal(3, 2), and the first can be run forwards.
	for statement, exact := range map[string]bool{"a ~ normal(3, 2);": true, "target += -square(a - 3) / 8;": false} {
		prior, err := NewPrior(t.Context(), bound(t, "data { real y; } parameters { real a; } model { "+statement+" y ~ normal(a, 1); }"), nil)
		if err != nil {
			t.Fatal(err)
		}
		var a []float64
		err = prior.Each(t.Context(), 2000, Stream(1, 0), func(x []float64) error {
			a = append(a, x[0])
			return nil
		})
		mean, sd := stat.MeanStdDev(a, nil)
		if err != nil || prior.Exact() != exact || math.Abs(mean-3) > 0.2 || math.Abs(sd-2) > 0.2 {
			t.Errorf("%s gives %v ± %v, exact %v, %v", statement, mean, sd, prior.Exact(), err)
		}
	}
	if _, err := NewPrior(t.Context(), bound(t, "data { real y; } parameters { real a; } model { y ~ normal(a, 1); }"), nil); err == nil {
		t.Error("a flat prior was drawn from")
	}
}
