package graph

import (
	"context"
	"errors"
	"sync"
)

// A loop that ends when a condition on the inputs says so is compiled as a fixed
// number of guarded rounds, with a check that these were enough. Where they were
// not, the interpreter gives the answer, and the machine moves up to a program
// with more rounds. Now and then it tries one with fewer.

var roundsByRung = [...]int{4, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024}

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

// ladder holds the programs of one trace for each number of rounds.
type ladder struct {
	mu       sync.Mutex
	plans    [len(roundsByRung)]*plan // nil where the interpreter has to do
	compiled [len(roundsByRung)]bool
}

func (p *Program) rung(ctx context.Context, rung int) *plan {
	l := p.ladder
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.compiled[rung] {
		// The interpreter reports any error, where it applies.
		l.plans[rung], _, _ = p.compile(ctx, roundsByRung[rung])
		l.compiled[rung] = ctx.Err() == nil
	}
	return l.plans[rung]
}

// climber runs a ladder. Its choices depend only on its own past inputs, so a
// chain's draws do not depend on the other chains.
type climber struct {
	program     *Program
	env         Env
	machines    [len(roundsByRung)]Machine
	interpreter Machine
	rung        int // past the last one, the interpreter
	streak      int // runs since the rung last changed
}

// patience is how many runs pass before a lower rung is tried. A try that fails
// costs a run of the interpreter, which is worth some tens of compiled ones.
const patience = 500

func (c *climber) Run(in, out []float64) error {
	if c.streak++; c.streak > patience && c.rung > 0 {
		c.rung, c.streak = c.rung-1, patience-patience/20
	}
	if c.rung == len(c.machines) {
		return c.interpreter.Run(in, out)
	}
	if c.machines[c.rung] == nil {
		p := c.program.rung(c.env.Context, c.rung)
		if p == nil {
			return c.interpreter.Run(in, out)
		}
		c.machines[c.rung] = p.newMachine(c.env)
	}
	err := c.machines[c.rung].Run(in, out)
	if f, ok := errors.AsType[*Failure](err); !ok || f.Cause != tooFewRounds {
		return err
	}
	c.rung, c.streak = c.rung+1, 0
	return c.interpreter.Run(in, out)
}
