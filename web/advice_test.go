package web

import (
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/base/advice"
	"github.com/mixwell/mixwell/plots"
)

// troubledFits adds fits that lack what many pages need, and returns their names.
func troubledFits(t *testing.T, s *Server) []string {
	addFit(t, s, "imported", normalColumns(40, "mu"))
	const plain = "data { real y; } parameters { real mu; } model { mu ~ normal(0, 5); y ~ normal(mu, 1); }"
	programs := map[string]string{"plain": plain, "stuck": `parameters { real mu; } model { if (mu < 50) reject("low"); mu ~ normal(60, 1); }`}
	for name, program := range programs {
		r := fitcore.Request{
			Name: name, Program: fitcore.File{Name: "m.stan", Content: []byte(program)},
			Data: fitcore.File{Name: "y.json", Content: []byte(`{"y": 1}`)}, Settings: fitcore.DefaultSettings(),
		}
		r.Settings.Warmup, r.Settings.Draws, r.Settings.Seed = 100, 50, 1
		if _, err := s.ws.Fit(t.Context(), r, nil); (err != nil) != (name == "stuck") {
			t.Fatalf("%s: %v", name, err)
		}
	}
	return []string{"imported", "plain", "stuck", "absent"}
}

// walk visits every page and plot of the fits.
func walk(s *Server, fits []string, visit func(target, body string)) {
	targets := map[string]bool{}
	for _, fit := range fits {
		for _, r := range s.routes {
			if r.method == get && r.path != assetRoute && !strings.HasPrefix(r.path, "/api/") {
				targets[address(r, fit)] = true
			}
		}
		for _, kind := range plots.Kinds() {
			targets["/fits/"+fit+"/plots/"+kind.Name] = true
		}
	}
	targets["/compare?fits=imported&fits=plain"] = true
	for target := range targets {
		if w := send(s, get, target, nil, withToken()...); strings.HasPrefix(w.Header().Get("Content-Type"), "text/html") {
			visit(target, w.Body.String())
		}
	}
}

var markup = regexp.MustCompile(`(?s)<style>.*?</style>|<[^>]*>`)

func TestPagesGiveNoAdviceForTheTerminal(t *testing.T) {
	s := newTestServer(t, Options{})
	check := func(target, body string) {
		for line := range strings.Lines(html.UnescapeString(markup.ReplaceAllString(body, "\n"))) {
			if advice.ForTerminal(line) && target != "/import" { // which tells of what only the terminal does
				t.Errorf("%s says %q", target, line)
			}
		}
	}
	walk(s, troubledFits(t, s), func(target, body string) {
		check(target, body)
		wantRefs(t, target, body)
	})
	w := postForm(t, s, "/fits/plain/rename", "name", "imported")
	check("renaming", w.Body.String())
	wantContains(t, w.Body.String(), "choose another name")
	wantContains(t, page(t, s, "/fits/stuck"), "initial values")
}

func TestReadOnlyPagesOfferOnlyWhatWorks(t *testing.T) {
	s := newTestServer(t, Options{ReadOnly: true})
	followed := map[string]bool{}
	walk(s, troubledFits(t, s), func(target, body string) {
		if strings.Contains(body, "hx-post") || strings.Contains(body, "data-save") {
			t.Errorf("%s has a form that changes something", target)
		}
		for _, link := range found(`<a [^>]*href="(/[^"#]*)`, body) {
			if !followed[link] && send(s, get, html.UnescapeString(link), nil, withToken()...).Code == http.StatusForbidden {
				t.Errorf("%s links to %s, which is refused", target, link)
			}
			followed[link] = true
		}
	})
}
