package graph

import (
	"context"
	"errors"
	"sync"
)

// A loop that ends when a condition on the inputs says so is compiled as a fixed
// number of guarded rounds, with a check that these were enough. Where they were
// not, the interpreter gives the answer, and the machine moves up to a plan
// with more rounds. Now and then it tries one with fewer.

// unrollCounts are the numbers of rounds for which a plan may be compiled.
var unrollCounts = [...]int{4, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024}

const tooFewRounds = "the loop needs more rounds than were compiled"

// Unroll is called before a round that may or may not be reached, when done
// such rounds are behind. It reports whether to describe this one too.
func (b *Builder) Unroll(done int) bool {
	b.unrolled = true
	if done < b.rounds {
		return true
	}
	b.Require(Zero, "", tooFewRounds)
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
	level       int // past the last one, the interpreter
	runs        int // since the level last changed
}

// runsBeforeRetry is how many runs pass before a lower level is tried. A try that fails
// costs a run of the interpreter, which is worth some tens of compiled ones.
const runsBeforeRetry = 500

func (m *unrolledMachine) Run(in, out []float64) error {
	m.runs++
	if m.runs > runsBeforeRetry && m.level > 0 {
		m.level, m.runs = m.level-1, runsBeforeRetry-runsBeforeRetry/20
	}
	if m.level == len(m.machines) {
		return m.interpreter.Run(in, out)
	}
	if m.machines[m.level] == nil {
		p := m.program.unrolledPlan(m.env.Context, m.level)
		if p == nil {
			return m.interpreter.Run(in, out)
		}
		m.machines[m.level] = p.newMachine(m.env)
	}
	err := m.machines[m.level].Run(in, out)
	if f, ok := errors.AsType[*Failure](err); !ok || f.Cause != tooFewRounds {
		return err
	}
	m.level, m.runs = m.level+1, 0
	return m.interpreter.Run(in, out)
}
