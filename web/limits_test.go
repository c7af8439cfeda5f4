package web

import (
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workspace"
)

// limitMemory leaves the programs of a test that many MB.
func limitMemory(t *testing.T, megabytes int64) {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	t.Cleanup(workspace.LimitMemory(int64(stats.HeapAlloc) + megabytes<<20))
}

func TestACallCannotTakeTheServer(t *testing.T) {
	s := newTestServer(t, Options{})
	limitMemory(t, 160)
	const million = "vector[1000000] x = rep_vector(1, 1000000); "
	for name, c := range map[string]struct{ body, want string }{
		"one variable":    {"vector[100000000] x; return 1;", "--memory-limit"},
		"many variables":  {million + "return f(n) + x[1];", "--memory-limit"},
		"temporaries":     {million + "return sum(" + strings.Repeat("-x + (", 100) + "x" + strings.Repeat(")", 101) + ";", "--memory-limit"},
		"growing result":  {million + "return sum(append_row(append_row(append_row(x, x), x), append_row(x, x)));", "--memory-limit"},
		"empty variables": {million + "return sum(g(x)); } vector g(vector x) { vector[0] y; y = x; return g(y);", "--memory-limit"},
		"printing":        {million + "print(x" + strings.Repeat(", x", 100) + "); return 1;", "--memory-limit"},
		"eigenvalues":     {"return eigenvalues_sym(identity_matrix(1001))[1];", "1001 × 1001 × 1001"},
		"deep stack":      {"return f(n)" + strings.Repeat(" + n", 5000) + ";", "nested more than"},
	} {
		t.Run(name, func(t *testing.T) {
			w := postForm(t, s, "/new/call", "program", "functions { real f(int n) { "+c.body+" } }", "function", "f", "arguments", `{"n": 1}`)
			if wantContains(t, w.Body.String(), c.want); w.Code < 400 || w.Code >= 500 {
				t.Errorf("status %d", w.Code)
			}
		})
	}
	w := postForm(t, s, "/new/call", "program", "functions { real f() { "+million+"return sum(x + x); } }", "function", "f")
	wantContains(t, w.Body.String(), "2000000")
}

func TestAFitPastTheMemoryLimitFailsAlone(t *testing.T) {
	s := newTestServer(t, Options{})
	work(t, s, 2)
	limitMemory(t, 64)
	const loop = "real s = mu; for (i in 1:100000000) s = sin(s); target += s;"
	for i, program := range []string{
		"parameters { real mu; } model { " + loop + " }",
		"parameters { real mu; } model { vector[mu > 0 ? 1 : 2] interpreted; " + loop + " }",
		"parameters { vector[40000] mu; } model { mu ~ normal(0, 1); }", // fits once, but not for each chain
	} {
		name := fmt.Sprint("large", i)
		w := postForm(t, s, "/api/fits", "name", name, "program", program)
		message := w.Body.String()
		if w.Code == http.StatusOK {
			info, err := s.ws.Watch(t.Context(), name, nil)
			if message = info.Error; err != nil || info.Status != fitcore.Failed {
				t.Errorf("%s is %s: %v", name, info.Status, err)
			}
		}
		wantContains(t, message, "--memory-limit")
	}
	small := postForm(t, s, "/api/fits", "name", "small", "program", "parameters { real mu; } model { mu ~ normal(3, 0.01); }")
	if got := meanAfter(t, s, small, "mu"); got < 2.99 || got > 3.01 {
		t.Errorf("mu is %g, want 3", got)
	}
}

func TestACallStopsAtTheTimeLimit(t *testing.T) {
	s := newTestServer(t, Options{TimeLimit: 20 * time.Millisecond})
	for _, body := range []string{
		"real s = 0; for (i in 1:500000000) s += sin(i); return s;",
		"matrix[300, 300] a = identity_matrix(300); for (i in 1:50000) a = inverse(a); return 1;",
	} {
		w := postForm(t, s, "/new/call", "program", "functions { real f() { "+body+" } }", "function", "f")
		wantContains(t, w.Body.String(), "time limit of 20ms")
	}
}
