package web

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"html"
	"math"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/plots"
)

var inline = regexp.MustCompile(`<style|<[^>]* (style|on\w+)="|<script>`)

// Every page of a fit with hostile names and degenerate draws must load, keep
// the names as text, and need nothing that the content security policy forbids.
func TestEveryPageWithOddFit(t *testing.T) {
	const name = `<i>50% "a&b" #1?`
	s := newTestServer(t, Options{})
	columns := normalColumns(40, "<i>x", "=1+1", "a_b%", "β₁", "constant", "broken")
	for _, chain := range columns[4].Chains {
		clear(chain)
	}
	columns[5].Chains[0][3] = math.NaN()
	addFit(t, s, name, columns)
	visitEveryPage(t, s, name)
}

func TestEveryPageWithOddFormulaFit(t *testing.T) {
	s := newTestServer(t, Options{PublicURL: "https://example.org/team/mixwell"})
	table := "<i>y,<i>x,<i>g\n"
	for i := range 24 {
		table += fmt.Sprintf("%g,%d,<i>%d\n", math.Sin(float64(i*i)), i, i%3)
	}
	request := fitcore.Request{
		Name: "<i>f", Formula: &fitcore.Formula{Text: "`<i>y` ~ ."},
		Data: fitcore.File{Name: "<i>.csv", Content: []byte(table)}, Settings: fitcore.DefaultSettings(),
	}
	request.Settings.Warmup, request.Settings.Draws, request.Settings.Seed = 100, 50, 1
	if _, err := s.ws.Fit(t.Context(), request, nil); err != nil {
		t.Fatal(err)
	}
	visitEveryPage(t, s, request.Name)
}

func visitEveryPage(t *testing.T, s *Server, name string) {
	escaped := url.PathEscape(name)
	var targets []string
	for _, r := range s.routes {
		if r.method == get && r.path != assetRoute {
			targets = append(targets, address(r, escaped))
		}
	}
	contents := found(`<nav class="contents"(.*?)</nav>`, page(t, s, "/fits/"+escaped))
	for _, link := range found(`href="([^"]*)"`, contents[0]) {
		wantContains(t, page(t, s, html.UnescapeString(link)), html.EscapeString(name))
	}
	for _, kind := range plots.Kinds() {
		targets = append(targets, "/fits/"+escaped+"/plots/"+kind.Name)
	}
	for _, target := range targets {
		for _, query := range []string{"", "?variables=%3Ci%3Enone&hide=9&page=-1&q=%3Ci"} {
			w := send(s, get, target+query, nil, withToken()...)
			if w.Code >= http.StatusInternalServerError {
				t.Errorf("%s: status %d", target+query, w.Code)
			}
			wantPrefix(t, s, target, w.Body.String())
			standalone := strings.HasSuffix(target, ".html")
			if body := w.Body.String(); strings.HasPrefix(w.Header().Get("Content-Type"), "text/html") &&
				(strings.Contains(body, "<i>") || !standalone && inline.MatchString(body)) {
				t.Errorf("%s has a name as markup, or something inline: %q", target+query, inline.FindString(body))
			}
		}
	}
}

func TestStatusOfErrors(t *testing.T) {
	s := newTestServer(t, Options{})
	addFit(t, s, "a", normalColumns(40, "sigma"))
	for _, tc := range []struct {
		target  string
		status  int
		mention string
	}{
		{"/nowhere", 404, "no page"},
		{"/fits/absent", 404, "absent"},
		{"/api/fits/absent/summary", 404, `{"error":`},
		{"/fits/a/plots/pie.svg", 404, "violin"},
		{"/fits/a/plots/trace.gif", 404, ".png"},
		{"/examples/none", 404, "none"},
		{"/api/fits/a/summary?variables=sigam", 422, "sigma"},
		{"/api/fits/a/loo", 422, "log_lik"},
		{"/api/fits/a/coverage?level=high", 422, "must be a number"},
		{"/fits/a/plots/trace.svg?width=1", 422, "width"},
		{"/fits/a/table?variables=sigam", 200, `value="sigam"`}, // what was typed stays, to be corrected
	} {
		w := send(s, get, tc.target, nil, withToken()...)
		if w.Code != tc.status {
			t.Errorf("%s: status %d, want %d", tc.target, w.Code, tc.status)
		}
		wantContains(t, w.Body.String(), tc.mention)
	}
}

