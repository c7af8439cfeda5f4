package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/base/turns"
	"github.com/mixwell/mixwell/internal/fit/parts"
	"github.com/mixwell/mixwell/internal/storage/store/storetest"
)

// stuckProgram never gets through its first gradient.
const stuckProgram = `functions { vector spring(real t, vector y, real k) { return [y[2], -k * y[1]]'; } }
parameters { real<lower=1> k; }
model { ode_rk45_tol(spring, [1, 0]', 0, {1e12}, 1e-10, 1e-10, 2000000000, k)[1, 1] ~ std_normal(); }`

const unstartableProgram = `parameters { real x; } model { reject("never"); }`

func submit(t *testing.T, ws *Workspace, r fitcore.Request) string {
	t.Helper()
	name, err := ws.Submit(t.Context(), r)
	noError(t, err)
	return name
}

func replacing(r fitcore.Request) fitcore.Request {
	r.Replace = true
	return r
}

func TestAShortFitFinishesBesideEndlessOnes(t *testing.T) {
	ws := emptyWorkspace(t)
	startWorker(t, ws, WorkOptions{Cores: 1})
	var endless []string
	for i := range 6 {
		r := endlessRequest(fmt.Sprint("endless-", i))
		if i%2 == 0 {
			r.Program.Content = []byte(stuckProgram)
		}
		r.Settings.Chains = 1 + 2*i
		endless = append(endless, submit(t, ws, r))
	}
	awaitFit(t, ws, submit(t, ws, briefRequest("short", normalProgram)), hasStatus(fitcore.Done))
	for _, name := range endless {
		awaitFit(t, ws, name, hasStatus(fitcore.Running))
		noError(t, ws.Cancel(t.Context(), name))
	}
	for _, name := range endless {
		awaitFit(t, ws, name, hasStatus(fitcore.Cancelled))
	}
}

func TestAShortCheckFinishesBesideAnEndlessOne(t *testing.T) {
	begun := make(chan struct{})
	begin := sync.OnceFunc(func() { close(begun) })
	parts.Kinds["spin"] = func(_ context.Context, endless []byte) (parts.Func, error) {
		return func(ctx context.Context, _ int) ([]byte, error) {
			for len(endless) > 0 && turns.Yield(ctx) == nil {
				begin()
			}
			return []byte{1}, ctx.Err()
		}, nil
	}
	defer delete(parts.Kinds, "spin")
	ws, ignore := emptyWorkspace(t), func(int, []byte) error { return nil }
	defer startWorker(t, ws, WorkOptions{Cores: 1})()
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- ws.share(turns.WithShare(ctx), "spin", []byte{1}, 100, ignore) }()
	<-begun
	noError(t, ws.share(turns.WithShare(t.Context()), "spin", nil, 4, ignore))
	awaitFit(t, ws, submit(t, ws, briefRequest("short", normalProgram)), hasStatus(fitcore.Done))
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("the endless check ended with %v", err)
	}
}

func TestAQueuedFitReplacesAnotherOnlyOnSuccess(t *testing.T) {
	storetest.Each(t, func(t *testing.T, folder, url string) {
		ws, ctx := workspaceAt(t, folder, url), t.Context()
		wantHolder := func(id string, binned int) {
			t.Helper()
			holder, err := ws.Info(ctx, "m")
			bin, binErr := ws.Bin(ctx)
			if noError(t, errors.Join(err, binErr)); holder.ID != id || holder.Status != fitcore.Done || len(bin) != binned {
				t.Fatalf("the name belongs to %s, which is %s, with %d fits in the bin; want %s and %d", holder.ID, holder.Status, len(bin), id, binned)
			}
		}
		good, err := ws.Fit(ctx, briefRequest("m", normalProgram), nil)
		noError(t, err)

		// Cancelling by the name reaches a replacement that is still in the queue.
		retried := submit(t, ws, replacing(briefRequest("m", predictingProgram)))
		noError(t, ws.Cancel(ctx, "m"))
		stop := startWorker(t, workspaceAt(t, folder, url), WorkOptions{Cores: 1})
		awaitFit(t, ws, retried, hasStatus(fitcore.Cancelled))
		failed := awaitFit(t, ws, submit(t, ws, replacing(briefRequest("m", unstartableProgram))), hasStatus(fitcore.Failed))
		if failed.Replaces != "m" {
			t.Errorf("the failed fit was to replace %q", failed.Replaces)
		}
		slow := submit(t, ws, replacing(endlessRequest("m")))
		awaitFit(t, ws, slow, hasStatus(fitcore.Running))
		stop()
		awaitFit(t, ws, slow, hasStatus(fitcore.Interrupted))
		wantHolder(good.ID, 0)

		second, err := ws.Retry(ctx, retried, nil)
		noError(t, err)
		wantHolder(second.ID, 1)

		// The latest to be queued wins, and those before it are stopped.
		startWorker(t, workspaceAt(t, folder, url), WorkOptions{Cores: 1})
		awaitFit(t, ws, slow, hasStatus(fitcore.Running))
		submit(t, ws, replacing(briefRequest("m", normalProgram)))
		last := submit(t, ws, replacing(briefRequest("m", normalProgram)))
		watched, err := ws.Watch(ctx, "m", nil)
		noError(t, err)
		wantHolder(watched.ID, 5)
		if f := awaitFit(t, ws, last, hasStatus(fitcore.Done)); f.ID != watched.ID || f.Name != "m" {
			t.Errorf("the last fit is called %q", f.Name)
		}
		bin, err := ws.Bin(ctx)
		if noError(t, err); !slices.ContainsFunc(bin, func(i fitcore.Info) bool { return i.ID == good.ID && i.Name == "m" }) {
			t.Errorf("the first fit is not in the bin: %+v", bin)
		}
	})
}
