package workflow_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/fitcore/workspace"
)

func TestKFoldAgreesWithLoo(t *testing.T) {
	x, y := line(20)
	for name, r := range map[string]fitcore.Request{
		"program": regressionRequest("sigma ~ exponential(1)", x, y), "formula": formulaRequest(lineTable(x, y), "y ~ x", ""),
	} {
		r.Settings.Warmup = 200
		fit := sampled(t, r)
		loo := succeed(workflow.LooOf(t.Context(), fit))(t)
		cv := succeed(workflow.CrossValidate(t.Context(), fit, workflow.CrossValidationOptions{Folds: 20, Seed: 1}, nil))(t)
		// With a row to each fold both estimate the same number, and differ by Monte
		// Carlo error alone. In-sample scores would be higher by p_loo, about 3.
		wantNear(t, name, cv.Elpd, loo.ElpdLoo, 0.3)
		for i, row := range cv.Rows {
			wantNear(t, fmt.Sprint(name, " row ", row.Row), row.Elpd, loo.Pointwise.ElpdLoo[i], 0.2)
		}
	}
}

func TestGroupsAreLeftOutTogether(t *testing.T) {
	x, y := line(30)
	for i := range y {
		y[i] += 5 * float64(i%5)
	}
	r := formulaRequest(lineTable(x, y), "y ~ x + (1 | g)", "")
	r.Settings.Warmup, r.Settings.Draws = 200, 300
	fit := sampled(t, r)
	cv := succeed(workflow.CrossValidate(t.Context(), fit, workflow.CrossValidationOptions{Group: "g", Seed: 1}, nil))(t)
	for i, row := range cv.Rows {
		if row.Fold != cv.Rows[i%5].Fold {
			t.Errorf("row %d is in fold %d, apart from its group", row.Row, row.Fold)
		}
	}
	// A new group is about eight times less certain than a known one.
	if loo := succeed(workflow.LooOf(t.Context(), fit))(t); cv.Refits != 5 || cv.Elpd > loo.ElpdLoo-30 {
		t.Errorf("%d refits give an elpd of %v, against %v by row", cv.Refits, cv.Elpd, loo.ElpdLoo)
	}
}

const autoregression = `data { int N; vector[N] y; }
transformed data { real centre = %s; }
parameters { real<lower=-1, upper=1> phi; real<lower=0> sigma; }
model {
  sigma ~ exponential(1);
  y[2:N] ~ normal(centre + phi * (y[1:N - 1] - centre), sigma);
}
generated quantities {
  vector[N - 1] log_lik;
  for (n in 2:N) log_lik[n - 1] = normal_lpdf(y[n] | centre + phi * (y[n - 1] - centre), sigma);
}`

func TestLeaveFutureOutNeverSeesTheFuture(t *testing.T) {
	const changedFrom = 25
	x, y := line(30)
	options := workflow.CrossValidationOptions{Future: true, Start: 20, Step: 2, Seed: 1}
	for name, request := range map[string]func(y []float64) fitcore.Request{
		"program": func(y []float64) fitcore.Request {
			return stanRequest(fmt.Sprintf(autoregression, "5"), map[string]any{"N": len(y), "y": y})
		},
		"program that centres": func(y []float64) fitcore.Request {
			return stanRequest(fmt.Sprintf(autoregression, "mean(y)"), map[string]any{"N": len(y), "y": y})
		},
		"formula with knots": func(y []float64) fitcore.Request { // whose predictor has another future too
			return formulaRequest(lineTable(slices.Concat(x[:changedFrom], y[changedFrom:]), y), "y ~ ns(x, 3)", "")
		},
		"formula":         func(y []float64) fitcore.Request { return formulaRequest(lineTable(x, y), "y ~ x", "") },
		"formula with ar": func(y []float64) fitcore.Request { return formulaRequest(lineTable(x, y), "y ~ ar(1)", "") },
	} {
		other := slices.Clone(y)
		for i := changedFrom; i < len(y); i++ {
			other[i] = -20 * y[i]
		}
		var results [2]*workflow.CrossValidation
		for i, series := range [][]float64{y, other} {
			r := request(series)
			r.Settings.Warmup, r.Settings.Draws = 100, 100
			results[i] = succeed(workflow.CrossValidate(t.Context(), sampled(t, r), options, nil))(t)
		}
		for i, row := range results[0].Forecast {
			if other := results[1].Forecast[i]; row.Median != other.Median && name != "formula with knots" {
				t.Errorf("%s: row %d is forecast as %v, and %v with another future", name, row.Row, row.Median, other.Median)
			}
		}
		for i, row := range results[0].Rows {
			if same := row.Elpd == results[1].Rows[i].Elpd; same != (row.Row <= changedFrom) || row.Row != 21+i {
				t.Errorf("%s: row %d scores %v, and %v with another future", name, row.Row, row.Elpd, results[1].Rows[i].Elpd)
			}
		}
	}

	data := map[string]any{"N": len(y), "y": y}
	_, err := workflow.CrossValidate(t.Context(), sampled(t, stanRequest(fmt.Sprintf(autoregression, "y[N]"), data)), options, nil)
	wantRefusal(t, err, "would see the future")
	_, err = workflow.CrossValidate(t.Context(), sampled(t, formulaRequest(lineTable(x, y), "scale(y) ~ x", "")), options, nil)
	wantRefusal(t, err, "would see the future")
	_, err = workflow.CrossValidate(t.Context(), sampled(t, formulaRequest(lineTable(x, y), "y ~ ar(1)", "")), workflow.CrossValidationOptions{}, nil)
	wantRefusal(t, err, "leave out the future")
}

