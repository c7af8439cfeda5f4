package web

import (
	"bytes"
	"io"
	"math/rand/v2"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workspace"
	"github.com/mixwell/mixwell/templates"
)

const (
	testToken = "a token; with \"odd\" text"
	testHost  = "127.0.0.1:8000"
)

func newTestServer(t testing.TB, options Options) *Server {
	t.Helper()
	ws, err := workspace.Open(t.Context(), workspace.Options{Workspace: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { ws.Close() })
	options.Token = testToken
	s, err := New(ws, options)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// normalColumns gives each name four chains of independent draws, the i-th around i.
func normalColumns(length int, names ...string) []workspace.Column {
	r := rand.New(rand.NewPCG(1, 2))
	columns := make([]workspace.Column, len(names))
	for i, name := range names {
		columns[i].Name = name
		for range 4 {
			chain := make([]float64, length)
			for j := range chain {
				chain[j] = float64(i) + r.NormFloat64()
			}
			columns[i].Chains = append(columns[i].Chains, chain)
		}
	}
	return columns
}

func addFit(t testing.TB, s *Server, name string, columns []workspace.Column) {
	t.Helper()
	if _, err := s.ws.AddDraws(t.Context(), fitcore.Request{Name: name}, columns...); err != nil {
		t.Fatal(err)
	}
}

// fitPath is the path by which pages link to the named fit.
func fitPath(t testing.TB, s *Server, name string) string {
	t.Helper()
	fit, err := s.ws.Info(t.Context(), name)
	if err != nil {
		t.Fatal(err)
	}
	return templates.FitPath(fit.Ref(), "")
}

// send makes a request with exactly these headers, given as name, value, name, value.
func send(s *Server, method, target string, body io.Reader, headers ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(method, "http://"+testHost+target, body)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
		if headers[i] == "Host" {
			r.Host = headers[i+1]
		}
	}
	w := httptest.NewRecorder()
	s.ServeHTTP(w, r)
	return w
}

func withToken(headers ...string) []string {
	return append([]string{"Authorization", "Bearer " + testToken}, headers...)
}

// page gets a page that must exist.
func page(t testing.TB, s *Server, target string) string {
	t.Helper()
	w := send(s, get, target, nil, withToken()...)
	if w.Code != http.StatusOK {
		t.Fatalf("GET %s: status %d\n%s", target, w.Code, w.Body)
	}
	return w.Body.String()
}

// postForm sends fields, given as name, value, name, value, as the pages' forms do.
func postForm(t testing.TB, s *Server, target string, fields ...string) *httptest.ResponseRecorder {
	t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for i := 0; i < len(fields); i += 2 {
		if err := form.WriteField(fields[i], fields[i+1]); err != nil {
			t.Fatal(err)
		}
	}
	form.Close()
	return send(s, post, target, &body, withToken("Content-Type", form.FormDataContentType(), "HX-Request", "true")...)
}

// address fills the parameters of a route's path: the fit's as given, and the rest with something plausible.
func address(r route, escapedFit string) string {
	segments := strings.Split(r.path, "/")
	for i, segment := range segments {
		if strings.HasPrefix(segment, ":") {
			segments[i] = map[string]string{":fit": escapedFit, ":kind": "trace", ":example": "schools", ":name": "app.js", ":question": "VARIABLE"}[segment]
			if segments[i] == "" {
				segments[i] = "x"
			}
		}
	}
	return strings.Join(segments, "/")
}

func wantContains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.3000s", part, text)
		}
	}
}