func elements(base string, n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprintf("%s[%d]", base, i+1))
	}
	return names
}

func found(pattern, text string) (matches []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		matches = append(matches, match[1])
	}
	return matches
}

func TestTableSortsAllRowsThenPages(t *testing.T) {
	s := newTestServer(t, Options{})
	addFit(t, s, "a", normalColumns(40, elements("x", 150)...))
	for query, want := range map[string][3]string{
		"":                                   {"x[1]", "x[100]", "100"},
		"?page=2":                            {"x[101]", "x[150]", "50"},
		"?page=99":                           {"x[101]", "x[150]", "50"},
		"?sort=mean&order=descending":        {"x[150]", "x[51]", "100"},
		"?sort=mean&order=descending&page=2": {"x[50]", "x[1]", "50"},
		"?variables=x[3:5]":                  {"x[3]", "x[5]", "3"},
	} {
		rows := found(`scope="row"[^>]*><a[^>]*>([^<]*)`, page(t, s, "/fits/a/table"+query))
		if got := [3]string{rows[0], rows[len(rows)-1], strconv.Itoa(len(rows))}; got != want {
			t.Errorf("%q: first, last and count are %v, want %v", query, got, want)
		}
	}

	lines, err := csv.NewReader(strings.NewReader(page(t, s, "/fits/a/summary.csv"))).ReadAll()
	var summary fitcore.Summary
	if err != nil || json.Unmarshal([]byte(page(t, s, "/api/fits/a/summary")), &summary) != nil || len(lines) != 151 {
		t.Fatalf("the download has %d lines: %v", len(lines), err)
	}
	if mean, _ := strconv.ParseFloat(lines[150][1], 64); mean != float64(summary.Variables[149].Mean) {
		t.Errorf("the download has a mean of %v, and the API %v", mean, summary.Variables[149].Mean)
	}
}

func TestStuckChainIsFoundAndHidden(t *testing.T) {
	s := newTestServer(t, Options{})
	columns := normalColumns(400, "good", "bad")
	for i := range columns[1].Chains[2] {
		columns[1].Chains[2][i] += 10
	}
	addFit(t, s, "a", columns)
	a := fitPath(t, s, "a")
	wantContains(t, page(t, s, "/fits/a"), `data-verdict="failed"`, a+"/variable?variables=bad")
	if got := send(s, get, "/fits/a/variable?worst=1", nil, withToken()...).Header().Get("Location"); got != a+"/variable?variables=bad" {
		t.Errorf("worst mixing led to %q", got)
	}
	const red = `<td class="suspect"`
	wantContains(t, page(t, s, "/fits/a/table"), red)
	without := page(t, s, "/fits/a/table?hide=3")
	wantContains(t, without, "Chain 3 is hidden", `href="`+a+`/mixing?hide=3"`)
	if strings.Contains(without, red) {
		t.Error("the hidden chain still counts in the table")
	}
}

func TestSamplerTableCountsByChain(t *testing.T) {
	s := newTestServer(t, Options{})
	columns := normalColumns(40, "mu", "divergent__")
	for chain, values := range columns[1].Chains {
		clear(values)
		for i := range 2 * chain {
			values[i] = 1
		}
	}
	addFit(t, s, "a", columns)
	got := found(`(?s)scope="row"[^>]*>\d</th>\s*<td[^>]*>(\d)`, page(t, s, "/fits/a/sampler?hide=2"))
	if want := []string{"0", "4", "6"}; !slices.Equal(got, want) {
		t.Errorf("the divergences of chains 1, 3 and 4 are %v, want %v", got, want)
	}
}

