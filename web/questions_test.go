package web

import (
	"net/http"
	"strings"
	"testing"
)

func TestASavedQuestionIsAVariableEverywhere(t *testing.T) {
	s := newTestServer(t, Options{})
	addFit(t, s, "a", normalColumns(100, "mu", "v[1]", "v[2]"))
	wantContains(t, page(t, s, "/fits/a/questions?expression=mu>0"), "Probability", "Save as")
	wantContains(t, page(t, s, "/fits/a/questions?expression=exp(v)"), "answer[2]", `data-kind="intervals"`)
	wantContains(t, page(t, s, "/fits/a/questions?expression=mv"), "did you mean")
	wantContains(t, page(t, s, "/api/fits/a/ask?expression=mu<100"), `"probability":1,`)

	postForm(t, s, "/api/fits/a/questions", "name", "shifted", "expression", "mu * 0 + 12.5")
	postForm(t, s, "/fits/a/tables/summary/pin?variables=shifted&digits=4")
	wantContains(t, page(t, s, "/fits/a/search?q=shi&single=1"), "shifted")
	wantContains(t, page(t, s, "/fits/a/variable?variables=shifted"), "12.5", `data-kind="trace"`)
	wantContains(t, page(t, s, "/fits/a/report.html"), "12.5000", "Questions of the posterior", "shifted is mu * 0 + 12.5.")
	if w := postForm(t, s, "/api/fits/a/questions/shifted/delete"); w.Code != http.StatusNoContent {
		t.Errorf("status %d: %s", w.Code, w.Body)
	}
	wantContains(t, page(t, s, "/api/fits/a/questions"), `"questions":[]`)
}

func TestReadOnlyAnswersButOffersNoSaving(t *testing.T) {
	s := newTestServer(t, Options{ReadOnly: true})
	addFit(t, s, "a", normalColumns(100, "mu"))
	if text := page(t, s, "/fits/a/questions?expression=exp(mu)"); !strings.Contains(text, `data-kind="histogram"`) || strings.Contains(text, "Save as") {
		t.Errorf("the page is:\n%.3000s", text)
	}
}
