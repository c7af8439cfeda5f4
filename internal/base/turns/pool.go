// Package turns shares cores fairly among the fits, checks and requests of a process.
//
// Each of those has a share of a pool of cores, and each of its goroutines that
// computes has a claim. A free core goes to the share that has had the least time,
// as in start-time fair queueing, so a fit gains nothing by having more chains.
// Pool, share and claim all travel in the context.
package turns

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"
	"time"
)

// TimeSlice is how long a claim keeps a core that others wait for.
const TimeSlice = 40 * time.Millisecond

// pool's mutex guards its shares and their claims too.
type pool struct {
	size int

	mu      sync.Mutex
	free    int
	waiting []*Claim
	// virtualClock is the most that a share had used when it was given a core. One that
	// is new, or has been idle, starts from there and not with a credit.
	virtualClock time.Duration
}

type share struct {
	pool *pool
	// virtualTime is its time on the cores. A turn under way counts in full.
	virtualTime   time.Duration
	held, waiting int
	// stalled is how long it has wanted a core while it had none, up to changed.
	stalled time.Duration
	changed time.Time
}

type shareKey struct{}

func shareOf(ctx context.Context) *share {
	s, _ := ctx.Value(shareKey{}).(*share)
	return s
}

// WithPool gives ctx a pool of n cores, or of all if n is 0, unless it has one.
func WithPool(ctx context.Context, n int) context.Context {
	if shareOf(ctx) != nil {
		return ctx
	}
	n = cmp.Or(n, runtime.GOMAXPROCS(0))
	return context.WithValue(ctx, shareKey{}, &share{pool: &pool{size: n, free: n}})
}

// WithShare gives ctx a share of its own in its pool.
func WithShare(ctx context.Context) context.Context {
	return context.WithValue(ctx, shareKey{}, &share{pool: shareOf(WithPool(ctx, 0)).pool})
}

// Cores returns the size of the pool of ctx.
func Cores(ctx context.Context) int { return shareOf(WithPool(ctx, 0)).pool.size }

// WithTimeLimit is [context.WithTimeoutCause] on a clock that stands still while
// the share of ctx waits for others.
func WithTimeLimit(ctx context.Context, limit time.Duration, cause error) (context.Context, func()) {
	ctx, stop := context.WithCancelCause(WithPool(ctx, 0))
	s, started := shareOf(ctx), time.Now()
	before := s.timeStalled()
	go func() {
		for left := limit; left > 0; left = limit - time.Since(started) + s.timeStalled() - before {
			select {
			case <-ctx.Done():
				return
			case <-time.After(max(left, TimeSlice)):
			}
		}
		stop(cause)
	}()
	return ctx, func() { stop(nil) }
}

func (s *share) timeStalled() time.Duration {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	s.count(0, 0)
	return s.stalled
}

// count changes the numbers of claims that hold a core and that wait for one.
func (s *share) count(held, waiting int) {
	now := time.Now()
	if s.held == 0 && s.waiting > 0 {
		s.stalled += now.Sub(s.changed)
	}
	s.held, s.waiting, s.changed = s.held+held, s.waiting+waiting, now
}

// enqueue has a claim wait: ahead of the others of its share if it was stopped
// in the middle of its work, where it may hold a lock that they need.
func (p *pool) enqueue(c *Claim, preempted bool) {
	c.granted, c.preempted, c.since = make(chan struct{}), preempted, time.Now()
	c.share.virtualTime = max(c.share.virtualTime, p.virtualClock)
	c.share.count(0, 1)
	if preempted {
		// Behind its like, so that shares which have had the same time go in order.
		first := slices.IndexFunc(p.waiting, func(other *Claim) bool { return other.share == c.share && !other.preempted })
		if first >= 0 {
			p.waiting = slices.Insert(p.waiting, first, c)
			return
		}
	}
	p.waiting = append(p.waiting, c)
}

func (p *pool) dequeue(c *Claim) {
	p.waiting = slices.DeleteFunc(p.waiting, func(other *Claim) bool { return other == c })
	c.share.count(0, -1)
	c.waited += time.Since(c.since)
	close(c.granted)
	c.granted = nil
}

// dispatch hands out the free cores.
func (p *pool) dispatch() {
	for p.free > 0 && len(p.waiting) > 0 {
		c := slices.MinFunc(p.waiting, func(a, b *Claim) int { return cmp.Compare(a.share.virtualTime, b.share.virtualTime) })
		p.dequeue(c)
		p.free--
		p.virtualClock = max(p.virtualClock, c.share.virtualTime)
		c.share.virtualTime += TimeSlice
		c.share.count(1, 0)
		c.held = true
		c.beginTurn()
	}
}

// withdraw takes back a claim's core, or its place in the queue.
func (p *pool) withdraw(c *Claim) {
	if c.granted != nil {
		p.dequeue(c)
	}
	if c.held {
		c.held = false
		p.free++
		c.share.virtualTime += time.Since(c.since) - TimeSlice
		c.share.count(-1, 0)
	}
}