func TestSearch(t *testing.T) {
	s := newTestServer(t, Options{})
	addFit(t, s, "a", normalColumns(10, append(elements("theta", 60), "tau", "Beta")...))
	for query, want := range map[string][]string{
		"q=tau":           {"tau"},
		"q=bet":           {"Beta"},
		"q=a[60":          {"theta[60]"},
		"q=theta[2:4]":    {"theta[2:4]"},
		"q=none":          nil,
		"q=[6&single=1":   {"theta[6]", "theta[60]"},
		"q=theta[*]&x=no": {"theta[*]"},
	} {
		if got := found(`data-value="([^"]*)"`, page(t, s, "/fits/a/search?"+query)); !slices.Equal(got, want) {
			t.Errorf("%s offers %q, want %q", query, got, want)
		}
	}
	if got := found(`data-value="([^"]*)"`, page(t, s, "/fits/a/search")); len(got) != mostMatches || got[2] != "Beta" {
		t.Errorf("an empty search offers %q, want whole arrays and scalars first", got)
	}
}

func TestRenameDeleteRestore(t *testing.T) {
	s := newTestServer(t, Options{})
	addFit(t, s, "a", normalColumns(10, "mu"))
	addFit(t, s, "b", normalColumns(10, "mu"))
	if w := postForm(t, s, "/fits/a/rename", "name", "b"); w.Code != http.StatusConflict {
		t.Errorf("a taken name got status %d", w.Code)
	}
	if got := postForm(t, s, "/fits/a/rename", "name", "50% c").Header().Get("HX-Redirect"); got != fitPath(t, s, "50% c") {
		t.Fatalf("renaming led to %q", got)
	}
	after := page(t, s, postForm(t, s, "/fits/50%25%20c/delete").Header().Get("HX-Redirect"))
	wantContains(t, after, "50% c is in the bin")
	page(t, s, postForm(t, s, found(`hx-post="(/bin/[^"]*)"`, after)[0]).Header().Get("HX-Redirect"))
	postForm(t, s, "/fits/b/delete")
	postForm(t, s, "/bin/empty")
	wantContains(t, page(t, s, "/bin"), "The bin is empty")
	wantContains(t, page(t, s, "/api/fits"), `"name":"50% c"`)
}

func TestLinksFollowTheirFit(t *testing.T) {
	s := newTestServer(t, Options{})
	addFit(t, s, "a", normalColumns(10, "first"))
	link := fitPath(t, s, "a")
	postForm(t, s, "/fits/a/rename", "name", "b")
	addFit(t, s, "a", normalColumns(10, "second"))
	wantContains(t, page(t, s, link+"/table"), "<h1>b</h1>", "first")

	postForm(t, s, link+"/delete")
	w := postForm(t, s, link+"/rename", "name", "c")
	wantContains(t, w.Body.String(), "it is in the bin")
	postForm(t, s, "/bin/empty")
	if w := postForm(t, s, link+"/delete"); w.Code != http.StatusNotFound {
		t.Errorf("a link to a removed fit got status %d", w.Code)
	}
	wantContains(t, page(t, s, "/fits/a/table"), "second")
}

// A link, form or stream that held only a name would come to mean another fit.
func wantRefs(t *testing.T, target, body string) {
	t.Helper()
	for _, fit := range slices.Concat(found(`="[^" ]*/fits/([^/"?]+)`, body), found(`/new/\w+\?from=([^&"]+)`, body)) {
		if !strings.Contains(fit, "~") {
			t.Errorf("%s holds a fit by its name alone: %s", target, fit)
		}
	}
}

func TestEveryAPIRouteIsDocumented(t *testing.T) {
	manual, err := os.ReadFile("../docs/api.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range routeTable() {
		if path := address(r, "NAME"); strings.HasPrefix(path, "/api/") && !strings.Contains(string(manual), "`"+path+"`") {
			t.Errorf("docs/api.md does not mention %s", path)
		}
	}
}
