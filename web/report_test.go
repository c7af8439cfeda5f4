package web

import (
	"net/http"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/report"
)

func TestPinsAreArrangedWithoutLosingText(t *testing.T) {
	s := newTestServer(t, Options{})
	addFit(t, s, "a", normalColumns(100, "mu", "log_lik[1]", "log_lik[2]"))
	addFit(t, s, "b", normalColumns(100, "mu", "log_lik[1]", "log_lik[2]"))
	for target, want := range map[string]int{
		"/fits/a/plots/trace/pin?variables=mu":      http.StatusOK,
		"/compare/tables/compare/pin?fits=a&fits=b": http.StatusOK,
		"/fits/a/plots/trace/pin?variables=none":    http.StatusUnprocessableEntity,
		"/fits/a/tables/none/pin":                   http.StatusNotFound,
	} {
		if w := postForm(t, s, target); w.Code != want {
			t.Errorf("%s: status %d, want %d: %s", target, w.Code, want, w.Body)
		}
	}
	fit, err := s.ws.Get(t.Context(), "a")
	if err != nil {
		t.Fatal(err)
	}
	pins, err := report.Pins(t.Context(), fit)
	if err != nil || len(pins) != 2 {
		t.Fatalf("the pins are %v, %v", pins, err)
	}
	second := "/fits/a/pins/" + pins[1].ID
	postForm(t, s, "/fits/a/notes", "text", "Some *notes*")
	postForm(t, s, second+"/caption", "text", "Now first")
	postForm(t, s, second+"/earlier")
	wantContains(t, page(t, s, "/fits/a/present"), "Now first", "1 / 2")
	wantContains(t, page(t, s, "/fits/a/report.html"), "Some <em>notes</em>", "Now first", "Stacking weight")
	wantContains(t, page(t, s, "/compare/plots/elpd/customise?fits=a&fits=b&title=Mine"), ">Mine</text>")
	wantContains(t, postForm(t, s, second+"/delete").Body.String(), "Its caption goes with it")
	postForm(t, s, second+"/delete", "confirmed", pins[1].ID)
	if text := page(t, s, "/fits/a/report"); strings.Contains(text, "Now first") || !strings.Contains(text, "Some *notes*") {
		t.Error("unpinning must remove the pin and keep the notes")
	}
}

func TestDownloadsAreNamedAndRefusalsAreNot(t *testing.T) {
	s := newTestServer(t, Options{})
	addFit(t, s, "a", normalColumns(100, "mu"))
	for target, name := range map[string]string{
		"/fits/a/tables/summary.xlsx": "a summary.xlsx", "/fits/a/report.html": "a report.html", "/fits/a/export/bundle": "a.mixwell",
		"/fits/a/plots/trace.svg": "a trace.svg", "/fits/a/tables/summary.csv?hide=2": "a summary without chain 2.csv",
		"/fits/a/tables/summary.doc": "", "/fits/a/tables/loo.md": "", "/fits/a/export/rds": "", "/fits/a/export/csv?variables=none": "",
	} {
		w := send(s, get, target, nil, withToken()...)
		disposition := w.Header().Get("Content-Disposition")
		if (w.Code == http.StatusOK) != (name != "") || (disposition != "") != (name != "") || !strings.Contains(disposition, name) {
			t.Errorf("%s: status %d, saved as %q", target, w.Code, disposition)
		}
	}
}
