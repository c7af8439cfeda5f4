package graph

import (
	"context"
	"errors"
	"sync"
)

// A loop that ends when a condition on the inputs says so is compiled as a fixed
// number of guarded rounds, with a check that these were enough. Where they were
// not, the machine moves up to a plan with more rounds, or asks the interpreter.
// Now and then it tries one with fewer.

// unrollCounts are the numbers of rounds for which a plan may be compiled.
var unrollCounts = [...]int{4, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024}

var errTooFewRounds = &Failure{Cause: "the loop needs more rounds than were compiled"}

// Unroll is called before a round that may or may not be reached, when done
// such rounds are behind. It reports whether to describe this one too.
func (b *Builder) Unroll(done int) bool {
	b.unrolled, b.unrolledIn = true, b.region
	if done < b.rounds {
		return true
	}
	b.Require(Zero, "", errTooFewRounds.Cause)
	return false
}

// unrolledPlans holds the plans of one trace, by index into unrollCounts.
type unrolledPlans struct {
	mu       sync.Mutex
	plans    [len(unrollCounts)]*plan // nil where the interpreter has to do
	compiled [len(unrollCounts)]bool
}

func (p *Program) unrolledPlan(ctx context.Context, level int) *plan {
	u := p.unrolled
	u.mu.Lock()
	defer u.mu.Unlock()
	if !u.compiled[level] {
		// The interpreter reports any error, where it applies.
		u.plans[level], _, _ = p.compile(ctx, unrollCounts[level])
		u.compiled[level] = ctx.Err() == nil
	}
	return u.plans[level]
}

// unrolledMachine chooses among those plans. Its choices depend only on its own past inputs, so a
// chain's draws do not depend on the other chains.
type unrolledMachine struct {
	program     *Program
	env         Env
	machines    [len(unrollCounts)]Machine
	interpreter Machine
	level       int
	// A lower level is tried once runs passes interval, which doubles when that fails and halves when it works.
	runs, interval int
	misses         int // runs that wanted a level for which there is no machine yet
}

const (
	longestInterval = 256
	// missesPerPlan is how many runs go to the interpreter before a further plan is compiled. That costs
	// about 50 such runs and serves all chains, but the far points of early warm-up should not pay for it.
	missesPerPlan = 8
)

func (m *unrolledMachine) Run(in, out []float64) error {
	level := m.level
	m.runs++
	if m.runs > m.interval && level > 0 {
		level, m.runs = level-1, 0
	}
	for ; m.hasMachine(level); level++ {
		err := m.machines[level].Run(in, out)
		if errors.Is(err, errTooFewRounds) {
			continue
		}
		switch {
		case level < m.level:
			m.interval /= 2
		case m.runs == 0:
			m.interval = min(2*m.interval+1, longestInterval)
		}
		m.level = level
		return err
	}
	m.level = max(level-1, 0)
	return m.interpreter.Run(in, out)
}

func (m *unrolledMachine) hasMachine(level int) bool {
	if level == len(m.machines) || m.machines[level] != nil {
		return level < len(m.machines)
	}
	m.misses++
	if level > 0 && m.misses <= missesPerPlan {
		return false
	}
	m.misses = 0
	p := m.program.unrolledPlan(m.env.Context, level)
	if p != nil {
		m.machines[level] = p.newMachine(m.env)
	}
	return p != nil
}
