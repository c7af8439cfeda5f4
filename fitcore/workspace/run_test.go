package workspace

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/base/turns"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/fit/parts"
	"github.com/mixwell/mixwell/internal/storage/store/storetest"
)

const (
	normalProgram = `parameters { real mu; real<lower=0> s; }
transformed parameters { real twice = 2 * mu; }
model { mu ~ normal(1, 2); s ~ exponential(1); }`
	predictingProgram = normalProgram + ` generated quantities { real y = normal_rng(mu, s); }`
)

func endlessRequest(name string) fitcore.Request {
	r := briefRequest(name, normalProgram)
	r.Settings.Warmup, r.Settings.Draws, r.Settings.Thin = 10, fitcore.MaxIterations, 1000
	return r
}

func TestASeedFixesTheDraws(t *testing.T) {
	storetest.Each(t, func(t *testing.T, folder, url string) {
		ws, r := workspaceAt(t, folder, url), briefRequest("", predictingProgram)
		r.Settings.Chains = 11 // more than take turns at once
		want, err := fitcore.Sample(t.Context(), r)
		noError(t, err)
		for _, r.Settings.Cores = range []int{1, 3} {
			got, err := ws.Fit(t.Context(), r, nil)
			noError(t, err)
			wantSameDraws(t, got, want)
			if got.Kernels == "" || got.Version == "" || got.Progress.Fraction() != 1 {
				t.Errorf("the record is incomplete: %+v", got.Info)
			}
		}
		mu := drawsByName(t, want)["mu"]
		if slices.Equal(mu[0], mu[1]) {
			t.Error("two chains are the same")
		}
		r.Program.Content = []byte(normalProgram)
		bare, err := fitcore.Sample(t.Context(), r)
		if noError(t, err); !sameBits(drawsByName(t, bare)["mu"], mu) {
			t.Error("a generated quantity changed the chains")
		}
		r.Settings.Seed++
		other, err := fitcore.Sample(t.Context(), r)
		if noError(t, err); sameBits(drawsByName(t, other)["mu"], mu) {
			t.Error("another seed gave the same draws")
		}
	})
}

func TestThinningAndWarmup(t *testing.T) {
	ws, r := emptyWorkspace(t), briefRequest("", predictingProgram)
	whole, err := ws.Fit(t.Context(), r, nil)
	noError(t, err)
	r.Settings.Thin = 7
	thinned, err := ws.Fit(t.Context(), r, nil)
	noError(t, err)
	if thinned.Length() != 8 || thinned.WarmupLength() != 15 || thinned.Name != "m-2" {
		t.Fatalf("%s has %d + %d draws, want m-2 with 15 + 8", thinned.Name, thinned.WarmupLength(), thinned.Length())
	}
	all, kept := drawsByName(t, whole)["mu"][1], drawsByName(t, thinned)["mu"][1]
	for i, x := range kept {
		if x != all[7*i] {
			t.Errorf("kept draw %d is not draw %d", i, 7*i)
		}
	}
	mu, _ := thinned.Warmup(t.Context(), "mu")
	twice, _ := thinned.Warmup(t.Context(), "twice")
	if y, err := thinned.Warmup(t.Context(), "y"); y != nil || err != nil || twice[1][14] != 2*mu[1][14] {
		t.Errorf("warm-up has y = %v (%v), mu = %v and twice = %v", y, err, mu, twice)
	}
}

func TestAProgramWithoutParametersGenerates(t *testing.T) {
	f, err := fitcore.Sample(t.Context(), briefRequest("", `generated quantities { int k = categorical_rng([0.5, 0.5]'); }`))
	noError(t, err)
	summary, err := f.Summary(t.Context())
	noError(t, err)
	if k := summary.Variables; f.Settings.Algorithm != fitcore.FixedParameters || f.Length() != 50 || len(k) != 1 || k[0].Q2_5 != 1 || k[0].Q97_5 != 2 {
		t.Errorf("%s gave %d draws: %+v", f.Settings.Algorithm, f.Length(), k)
	}
}

func TestRejectionsAreCountedAndOutputIsCapped(t *testing.T) {
	f, err := emptyWorkspace(t).Fit(t.Context(), briefRequest("", `parameters { real x; }
model { print("a rather long line, so that the limit is soon reached, whatever the sampler does with it: ", x, x, x);
  if (x < -1) reject("too low: ", x);
  x ~ std_normal(); }
generated quantities { real y = normal_rng(0, x); }`), nil)
	noError(t, err)
	all, negative := drawsByName(t, f), 0
	for i, x := range slices.Concat(all["x"]...) {
		if math.IsNaN(x) || math.IsNaN(slices.Concat(all["y"]...)[i]) != (x < 0) {
			t.Fatalf("draw %d: y must be NaN just where x is negative, and x is %v", i, x)
		}
		if x < 0 {
			negative++
		}
	}
	rejections := slices.SortedFunc(slices.Values(f.Rejections), func(a, b fitcore.Rejection) int { return a.Line - b.Line })
	if len(rejections) != 2 {
		t.Fatalf("the rejections are %+v, want two", rejections)
	}
	if r := rejections[0]; r.Line != 3 || r.Generated || r.InWarmup == 0 || r.InWarmup >= r.Count {
		t.Errorf("the model's rejections are %+v", r)
	}
	if r := rejections[1]; r.Line != 5 || !r.Generated || r.Count != negative {
		t.Errorf("those of generated quantities are %+v, want %d", r, negative)
	}
	if len(f.Output) > 64<<10+100 || !strings.HasPrefix(f.Output, "a rather long") || !strings.Contains(f.Output, "dropped") {
		t.Errorf("the output has %d bytes: %.60q", len(f.Output), f.Output)
	}
}