func logNormal(y, mean, variance float64) float64 {
	return -(y-mean)*(y-mean)/(2*variance) - math.Log(2*math.Pi*variance)/2
}

func TestRefitsOfProgramsMatchClosedForms(t *testing.T) {
	y := []float64{-1, 0, 1, 0.5, 3}
	const logLik = " generated quantities { vector[N] log_lik; for (n in 1:N) log_lik[n] = normal_lpdf(%s, 1); }"
	for name, tc := range map[string]struct {
		program string
		// want is the log density of a left-out value, given the mean and sd of the other four.
		want func(y, mean, sd float64) float64
	}{
		"a parameter for each row": {
			"parameters { vector[N] theta; real mu; } model { theta ~ normal(mu, 1); y ~ normal(theta, 1); }" + fmt.Sprintf(logLik, "y[n] | theta[n]"),
			func(y, mean, _ float64) float64 { return logNormal(y, mean, 2+2.0/4) },
		},
		"standardised observations": {
			"transformed data { vector[N] z = (y - mean(y)) / sd(y); } parameters { real mu; } model { z ~ normal(mu, 1); }" + fmt.Sprintf(logLik, "z[n] | mu"),
			func(left, mean, sd float64) float64 {
				return logNormal(left, mean, sd*sd*(1+1.0/4)) + math.Log(stat.StdDev(y, nil))
			},
		},
	} {
		fit := sampled(t, stanRequest("data { int N; vector[N] y; } "+tc.program, map[string]any{"N": len(y), "y": y}))
		for i, row := range succeed(workflow.CrossValidate(t.Context(), fit, workflow.CrossValidationOptions{Seed: 1}, nil))(t).Rows {
			mean, sd := stat.MeanStdDev(slices.Delete(slices.Clone(y), i, i+1), nil)
			wantNear(t, fmt.Sprint(name, ", row ", row.Row), float64(row.Elpd), tc.want(y[i], mean, sd), 0.2)
		}
	}
}

func TestForecastFanWidensAsAWalkDoes(t *testing.T) {
	const walk = `data { int N; vector[N] y; } parameters { real<lower=0.999, upper=1.001> sigma; } model { y[2:N] ~ normal(y[1:N - 1], sigma); }
generated quantities { vector[N] before = append_row(0, y[1:N - 1]); array[N] real y_rep = normal_rng(before, sigma);
  vector[N] log_lik; for (n in 1:N) log_lik[n] = normal_lpdf(y[n] | before[n], sigma); }`
	_, y := line(30)
	fit := sampled(t, stanRequest(walk, map[string]any{"N": len(y), "y": y}))
	cv := succeed(workflow.CrossValidate(t.Context(), fit, workflow.CrossValidationOptions{Future: true, Start: 20, Step: 10, Horizon: 9, Seed: 1}, nil))(t)
	if len(cv.Forecast) != 9 {
		t.Fatalf("%d rows are forecast", len(cv.Forecast))
	}
	for i, row := range cv.Forecast {
		// Of 500 paths, the median and the quartiles' distance have errors near 0.06 and 0.07 sd.
		sd := math.Sqrt(float64(i + 1))
		wantNear(t, "median", float64(row.Median), y[19], 0.25*sd)
		wantNear(t, "width", float64(row.Q75-row.Q25), 1.349*sd, 0.3*sd)
	}
}

func TestRefitLooIsExactAndKept(t *testing.T) {
	// Without its last observation, mu is normal(0, 1 / sqrt(3)), and that observation normal(0, sqrt(1/3 + 0.01)).
	const program = `data { int N; vector[N] y; vector[N] s; } parameters { real mu; } model { y ~ normal(mu, s); }
generated quantities { vector[N] log_lik; for (n in 1:N) log_lik[n] = normal_lpdf(y[n] | mu, s[n]); }`
	ws := succeed(workspace.Open(t.Context(), workspace.Options{Workspace: t.TempDir()}))(t)
	defer ws.Close()
	fit := succeed(ws.Fit(t.Context(), stanRequest(program, map[string]any{"N": 4, "y": []float64{-1, 0, 1, 0.8}, "s": []float64{1, 1, 1, 0.1}}), nil))(t)
	if got := succeed(workflow.LooOf(t.Context(), fit))(t).Unreliable; !slices.Equal(got, []int{4}) {
		t.Fatalf("unreliable observations %v, want the last", got)
	}
	succeed(workflow.RefitLoo(t.Context(), fit, workflow.CrossValidationOptions{Seed: 1}, nil))(t)
	loo, variance := succeed(workflow.LooOf(t.Context(), fit))(t), 1.0/3+0.01
	wantNear(t, "elpd", float64(loo.Pointwise.ElpdLoo[3]), -0.32/variance-math.Log(2*math.Pi*variance)/2, 0.15)
	if len(loo.Unreliable) > 0 || !slices.Equal(loo.Refitted, []int{4}) {
		t.Errorf("unreliable %v, refitted %v", loo.Unreliable, loo.Refitted)
	}
}
