package draws

import (
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func testIndex() *Index {
	var variables []Variable
	for i, name := range []string{
		"mu", "theta[1]", "theta[2]", "theta[3]", "theta[10]", "Omega[1,1]", "Omega[2,1]", "Omega[1,2]", "Omega[2,2]",
		"poly(x, 2)1", "cityParis, Texas", "cityParis", "sd_g[(Intercept)]", "sd_h[x]", "r_g[a,x]", "r_g[b,x]", "I(a * b)",
	} {
		variables = append(variables, NewVariable(name, Parameter))
		variables[i].Column = i
	}
	return NewIndex(variables)
}

func TestSelect(t *testing.T) {
	for pattern, want := range map[string]string{
		"":                           "",
		"theta":                      "theta[1] | theta[2] | theta[3] | theta[10]",
		"theta[*]":                   "theta[1] | theta[2] | theta[3] | theta[10]",
		"theta[2:3], mu":             "theta[2] | theta[3] | mu",
		"theta[3:]":                  "theta[3] | theta[10]",
		"mu,mu,,theta[1]":            "mu | theta[1]",
		"Omega[1,2],mu":              "Omega[1,2] | mu",
		"Omega[1, 2]":                "Omega[1,2]",
		"Omega[*,2],mu":              "Omega[1,2] | Omega[2,2] | mu",
		"Omega[2]":                   "Omega[2,1] | Omega[2,2]",
		"poly(x, 2)1,mu":             "poly(x, 2)1 | mu",
		"cityParis, Texas,cityParis": "cityParis, Texas | cityParis",
		"sd_*":                       "sd_g[(Intercept)] | sd_h[x]",
		"r_g[*,x]":                   "r_g[a,x] | r_g[b,x]",
		"I(a * b)":                   "I(a * b)",
	} {
		selected, err := testIndex().Select(pattern)
		if got := strings.Join(Names(selected), " | "); got != want || err != nil {
			t.Errorf("Select(%q) = %s, %v; want %s", pattern, got, err, want)
		}
	}
}

func TestSelectExplainsWhatItCannotFind(t *testing.T) {
	for pattern, want := range map[string]string{
		"thetta":    `did you mean "theta"`,
		"theta[4]":  "runs from theta[1] to theta[10]",
		"mu,zzzzzz": "the fit has mu, theta, Omega",
	} {
		if _, err := testIndex().Select(pattern); !errors.Is(err, ErrUnknown) || !strings.Contains(err.Error(), want) {
			t.Errorf("Select(%q) gave %v, want %q", pattern, err, want)
		}
	}
}

func FuzzSelect(f *testing.F) {
	for _, seed := range []string{"theta[1:5]", "Omega[*,2],mu", "[,(", "sd_*\xff"} {
		f.Add(seed)
	}
	index := testIndex()
	f.Fuzz(func(t *testing.T, pattern string) {
		selected, _ := index.Select(pattern)
		if names := Names(selected); len(slices.Compact(slices.Sorted(slices.Values(names)))) != len(names) {
			t.Errorf("Select(%q) repeats a variable: %v", pattern, names)
		}
	})
}

func TestVariablesSurviveEncoding(t *testing.T) {
	want := testIndex().Variables()
	want[2].Lower, want[3].Integer, want[4].Block, want[5].Line = 0, true, Generated, 7
	content, err := Encode(want)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := Decode(content); !slices.Equal(got, want) {
		t.Errorf("Decode = %v, %v", got, err)
	}
}

func TestNumbersInJSON(t *testing.T) {
	text, err := json.Marshal(Numbers([]float64{math.NaN(), math.Inf(1), math.Inf(-1), 0.1, 2e-320}))
	if want := `[null,"Inf","-Inf",0.1,2e-320]`; string(text) != want {
		t.Errorf("Marshal = %s, %v; want %s", text, err, want)
	}
	rapid.Check(t, func(t *rapid.T) {
		want := math.Float64frombits(rapid.Uint64().Draw(t, "bits"))
		var got Number
		text, _ := json.Marshal(Number(want))
		if err := json.Unmarshal(text, &got); err != nil || cmp.Compare(float64(got), want) != 0 {
			t.Fatalf("%v came back as %v, %v", want, got, err)
		}
	})
}