func TestAFailedStartIsExplainedAndLosesNothing(t *testing.T) {
	ws, ctx := emptyWorkspace(t), t.Context()
	r := briefRequest("m", "parameters { real x; }\nmodel { 1 ~ normal(0, x - 100); x ~ normal(101, 0.1); }")
	_, err := ws.Fit(ctx, r, nil)
	errorMentions(t, err, "cannot start", "m.stan:2:", "--init")
	if info, _ := ws.Info(ctx, "m"); info.Status != fitcore.Failed || info.Error != err.Error() {
		t.Errorf("the fit is %s: %s", info.Status, info.Error)
	}
	started := r
	started.Init = fitcore.File{Name: "init.json", Content: []byte(`{"x": 101, "z": 0}`)}
	good, err := ws.Fit(ctx, started, nil)
	if noError(t, err); len(good.Notes) != 1 || !strings.Contains(good.Notes[0], "z") {
		t.Errorf("the notes are %q, want one about z", good.Notes)
	}
	narrow := briefRequest("narrow", "parameters { real x; } model { if (abs(x) > 1e-12) reject(x); }")
	narrow.Init = fitcore.File{Name: "init", Content: []byte("0")}
	_, err = ws.Fit(ctx, narrow, nil)
	noError(t, err)
	if _, err := ws.Fit(ctx, started, nil); !errors.Is(err, fitcore.ErrNameTaken) {
		t.Errorf("a taken name gave %v", err)
	}
	r.Replace = true
	_, err = ws.Fit(ctx, r, nil)
	errorMentions(t, err, "cannot start")
	if info, _ := ws.Info(ctx, "m"); info.ID != good.ID {
		t.Error("a fit that failed replaced a good one")
	}
}

func TestBadRequestsLeaveNoFit(t *testing.T) {
	ws := emptyWorkspace(t)
	for want, change := range map[string]func(*fitcore.Request){
		"chains is 0":         func(r *fitcore.Request) { r.Settings.Chains = 0 },
		"adapt-delta is NaN":  func(r *fitcore.Request) { r.Settings.AdaptDelta = math.NaN() },
		"200000000 draws":     func(r *fitcore.Request) { r.Settings.Draws = fitcore.MaxIterations },
		"slashes":             func(r *fitcore.Request) { r.Name = "../m" },
		"m.stan:1:":           func(r *fitcore.Request) { r.Program.Content = []byte("model { x; }") },
		"only in programs":    func(r *fitcore.Request) { r.Program.Content = []byte("#include other.stan") },
		"5000000 variables":   func(r *fitcore.Request) { r.Program.Content = []byte("generated quantities { vector[5000000] y; }") },
		"truth.json:1:":       func(r *fitcore.Request) { r.Truth = fitcore.File{Name: "truth.json", Content: []byte("{oops")} },
		"there is no model: ": func(r *fitcore.Request) { r.Program = fitcore.File{} },
	} {
		r := briefRequest("m", normalProgram)
		change(&r)
		_, err := ws.Fit(t.Context(), r, nil)
		errorMentions(t, err, want)
		_, err = ws.Submit(t.Context(), r)
		errorMentions(t, err, want)
	}
	if fits, err := ws.List(t.Context()); len(fits) != 0 || err != nil {
		t.Errorf("List = %v, %v", fits, err)
	}
}

func TestIncludesTravelWithTheRequest(t *testing.T) {
	folder := t.TempDir()
	noError(t, os.WriteFile(filepath.Join(folder, "outer.stan"), []byte("#include inner.stan\n"), 0o600))
	noError(t, os.WriteFile(filepath.Join(folder, "inner.stan"), []byte(normalProgram), 0o600))
	r := briefRequest("m", "#include outer.stan\n")
	_, err := fitcore.ReadIncludes(r.Program)
	errorMentions(t, err, "outer.stan", "--include-path")
	r.Includes, err = fitcore.ReadIncludes(r.Program, folder)
	noError(t, errors.Join(err, os.RemoveAll(folder)))
	if f, err := fitcore.Sample(t.Context(), r); err != nil || !f.Has("twice") {
		t.Errorf("the included program was not fitted: %v", err)
	}
}

