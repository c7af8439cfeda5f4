package turns

import (
	"context"
	"slices"
	"sync/atomic"
	"time"
)

// gracePeriod is how long after its turn a claim that has not yielded loses its core.
// It is then blocked, or in code that never yields, and goes on without one.
const gracePeriod = 4 * TimeSlice

// A Claim is the right of a piece of work to compute on one core. The methods of
// a nil claim never wait, and lend nothing.
type Claim struct {
	share *share
	// expired is set once the turn is over.
	expired atomic.Bool

	timer *time.Timer
	// granted is not nil while the claim waits, and is closed when it stops.
	granted               chan struct{}
	held, preempted, left bool
	// children counts the calls of Run that compute in its place.
	children int
	since    time.Time // when it began to wait, or its turn
	waited   time.Duration
}

type claimKey struct{}

// Of returns the claim of ctx, or nil.
func Of(ctx context.Context) *Claim {
	c, _ := ctx.Value(claimKey{}).(*Claim)
	return c
}

// Join gives ctx a claim, until leave is called. Its first turn needs no core, so
// work that is brief never waits.
func Join(ctx context.Context) (_ context.Context, leave func()) {
	ctx = WithPool(ctx, 0)
	c := &Claim{share: shareOf(ctx)}
	c.locked(func() { c.timer = time.AfterFunc(TimeSlice, c.expire) })
	return context.WithValue(ctx, claimKey{}, c), func() {
		c.locked(func() {
			c.share.pool.withdraw(c)
			c.left = true
			c.timer.Stop()
		})
	}
}

// Run waits for a core, and calls work with a claim on it. Meanwhile the claim
// of ctx, whose goroutine is taken to wait for this one, holds none.
func Run(ctx context.Context, work func(context.Context) error) error {
	parent := Of(ctx)
	if parent != nil {
		parent.locked(func() {
			parent.children++
			parent.share.pool.withdraw(parent)
		})
		defer parent.locked(func() {
			parent.children--
			parent.beginTurn()
		})
	}
	ctx, leave := Join(ctx)
	defer leave()
	if err := Of(ctx).Pass(ctx); err != nil {
		return err
	}
	return work(ctx)
}

// Yield is [Claim.Yield] for the claim of ctx. Whatever may compute for long calls
// it every millisecond or so.
func Yield(ctx context.Context) error { return Of(ctx).Yield(ctx) }

// Yield lets other shares go first if the claim's turn is over, and then returns
// ctx.Err(). Any goroutine may call it, even one that holds a lock.
func (c *Claim) Yield(ctx context.Context) error {
	if c == nil || !c.expired.Load() {
		return ctx.Err()
	}
	return c.wait(ctx, true)
}

// Pass ends the claim's turn, and lets the others of its own share go first too.
func (c *Claim) Pass(ctx context.Context) error { return c.wait(ctx, false) }

func (c *Claim) wait(ctx context.Context, preempted bool) error {
	var granted chan struct{}
	c.locked(func() {
		if c.left || c.children > 0 {
			c.expired.Store(false)
			return
		}
		if c.granted == nil {
			c.share.pool.withdraw(c)
			c.share.pool.enqueue(c, preempted)
		}
		granted = c.granted
	})
	if granted != nil {
		select {
		case <-granted:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// locked runs alter under the pool's lock, and hands out any core that it frees.
func (c *Claim) locked(alter func()) {
	if c == nil {
		return
	}
	p := c.share.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	alter()
	p.dispatch()
}

func (c *Claim) beginTurn() {
	c.since = time.Now()
	c.expired.Store(false)
	c.timer.Reset(TimeSlice)
}

// expire ends the turn and, when called again, takes the core away.
func (c *Claim) expire() {
	c.locked(func() {
		p := c.share.pool
		// A fit's own chains can wait: it would otherwise use more cores than it was given.
		wanted := slices.ContainsFunc(p.waiting, func(other *Claim) bool { return other.share != c.share || other.preempted })
		if c.expired.Swap(true) && c.held && wanted {
			p.withdraw(c)
		}
		if c.held {
			c.timer.Reset(gracePeriod)
		}
	})
}

// Waited returns how long the claim has waited for cores in all.
func (c *Claim) Waited() (total time.Duration) {
	c.locked(func() { total = c.waited })
	return total
}

// Borrow takes up to n cores that nobody waits for, for a moment, and returns how
// many it got. Each goes back with [Claim.Return].
func (c *Claim) Borrow(n int) (taken int) {
	if n > 0 {
		c.locked(func() {
			taken = min(n, c.share.pool.free)
			c.share.pool.free -= taken
		})
	}
	return taken
}

// Return gives back one borrowed core.
func (c *Claim) Return() { c.locked(func() { c.share.pool.free++ }) }
