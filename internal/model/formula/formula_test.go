package formula

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mixwell/mixwell/internal/model/table"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func bind(text string, t *table.Table) (*Design, error) {
	f, err := Parse(text)
	if err != nil {
		return nil, err
	}
	return f.Bind(t)
}

func csv(text string) *table.Table { return must(table.Read("t", []byte(text))) }

// checksums weighs each row differently, so that a wrong or misplaced entry shows.
func checksums(m *Matrix) []float64 {
	sums := make([]float64, len(m.Columns))
	for j, column := range m.Columns {
		for i, x := range column {
			sums[j] += math.Sin(float64(i+1)) * x
		}
	}
	return sums
}

func TestLevelsOfComputedText(t *testing.T) {
	data := csv("y,k\n1,2\n2,10\n3,30\n4,40\n5,50\n")
	for formula, want := range map[string]string{
		"y ~ as.character(k)":                                "as.character(k)2",
		"y ~ cut(k, quantile(k), include.lowest = TRUE) - 1": "cut(k, quantile(k), include.lowest = TRUE)(10,30]",
		"y ~ cut(k / IQR(k), c(0, 1, 2)) - 1":                "cut(k/IQR(k), c(0, 1, 2))(1,2]",
	} {
		if got := must(bind(formula, data)).Mean().Names[1]; got != want {
			t.Errorf("%s: the second column is %s, want %s", formula, got, want)
		}
	}
}

func TestDatesAsRReadsThem(t *testing.T) {
	d := must(bind("y ~ as.Date(day)", csv("y,day\n1,1970-01-03\n2,1970/2/1\n3,1971-01-01 23:30:00\n4,1971-01-02T01:00\n")))
	if got := d.Mean().Columns[1]; !slices.Equal(got, []float64{2, 31, 365, 366}) {
		t.Errorf("the days are %v", got)
	}
}

func TestDesignsMatchR(t *testing.T) {
	const tolerance = 1e-9 // the reference has 13 digits
	var reference struct {
		Cases []struct {
			Formula        string
			Names          []string
			Rows           int
			Checksums, New []float64
		}
	}
	if err := json.Unmarshal(must(os.ReadFile("testdata/designs.json")), &reference); err != nil {
		t.Fatal(err)
	}
	fitted, fresh := must(table.ReadFile("testdata/fitted.csv", "")), must(table.ReadFile("testdata/new.csv", ""))
	for _, want := range reference.Cases {
		t.Run(want.Formula, func(t *testing.T) {
			d, err := bind(want.Formula, fitted)
			if err != nil {
				t.Fatal(err)
			}
			d = must(bind(want.Formula, d.Table()))
			if !slices.Equal(d.Mean().Names, want.Names) || len(d.Rows) != want.Rows {
				t.Fatalf("%d rows of %q\nwant %d of %q", len(d.Rows), d.Mean().Names, want.Rows, want.Names)
			}
			if got := checksums(d.Mean()); !floats.EqualApprox(got, want.Checksums, tolerance) {
				t.Errorf("checksums are %v\nwant %v", got, want.Checksums)
			}
			if got := checksums(must(d.Apply(fresh)).Mean()); len(want.New) > 0 && !floats.EqualApprox(got, want.New, tolerance) {
				t.Errorf("checksums of the new rows are %v\nwant %v", got, want.New)
			}
		})
	}
}

func TestNewRowsReuseTheFittedStatistics(t *testing.T) {
	fitted := must(table.ReadFile("testdata/fitted.csv", ""))
	d := must(bind("y ~ I(x - mean(x)) + I(scale(x)^2) + poly(scale(z), 2) + cut(x, 3) + relevel(a, ref = 'low') + factor(k)", fitted))
	one := must(d.Apply(fitted.Subset([]int{1})))
	for j, column := range d.Mean().Columns {
		if got := one.Mean().Columns[j][0]; got != column[1] {
			t.Errorf("%s is %v alone and %v among the fitted rows", d.Mean().Names[j], got, column[1])
		}
	}
}