func TestAPanicFailsOneFit(t *testing.T) {
	ws := emptyWorkspace(t)
	model := fitcore.Model{Parameters: []string{"x"}, LogDensity: func(_, _ []float64) float64 { panic("out of luck") }}
	_, err := ws.FitModel(t.Context(), model, fitcore.Request{Name: "m"}, nil)
	errorMentions(t, err, "out of luck")
	if info, _ := ws.Info(t.Context(), "m"); info.Status != fitcore.Failed {
		t.Errorf("the fit is %s", info.Status)
	}
}

// startWorker runs a worker until the function that it returns is called.
func startWorker(t *testing.T, ws *Workspace, options WorkOptions) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	started, ended := make(chan struct{}), make(chan struct{})
	options.Started = func() { close(started) }
	go func() {
		defer close(ended)
		if err := ws.Work(ctx, options); err != nil {
			t.Error(err)
		}
	}()
	select {
	case <-started:
	case <-ended:
	}
	stop = func() { cancel(); <-ended }
	t.Cleanup(stop)
	return stop
}

func awaitFit(t *testing.T, ws *Workspace, name string, ready func(*fitcore.Fit) bool) *fitcore.Fit {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		f, err := ws.Get(t.Context(), name)
		if err == nil && ready(f) {
			return f
		}
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s: %v, %+v", name, err, f)
		}
	}
}

func hasStatus(status fitcore.Status) func(*fitcore.Fit) bool {
	return func(f *fitcore.Fit) bool { return f.Status == status }
}

func TestTheQueueReachesAcrossProcesses(t *testing.T) {
	storetest.Each(t, func(t *testing.T, folder, url string) {
		ws, ctx := workspaceAt(t, folder, url), t.Context()
		for _, r := range []fitcore.Request{briefRequest("short", predictingProgram), briefRequest("unwanted", normalProgram), endlessRequest("long")} {
			_, err := ws.Submit(ctx, r)
			noError(t, err)
		}
		noError(t, ws.Cancel(ctx, "unwanted"))
		stop := startWorker(t, workspaceAt(t, folder, url), WorkOptions{Cores: 1})
		want, err := fitcore.Sample(ctx, briefRequest("reference", predictingProgram))
		noError(t, err)
		wantSameDraws(t, awaitFit(t, ws, "short", hasStatus(fitcore.Done)), want)

		live := awaitFit(t, ws, "long", func(f *fitcore.Fit) bool { return f.Length() > 0 && f.Progress.Fraction() > 0 })
		if live.Status != fitcore.Running || !strings.Contains(live.Caveat(), "incomplete") {
			t.Errorf("the live fit is %s: %q", live.Status, live.Caveat())
		}
		stop()
		awaitFit(t, ws, "long", hasStatus(fitcore.Interrupted))
		stop = startWorker(t, workspaceAt(t, folder, url), WorkOptions{Cores: 1})
		awaitFit(t, ws, "long", hasStatus(fitcore.Running))
		noError(t, ws.Cancel(ctx, "long"))
		if info, err := ws.Watch(ctx, "long", nil); info.Status != fitcore.Cancelled {
			t.Errorf("after Cancel the fit is %s, %v", info.Status, err)
		}
		if f := awaitFit(t, ws, "unwanted", hasStatus(fitcore.Cancelled)); !errors.Is(contents.Of(f).NeedDraws(), fitcore.ErrNoDraws) {
			t.Error("a fit that was cancelled in the queue has run")
		}
		noError(t, ws.Resubmit(ctx, "unwanted"))
		awaitFit(t, ws, "unwanted", hasStatus(fitcore.Done))
		errorMentions(t, ws.Resubmit(ctx, "unwanted"), "is done")

		stop()
		startWorker(t, ws, WorkOptions{Cores: 1, TimeLimit: 50 * time.Millisecond})
		noError(t, ws.Resubmit(ctx, "long"))
		errorMentions(t, errors.New(awaitFit(t, ws, "long", hasStatus(fitcore.Failed)).Error), "time limit of 50ms")
	})
}

func TestPartsAreSharedWithOrWithoutWorkers(t *testing.T) {
	parts.Kinds["shift"] = func(_ context.Context, input []byte) (parts.Func, error) {
		return func(_ context.Context, part int) ([]byte, error) { return []byte{byte(part) + input[part/100]}, nil }, nil
	}
	defer delete(parts.Kinds, "shift")
	storetest.Each(t, func(t *testing.T, folder, url string) {
		ws := workspaceAt(t, folder, url)
		for workers := range 3 {
			seen := make([]int, 100)
			collect := func(part int, result []byte) error {
				if seen[part]++; int(result[0]) != part+5 {
					t.Errorf("%d workers: part %d gave %v", workers, part, result)
				}
				return nil
			}
			noError(t, ws.share(turns.WithShare(t.Context()), "shift", []byte{5}, 100, collect))
			if slices.Min(seen) != 1 || slices.Max(seen) != 1 {
				t.Errorf("%d workers: the parts came %v times", workers, seen)
			}
			errorMentions(t, ws.share(turns.WithShare(t.Context()), "shift", []byte{5}, 101, collect), "index out of range")
			startWorker(t, workspaceAt(t, folder, url), WorkOptions{Cores: 1})
		}
	})
}
