package web

import (
	"context"
	"encoding/json"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workspace"
)

// work runs the workspace's queue until the test ends.
func work(t testing.TB, s *Server, cores int) {
	var worker sync.WaitGroup
	t.Cleanup(worker.Wait)
	worker.Go(func() {
		if err := s.ws.Work(t.Context(), workspace.WorkOptions{Cores: cores}); err != nil && t.Context().Err() == nil {
			t.Error(err)
		}
	})
}

// meanAfter waits for a submitted fit by reading its events to their end, and returns a variable's mean.
func meanAfter(t *testing.T, s *Server, submitted *httptest.ResponseRecorder, variable string) float64 {
	t.Helper()
	var info fitcore.Info
	if err := json.Unmarshal(submitted.Body.Bytes(), &info); err != nil || submitted.Code != http.StatusOK {
		t.Fatalf("status %d: %s", submitted.Code, submitted.Body)
	}
	wantContains(t, page(t, s, "/fits/"+info.Name+"/events"), "event: end")
	var summary fitcore.Summary
	if err := json.Unmarshal([]byte(page(t, s, "/api/fits/"+info.Name+"/summary?variables="+variable)), &summary); err != nil {
		t.Fatal(err)
	}
	return float64(summary.Variables[0].Mean)
}

func TestFitsBySubmission(t *testing.T) {
	const tolerance = 0.05 // each posterior sd is under 0.5, so this is several Monte Carlo errors
	s := newTestServer(t, Options{})
	work(t, s, 2)
	program := "data { real y; }\r\nparameters { real mu; }\r\nmodel { y ~ normal(mu, 0.1); }\r\n"
	if got := meanAfter(t, s, postForm(t, s, "/api/fits", "name", "a", "program", program, "data-text", `{"y": 3}`, "seed", "1"), "mu"); math.Abs(got-3) > tolerance {
		t.Errorf("mu is %g, want 3", got)
	}
	edited := strings.Replace(program, "(mu,", "(-mu,", 1)
	if got := meanAfter(t, s, postForm(t, s, "/api/fits", "name", "b", "program", edited, "from", "a", "seed", "1"), "mu"); math.Abs(got+3) > tolerance {
		t.Errorf("with the data of the first fit, mu is %g, want -3", got)
	}

	// A formula's program, opened in the editor, must run on the data that the formula made.
	table := "y,x\n1.1,0\n2.9,1\n5.1,2\n6.9,3\n9.1,4\n10.9,5\n13,6\n"
	if got := meanAfter(t, s, postForm(t, s, "/api/fits", "name", "c", "formula", "y ~ x", "data", table, "seed", "1"), "x"); math.Abs(got-2) > tolerance {
		t.Errorf("the slope is %g, want 2", got)
	}
	fit, err := s.ws.Get(t.Context(), "c")
	if err != nil {
		t.Fatal(err)
	}
	generated, _ := fit.Program(t.Context())
	if got := meanAfter(t, s, postForm(t, s, "/api/fits", "name", "d", "program", generated, "from", "c", "seed", "1"), "sigma"); !(got > 0.05 && got < 0.4) {
		t.Errorf("sigma is %g, want about 0.15", got)
	}
}

func TestRefusedSubmissionsNameTheCause(t *testing.T) {
	s := newTestServer(t, Options{})
	const program = "parameters { real mu; } model { mu ~ normal(0, 1); }"
	for mention, fields := range map[string][]string{
		"nothing to fit":          {"program", " \n"},
		"must be a whole number":  {"program", program, "chains", "2.5"},
		"between 0 and 1":         {"program", program, "adapt-delta", "95"},
		"program.stan:1:":         {"program", "model { x ~ normal(0, 1); }"},
		"go.mod":                  {"program", "#include ../go.mod\n"},
		"cannot be the name":      {"program", program, "name", "a/b"},
		"&#34;&lt;i&gt;&#34; not": {"program", program, "from", "<i>"},
	} {
		w := postForm(t, s, "/new/program", fields...)
		if w.Code/100 != 4 || strings.Contains(w.Body.String(), "<html") || strings.Contains(w.Body.String(), "module github") {
			t.Errorf("%q: status %d, want a refusal as a fragment:\n%s", fields, w.Code, w.Body)
		}
		wantContains(t, w.Body.String(), mention)
	}
	wantContains(t, postForm(t, s, "/import").Body.String(), "choose the files")
	wantContains(t, page(t, s, "/api/fits"), `"fits":[]`)
}

func TestCheckCountsAsTheEditorDoes(t *testing.T) {
	s := newTestServer(t, Options{})
	// The comment's sign is four bytes, one character and two UTF-16 units.
	w := postForm(t, s, "/api/check", "program", "// 𝛽\r\nmodel { x ~ normal(0, y); }")
	var got struct{ Problems []problem }
	if err := json.Unmarshal(w.Body.Bytes(), &got); err != nil || len(got.Problems) != 2 {
		t.Fatalf("status %d: %s", w.Code, w.Body)
	}
	if p := got.Problems[0]; p.From != 14 || p.To != 15 || p.Line != 2 || p.Column != 9 || p.Severity != "error" {
		t.Errorf("the first problem is %+v", p)
	}
}

func TestCall(t *testing.T) {
	s := newTestServer(t, Options{})
	const program = "functions { real half(real x) { return x / 2; } }"
	wantContains(t, postForm(t, s, "/api/call", "program", program, "function", "half", "arguments", `{"x": 3}`).Body.String(), `"value":1.5`)
	wantContains(t, postForm(t, s, "/new/call", "program", program).Body.String(), "real half(real x)")
}

func TestLineEndsCannotEndAnEvent(t *testing.T) {
	s := newTestServer(t, Options{})
	components := []templ.Component{templ.Raw("a\r\revent: end\n"), nil}
	s.echo.GET("/stream", func(c echo.Context) error {
		return stream(c, func(context.Context) (next templ.Component, _ error) {
			next, components = components[0], components[1:]
			return next, nil
		})
	})
	const want = "event: progress\ndata: a\ndata: \ndata: event: end\ndata: \n\nevent: end\ndata: \n\n"
	if got := page(t, s, "/stream"); got != want {
		t.Errorf("the stream is %q, want %q", got, want)
	}
}
