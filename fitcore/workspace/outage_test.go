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
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/fit/parts"
	"github.com/mixwell/mixwell/internal/storage/store"
	"github.com/mixwell/mixwell/internal/storage/store/storetest"
)

func TestAFitRidesOutARestart(t *testing.T) {
	server := storetest.NewServer(t)
	ws := workspaceAt(t, "", server.URL)
	for _, mode := range []storetest.Mode{storetest.Fast, storetest.Immediate} {
		// The model waits in its first gradient until the server is down.
		down, begun, waiting := make(chan struct{}), make(chan struct{}), make(chan struct{})
		hold := sync.OnceFunc(func() { close(begun); <-down })
		model := fitcore.Model{Parameters: []string{"x"}, LogDensity: func(x, gradient []float64) float64 {
			hold()
			gradient[0] = -x[0]
			return -x[0] * x[0] / 2
		}}
		fresh := workspaceAt(t, "", server.URL)
		notice := sync.OnceFunc(func() { close(waiting) })
		var fitting sync.WaitGroup
		fitting.Go(func() {
			r := briefRequest(string(mode), "")
			if _, err := fresh.FitModel(store.WithRetry(t.Context(), func(error) { notice() }), model, fitcore.Request{Name: r.Name, Settings: r.Settings}, nil); err != nil {
				t.Error(err)
			}
		})
		<-begun
		server.Stop(mode)
		close(down)
		<-waiting
		if _, err := ws.List(t.Context()); !errors.Is(err, store.ErrUnavailable) {
			t.Errorf("%s: without patience, the error is %v", mode, err)
		}
		server.Start()
		fitting.Wait()
		if f := awaitFit(t, ws, string(mode), hasStatus(fitcore.Done)); !slices.Equal(contents.Of(f).Lengths(), []int{50, 50}) {
			t.Errorf("%s: the chains have %v draws", mode, contents.Of(f).Lengths())
		}
	}
}

func TestNobodyIsThoughtDeadForTheLengthOfAnOutage(t *testing.T) {
	server := storetest.NewServer(t)
	ws := workspaceAt(t, "", server.URL)
	_, err := ws.store.DB().ExecContext(t.Context(), `INSERT INTO leases (id, heartbeat) VALUES ('silent since 1970', 0)`)
	noError(t, err)
	server.Stop(storetest.Fast)
	server.Start()
	if alive, err := workspaceAt(t, "", server.URL).store.Alive(t.Context(), "silent since 1970"); !alive {
		t.Errorf("it had no time to be heard: %v", err)
	}
}

func TestLostAnswersLoseAndDoubleNothing(t *testing.T) {
	parts.Kinds["number"] = func(context.Context, []byte) (parts.Func, error) {
		return func(_ context.Context, part int) ([]byte, error) { return []byte{byte(part)}, nil }, nil
	}
	defer delete(parts.Kinds, "number")
	server := storetest.NewServer(t)
	relay := server.Relay(1)
	ws, ctx := workspaceAt(t, "", relay.URL), store.WithRetry(t.Context(), nil)
	defer startWorker(t, workspaceAt(t, "", relay.URL), WorkOptions{Cores: 1})()
	want, err := fitcore.Sample(ctx, briefRequest("reference", predictingProgram))
	noError(t, err)

	relay.Drop(0.04)
	const names, rounds = 4, 3
	var users sync.WaitGroup
	for i := range names {
		users.Go(func() {
			r := replacing(briefRequest(fmt.Sprint("m", i), predictingProgram))
			for round := range rounds {
				var err error
				if (i+round)%2 == 0 {
					_, err = ws.Fit(ctx, r, nil)
				} else if _, err = ws.Submit(ctx, r); err == nil {
					_, err = ws.Watch(ctx, r.Name, nil)
				}
				if err != nil {
					t.Errorf("%s, round %d: %v", r.Name, round, err)
				}
			}
		})
	}
	seen := make([]int, 20)
	err = ws.share(turns.WithShare(ctx), "number", nil, len(seen), func(_ int, result []byte) error { seen[result[0]]++; return nil })
	if err != nil || slices.Min(seen) != 1 || slices.Max(seen) != 1 {
		t.Errorf("the parts came %v times: %v", seen, err)
	}
	users.Wait()
	if relay.Drop(0) == 0 {
		t.Error("no answer was lost")
	}

	listed, err := ws.List(ctx)
	bin, binErr := ws.Bin(ctx)
	if noError(t, errors.Join(err, binErr)); len(listed) != names || len(bin) != names*(rounds-1) {
		t.Errorf("%d fits are listed, and %d in the bin", len(listed), len(bin))
	}
	for _, info := range listed {
		wantSameDraws(t, awaitFit(t, ws, info.Name, hasStatus(fitcore.Done)), want)
	}
}
