package web

import (
	"html"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
)

func TestTypedDataAreStanValuesOrATable(t *testing.T) {
	s := newTestServer(t, Options{})
	const program = "data { int N; vector[N] y; } parameters { real mu; } model { y ~ normal(mu, 1); }"
	for _, data := range []string{` {"N": 2, "y": [1, 2]}`, "# a comment\nN <- 2\ny <- c(1, 2)", "\"N\" <-\n2\ny = c(1, 2)", "y\n1\n2\n", "y\tnote\n1\ta=b\n2\t{"} {
		if w := postForm(t, s, "/api/fits", "program", program, "data-text", data); w.Code != 200 {
			t.Errorf("%q was refused: %s", data, w.Body)
		}
	}
}

func TestAnEditTakesOverWhatItDoesNotReplace(t *testing.T) {
	s := newTestServer(t, Options{})
	const program, truth = "functions {\n#include half.stan\n} data { real y; } parameters { real mu; } model { mu ~ normal(0, 9); y ~ normal(half(mu), 1); }", `{"mu": 1}`
	file := func(name, text string) fitcore.File { return fitcore.File{Name: name, Content: []byte(text)} }
	_, err := s.ws.Submit(t.Context(), fitcore.Request{
		Name: "a", Program: file("halves.stan", program), Includes: map[string]string{"half.stan": "real half(real x) { return x / 2; }"},
		Data: file("y.json", `{"y": 1}`), Init: file("init.json", `{"mu": 3}`), Truth: file("truth.json", truth),
	})
	if err != nil {
		t.Fatal(err)
	}
	wantContains(t, html.UnescapeString(page(t, s, "/fits/a/model")), "return x / 2", `{"mu": 3}`, truth)
	wantContains(t, postForm(t, s, "/api/check", "program", program, "from", "a").Body.String(), `"problems":[]`)
	form := page(t, s, "/new/program?from=a")
	wantContains(t, form, `value="halves.stan"`)
	tied := found(`name="truth-of" value="([^"]+)"`, form)[0]

	for name, tc := range map[string]struct {
		fields      []string
		init, truth string
	}{
		"by a script":           {nil, `{"mu": 3}`, truth},
		"cleared":               {[]string{"init-text", "", "truth-text", "", "truth-of", tied}, "", ""},
		"other data":            {[]string{"data-text", `{"y": 2}`, "truth-text", truth, "truth-of", tied}, `{"mu": 3}`, ""},
		"other data with truth": {[]string{"data-text", `{"y": 3}`, "truth-text", `{"mu": 6}`, "truth-of", tied}, `{"mu": 3}`, `{"mu": 6}`},
	} {
		w := postForm(t, s, "/api/fits", append(tc.fields, "name", name, "program", program, "from", "a")...)
		fit, err := s.ws.Get(t.Context(), name)
		if err != nil {
			t.Fatalf("%s: %s", name, w.Body)
		}
		if r, err := workflow.RequestWithoutData(t.Context(), fit); err != nil || string(r.Init.Content) != tc.init || string(r.Truth.Content) != tc.truth {
			t.Errorf("%s: the initial values are %q and the known ones %q (%v)", name, r.Init.Content, r.Truth.Content, err)
		}
	}
}

func TestChoicesThatDoNotSuitATableAreNamed(t *testing.T) {
	s := newTestServer(t, Options{})
	preview := html.UnescapeString(postForm(t, s, "/new/formula/table", "data", "y,cyl,g\n1,4,a\n2,6,b\n",
		"type:gone", "text", "reference:g", "c", "reference:cyl", "6").Body.String())
	wantContains(t, preview, `This table has no "gone"`, `g has no level "c"`, `value="text" selected`, `value="6" selected`)
	if strings.Contains(preview, `value="c"`) {
		t.Errorf("the level that the table lacks is still chosen in\n%s", preview)
	}
}
