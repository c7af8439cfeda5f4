package formula

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// ridge returns the residual sum of squares and the effective degrees of freedom of a fit whose smooth has the given penalty.
func ridge(d *Design, penalty float64) (squares, freedom float64) {
	fixed, y := d.Mean().Columns, d.Responses[0].Values.Numbers
	columns := slices.Concat(fixed, d.Responses[0].Parts[0].Smooths[0].Columns)
	plain, penalised := products(columns, columns), products(columns, columns)
	for j := len(fixed); j < len(columns); j++ {
		penalised.Set(j, j, plain.At(j, j)+penalty)
	}
	var b, hat mat.Dense
	if b.Solve(penalised, products(columns, [][]float64{y})) != nil || hat.Solve(penalised, plain) != nil {
		return math.NaN(), math.NaN()
	}
	residuals := slices.Clone(y)
	for j, column := range columns {
		floats.AddScaled(residuals, -b.At(j, 0), column)
	}
	return floats.Dot(residuals, residuals), mat.Trace(&hat)
}

// The references are gam's deviance without a penalty, which tests the basis, and at 4.5 degrees of freedom, which tests the penalty.
func TestSmoothsMatchMgcv(t *testing.T) {
	const tolerance = 2e-3 // the knots are weighted unevenly by up to 5e-4
	var text strings.Builder
	for i := 1; i <= 80; i++ {
		x, z := float64(i*37%101)/10, float64(i*i%23)/3
		fmt.Fprintf(&text, "%v,%v,%v\n", math.Sin(x)+math.Cos(z*x/8)+math.Sin(float64(i*i))/3, x, z)
	}
	data := csv("y,x,z\n" + text.String())
	for term, want := range map[string][]float64{"s(x)": {34.89893, 45.38413}, "s(x, z)": {2.402899, 58.03345}, "s(x, k = 5)": {36.07181, 39.43666}} {
		d := must(bind("y ~ "+term, data))
		free, _ := ridge(d, 0)
		low, high, smoothed := 1e-9, 1e9, 0.0
		for range 50 {
			var freedom float64
			middle := math.Sqrt(low * high)
			smoothed, freedom = ridge(d, middle)
			if freedom > 4.5 {
				low = middle
			} else {
				high = middle
			}
		}
		if !floats.EqualApprox([]float64{free, smoothed}, want, tolerance) {
			t.Errorf("%s leaves %v and %v, want %v", term, free, smoothed, want)
		}
	}
}

// On a grid, eigenvalues are equal in pairs. A stored fit needs the same basis from other rounding.
func TestSmoothOfAGridIsStable(t *testing.T) {
	var text strings.Builder
	for i := range 64 {
		fmt.Fprintf(&text, "%d,%d,%d\n", i*i%5, i%8, i/8)
	}
	columns := func(formula string) []float64 {
		return slices.Concat(must(bind(formula, csv("y,x,z\n"+text.String()))).Responses[0].Parts[0].Smooths[0].Columns...)
	}
	if !floats.EqualApprox(columns("y ~ s(x, z)"), columns("y ~ s(x * 0.1 + 0.7, z * 0.1 - 0.3)"), 1e-6) {
		t.Error("rounding changes the basis")
	}
}

func TestEventsAreReadAsSurvReadsThem(t *testing.T) {
	data := csv("time,zero,one,flag\n1,0,1,FALSE\n2,1,2,TRUE\n")
	for _, event := range []string{"zero", "one", "flag", "event = one == 2"} {
		if got := must(bind("Surv(time, "+event+") ~ 1", data)).Responses[0].Censored; !slices.Equal(got, []int8{RightCensored, NotCensored}) {
			t.Errorf("%s gives %v", event, got)
		}
	}
}

func TestSubsetKeepsTheNumbersOfRows(t *testing.T) {
	selected := must(Select(csv("y,age\n1,12\n2,\n0,30\n4,18\n"), "age >= 18"))
	if _, err := bind("log(y) ~ 1", selected); selected.Rows != 2 || err == nil || !strings.Contains(err.Error(), "row 4") {
		t.Errorf("%d rows give %v", selected.Rows, err)
	}
	for _, condition := range []string{"age", "age = 18", "age > 99", "TRUE"} {
		if _, err := Select(selected, condition); err == nil {
			t.Errorf("%s is taken for a condition", condition)
		}
	}
}

func TestBrmsTermsAreRefusedByName(t *testing.T) {
	data := csv("y,x,g\n1,0,a\n2,1,b\n3,2,a\n4,2.5,b\n")
	for text, want := range map[string]string{
		"y ~ gp(x)": "gp() is not available", "y | rate(x) ~ 1": "offset(log", "y ~ (1 | mm(g, g))": "mm() is not available", "y ~ (1 | gr(g, by = x))": "no place",
		"y ~ s(x)": "add k = 4", "y ~ s(x, bs = 'cc')": `"cc" is not available`, "y ~ s(x):g": "by = g", "y ~ mo(x)": "2.5 in row 5", "y ~ mo(g)": "order of the categories",
		"y ~ mi(x)": "needs a model", "Surv(y, x) ~ 1": "0 in row 2", "Surv(y, g) ~ 1": "which value is the event", "Surv(y, x, x > 1) ~ 1": "not before its stop",
		"bf(y ~ a * x + b, a ~ 1, nl = TRUE)": "b is neither", "bf(y ~ x, center = TRUE)": "no place", "bf(y ~ x) + nlf(a ~ x)": "nlf() is not available",
	} {
		if _, err := bind(text, data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", text, err, want)
		}
	}
}