func TestGroupsAndAdditions(t *testing.T) {
	d := must(bind("cbind(y, n - y) | cens(upper = n) + weights(2) ~ x + (x || a/b) + ar(2, time = x)\nsigma ~ a",
		csv("y,n,x,a,b\n1,5,1,p,1\n2,6,2,p,2\n3,7,3,q,1\n4,NA,4,q,2\n")))
	frame := must(d.Apply(csv("n,x,a,b\n9,1,q,2\n8,1,p,1\n")))
	got := fmt.Sprint(d.Terms, d.Lags, d.Responses[0].Trials, d.Weights, d.Responses[0].Censoring, d.Responses[0].Parts[1].Matrix.Names, d.Notes, frame.Responses[0].Trials, frame.Responses[0].Parts[0].Groups[1].Factor.Levels, frame.Responses[0].Parts[0].Groups[1].Factor.Codes)
	want := "[x (x || a) (x || b:a) ar(2, time = x) sigma ~ a] 2 [5 6 7] [2 2 2] {[] [5 6 7]} [(Intercept) aq] [3 of 4 rows used. Dropped row 5, where n is missing.] [9 8] [1:p 1:q 2:p 2:q] [3 0]"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestDatesBecomeDays(t *testing.T) {
	d := must(bind("y ~ 0 + I(as.Date(day) - as.Date('2024-02-28'))", csv("y,day\n1,2024-03-01\n2,2023-02-28\n")))
	if got := d.Mean().Columns[0]; !slices.Equal(got, []float64{2, -365}) {
		t.Errorf("the days are %v", got)
	}
}

func TestResponseOriginGivesTheJacobian(t *testing.T) {
	_, logSlope, _ := must(bind("log(y) ~ 1", csv("y\n0.5\n40\n"))).ResponseOrigin()
	if want := []float64{-math.Log(0.5), -math.Log(40)}; !floats.EqualApprox(logSlope, want, 1e-8) {
		t.Errorf("log slopes are %v, want %v", logSlope, want)
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	data := csv("y,x,g,same,typo\n1,0,a,s,1\n2,-1,b,s,2\n3,2,a,s,two\n")
	for text, want := range map[string]string{
		"":                                      "starts with its response",
		"y":                                     `needs a "~"`,
		"y ~ x +":                               `"+" must be followed`,
		"y ~ (x":                                `no closing ")"`,
		"y ~ x g":                               "backticks",
		"y ~ `x":                                "closing ` is missing",
		"Y ~ x":                                 `did you mean "y"`,
		"y ~ x/2":                               "inside I()",
		"y ~ log(x)":                            "-Inf in row 2, where x is 0",
		"y ~ sqrt(x)":                           "NaN in row 3",
		"y ~ sqrt(g)":                           "g is text",
		"y ~ same":                              "only the level",
		"y ~ typo":                              `row 4 holds "two"`,
		"y ~ poly(x, 3)":                        "degree must be less",
		"y ~ lgo(x)":                            `no function "lgo"`,
		"y ~ log(x, 2, 3)":                      "no place for this argument",
		"y ~ relevel(g, 'c')":                   `no level "c"`,
		"y ~ x + 1 | g":                         "its own brackets",
		"y ~ (1 | g) + (x | g)":                 "in two terms",
		"y ~ y + x":                             "is the response",
		"y | censor(0) ~ x":                     "cannot follow the response",
		"y | trunc(2, 1) ~ x":                   "not below the upper",
		"y ~ mean(x, TRUE)":                     "is trim",
		"y ~ var(x, TRUE)":                      "as many values",
		"y ~ sd(x, y)":                          "must be fixed",
		"y ~ pmin(x, 5, na.r = TRUE)":           "no place for this argument",
		"y ~ log(x = y, x = 2)":                 "given twice",
		"y ~ ns(y, 2, Bo = 1, B = 2)":           "no place for this argument",
		"y ~ factor(g, l = 'a')":                "levels or labels",
		"y ~ factor(g, nmax = 1)":               "no place for this argument",
		"y ~ as.factor(g, c('b', 'a'))":         "no place for this argument",
		"y ~ I(x %in% c(2, use.names = F))":     "no place for this argument",
		"y ~ I(x > quantile(x, 0.5, type = 1))": "type = 7",
		"y ~ I(x - mean(c(x, NA), na.rm = FALSE))": "has missing values",
		"y ~ as.numeric(g)":                        `as.numeric(factor(g, levels = c("a", "b")))`,
		"y ~ factor(g, levels = c('A', 'b'))":      `no row has the level "A"`,
		"y ~ relevel(g, c('a', 'b'))":              "single level",
		"y ~ I(x == 7100000000000000001)":          "put it in quotes",
		"y ~ I(as.Date(x) > '01/02/2024')":         "only one way",
		"y ~ cut(as.Date(x), 'month')":             "does not take dates",
		"as.Date(y) ~ x":                           "is a date",
		"y | cens(0) ~ x":                          "must be a column",
		"y | cens(x) ~ 1":                          "upper end is not given",
		"y | cens(x, x) ~ 1":                       "above the response",
		"y | cens(g) ~ 1":                          "g is a in row 2",
		"y | cens(x, lower = 0) ~ 1":               "either an indicator or named bounds",
		"y | cens(lower = 0, lb = 1) ~ 1":          "the same argument",
		"y ~ x; log(x) ~ g":                        "for a parameter",
		strings.Repeat("(", 10_000):                "nested more than",
	} {
		if _, err := bind(text, data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q gives %v, want %q", text, err, want)
		}
	}
	if _, err := must(bind("y ~ g", data)).Apply(csv("g\nc\n")); err == nil || !strings.Contains(err.Error(), `level "c"`) {
		t.Errorf("an unseen level gives %v", err)
	}
}

func FuzzBind(f *testing.F) {
	f.Add("log(y) | cens(lower = 1) ~ (x + a)^2 + ns(z, df = 3) + (1 | b); sigma ~ cut(x, 2)")
	f.Add("cbind(k, 10 - k) ~ ifelse(ok, 'a', b) + poly(x, 2):relevel(a, 2) + I(k %in% 1:2) + ar(1)")
	fitted, fresh := must(table.ReadFile("testdata/fitted.csv", "")), must(table.ReadFile("testdata/new.csv", ""))
	f.Fuzz(func(t *testing.T, text string) {
		d, err := bind(text, fitted)
		if err != nil {
			return
		}
		d.ResponseOrigin()
		if frame, err := d.Apply(fresh); err == nil && !slices.Equal(frame.Mean().Names, d.Mean().Names) {
			t.Errorf("new rows have the columns %q, the fitted ones %q", frame.Mean().Names, d.Mean().Names)
		}
	})
}
