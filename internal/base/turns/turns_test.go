package turns

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// The tests run on synctest's clock, on which computing is a sleep.

// machine counts the goroutines that compute.
type machine struct {
	busy, most atomic.Int64
	all        sync.WaitGroup
}

// compute works for so many milliseconds, as a solver inside one gradient does.
func (m *machine) compute(ctx context.Context, steps int) error {
	for range steps {
		if busy := m.busy.Add(1); busy > m.most.Load() {
			m.most.Store(busy)
		}
		time.Sleep(time.Millisecond)
		m.busy.Add(-1)
		if err := Yield(ctx); err != nil {
			return err
		}
	}
	return nil
}

const endless = 1 << 30

// fit starts chains of so many milliseconds each, and returns a wait for their end.
func (m *machine) fit(ctx context.Context, chains, steps int) (wait func()) {
	var running sync.WaitGroup
	for range chains {
		running.Go(func() {
			_ = Run(ctx, func(ctx context.Context) error { return m.compute(ctx, steps) }) // only cancelling fails it
		})
	}
	m.all.Go(running.Wait)
	return running.Wait
}

func onMachine(t *testing.T, cores int, test func(ctx context.Context, m *machine)) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(WithPool(t.Context(), cores))
		var m machine
		test(ctx, &m)
		stop()
		m.all.Wait()
		if p := shareOf(ctx).pool; p.free != cores || len(p.waiting) > 0 || m.most.Load() > int64(cores) {
			t.Errorf("of %d cores, %d were in use at once and %d are free, with %d claims waiting", cores, m.most.Load(), p.free, len(p.waiting))
		}
	})
}

func TestAShortFitGetsItsShareBesideEndlessOnes(t *testing.T) {
	for _, c := range []struct{ cores, others, theirChains, chains int }{
		{2, 4, 4, 4}, {2, 4, 8, 1}, {1, 4, 1, 4}, {2, 12, 4, 4}, {8, 1, 64, 4}, {8, 3, 8, 1},
	} {
		onMachine(t, c.cores, func(ctx context.Context, m *machine) {
			for range c.others {
				m.fit(WithShare(ctx), c.theirChains, endless)
			}
			time.Sleep(3 * time.Second) // for which the newcomer must get no credit
			const work = 8000           // milliseconds, of all its chains together; long beside a turn, of which it may lose a few
			started := time.Now()
			m.fit(WithShare(ctx), c.chains, work/c.chains)()
			fair := work / min(float64(c.chains), float64(c.cores)/float64(c.others+1))
			if ratio := float64(time.Since(started).Milliseconds()) / fair; ratio < 0.85 || ratio > 1.15 {
				t.Errorf("%+v: it took %.2f times as long as its share allows", c, ratio)
			}
		})
	}
}

func TestBriefWorkNeverWaitsAndLongWorkTakesTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(WithPool(t.Context(), 1))
		var m machine
		defer m.all.Wait()
		defer stop()
		m.fit(WithShare(ctx), 4, endless)
		synctest.Wait()
		for steps, waits := range map[int]bool{30: false, 400: true} {
			page, leave := Join(WithShare(ctx))
			if err := m.compute(page, steps); err != nil || Of(page).Waited() > 0 != waits {
				t.Errorf("a page of %d ms waited for %v: %v", steps, Of(page).Waited(), err)
			}
			leave()
		}
	})
}

func TestABlockedClaimLosesItsCoreOnlyToAnotherShare(t *testing.T) {
	onMachine(t, 1, func(ctx context.Context, m *machine) {
		blocked, ownRan := WithShare(ctx), atomic.Bool{}
		m.all.Go(func() {
			_ = Run(blocked, func(ctx context.Context) error { <-ctx.Done(); return nil })
		})
		synctest.Wait()
		m.all.Go(func() {
			_ = Run(blocked, func(context.Context) error { ownRan.Store(true); return nil })
		})
		if time.Sleep(time.Minute); ownRan.Load() {
			t.Error("a fit used more cores than there are")
		}
		m.fit(WithShare(ctx), 1, 100)()
	})
}

func TestAClaimLendsItsCoreToThoseThatItStarts(t *testing.T) {
	onMachine(t, 1, func(ctx context.Context, m *machine) {
		err := Run(ctx, func(outer context.Context) error {
			// A model may keep the context in which it was prepared.
			return Run(outer, func(context.Context) error { return m.compute(outer, 100) })
		})
		if err != nil {
			t.Error(err)
		}
	})
}

func TestOnlyIdleCoresAreLent(t *testing.T) {
	onMachine(t, 3, func(ctx context.Context, m *machine) {
		m.fit(ctx, 1, endless)
		synctest.Wait()
		_ = Run(ctx, func(ctx context.Context) error {
			c := Of(ctx)
			if first, second := c.Borrow(5), c.Borrow(5); first != 1 || second != 0 {
				t.Errorf("borrowed %d and then %d", first, second)
			}
			c.Return()
			return nil
		})
	})
}

func TestWaitingDoesNotCountTowardsATimeLimit(t *testing.T) {
	onMachine(t, 1, func(ctx context.Context, m *machine) {
		for range 4 {
			m.fit(WithShare(ctx), 1, endless)
		}
		late := errors.New("too late")
		for steps, want := range map[int]error{900: nil, 1200: late} {
			limited, stop := WithTimeLimit(WithShare(ctx), time.Second, late)
			m.fit(limited, 1, steps)()
			if got := context.Cause(limited); !errors.Is(got, want) {
				t.Errorf("%d ms of work ended with %v", steps, got)
			}
			stop()
		}
	})
}
