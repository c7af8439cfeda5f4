package web

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workspace"
)

func TestPagesNameDamageAndMendIt(t *testing.T) {
	folder, ctx := t.TempDir(), t.Context()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ws, err := workspace.Open(ctx, workspace.Options{Workspace: folder})
	check(err)
	defer ws.Close()
	s, err := New(ws, Options{Token: testToken})
	check(err)
	program := fitcore.File{Name: "m.stan", Content: []byte(`parameters { real mu; } model { mu ~ std_normal(); }`)}
	_, err = ws.Fit(ctx, fitcore.Request{Program: program}, nil)
	check(err)
	summary := page(t, s, "/api/fits/m/summary")
	page(t, s, "/fits/m") // whose results the server now holds

	files, _ := filepath.Glob(filepath.Join(folder, "draws", "*"))
	content, err := os.ReadFile(files[0])
	check(err)
	check(os.WriteFile(files[0], make([]byte, len(content)), 0o600))
	for _, path := range []string{
		"/fits/m", "/fits/m/verdict", "/fits/m/table", "/fits/m/figures/trace", "/fits/m/plots/trace.svg", "/fits/m/summary.csv",
		"/fits/m/export/csv", "/fits/m/export/bundle", "/fits/m/report.html", "/api/fits/m/summary", "/api/fits/m/diagnose",
	} {
		w := send(s, get, path, nil, withToken()...)
		inPlace := path == "/fits/m/table" || path == "/fits/m/figures/trace"
		if !strings.Contains(w.Body.String(), "is damaged in storage") || w.Code != http.StatusInternalServerError && !inPlace {
			t.Errorf("%s: status %d\n%.600s", path, w.Code, w.Body)
		}
	}
	retry := fitPath(t, s, "m") + "/retry"
	wantContains(t, send(s, get, "/fits/m", nil, withToken()...).Body.String(), "Run it again", retry)
	if w := postForm(t, s, retry); w.Code >= http.StatusBadRequest {
		t.Fatalf("status %d\n%s", w.Code, w.Body)
	}
	working, stop := context.WithCancel(ctx)
	ended := make(chan error, 1)
	go func() { ended <- ws.Work(working, workspace.WorkOptions{}) }()
	_, err = ws.Watch(ctx, "m", nil)
	stop()
	check(err)
	check(<-ended)
	wantContains(t, page(t, s, "/api/fits/m/summary"), summary)
}
