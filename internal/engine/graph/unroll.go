package graph

import (
	"context"
	"errors"
	"slices"
	"sync"
)

// A loop that ends when a condition on the inputs says so is compiled as a fixed
// number of guarded rounds, with a check that these were enough. Where they were
// not, the machine moves up to a plan with more rounds, or asks the interpreter.
// Now and then it tries one with fewer.

// unrollCounts are the numbers of rounds for which a plan may be compiled.
var unrollCounts = [...]int{4, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024}

var errTooFewRounds = &Failure{Cause: "the loop needs more rounds than were compiled"}

// Unroll is called before a round of the loop at site that may or may not be reached, when
// done such rounds are behind. It reports whether to describe this one too.
func (b *Builder) Unroll(site Site, round, done int) bool {
	if b.loops == nil {
		b.loops = map[Site]int{}
	}
	b.unrolled, b.loops[site] = true, max(b.loops[site], round-done)
	if !slices.Contains(b.loopRegions, b.region) {
		b.loopRegions = append(b.loopRegions, b.region)
	}
	if done < b.rounds {
		b.guard.round = int32(done + 1)
		return true
	}
	b.cutLoops++
	b.Require(Zero, "", errTooFewRounds.Cause)
	return false
}

// Looped tells the interpreter that the loop at site has ended after that many rounds.
func (b *Builder) Looped(site Site, rounds int) {
	t := b.env.tally
	if t == nil {
		return
	}
	if certain, ok := t.loops[site]; ok {
		t.rounds, t.work = max(t.rounds, rounds-certain), t.work+rounds
		if b.replayable {
			b.note(opLooped, 0, Int(int(site)), Int(rounds), Zero)
		}
	}
}

// loopTally is what a run of the interpreter shows of the plan that it would have needed.
type loopTally struct {
	loops        map[Site]int // see Builder
	rounds, work int          // the most doubtful rounds of any loop, and all the rounds
}

// unrolledPlans holds the plans of one trace, by index into unrollCounts.
type unrolledPlans struct {
	loops   map[Site]int // see Builder
	count   int          // how many times they were cut short at the lowest level
	regions []any

	once     sync.Once
	fallback *Program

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

// withInterpretedLoops returns the program in which the regions that hold such loops are interpreted.
// One call's tape stays in cache, where that of all the observations could take gigabytes.
func (p *Program) withInterpretedLoops(ctx context.Context) *Program {
	u := p.unrolled
	u.once.Do(func() {
		u.fallback = &Program{inputs: p.inputs, passes: p.passes, trace: p.trace, careful: p.careful, untraceable: slices.Concat(p.untraceable, u.regions)}
		if !slices.Contains(u.regions, nil) {
			u.fallback.plan, _, _ = u.fallback.compile(ctx, unrollCounts[0]) // without a plan it is interpreted whole
		}
	})
	return u.fallback
}

// unrolledMachine chooses among those plans. Its choices depend only on its own past inputs, so a
// chain's draws do not depend on the other chains.
type unrolledMachine struct {
	program  *Program
	env      Env
	machines [len(unrollCounts)]Machine
	fallback Machine
	tally    loopTally
	level    int
	// A lower level is tried once runs passes interval, which doubles when that fails and halves when it works.
	runs, interval int
	misses         [len(unrollCounts)]int // the rounds of the interpreter's runs that needed each level
}

const (
	longestInterval = 256
	// compileCost is how many rounds the interpreter must have run for want of a plan, for each round
	// of that plan, before it is compiled. The far points of early warm-up seldom repay it. Compiling
	// one takes about as long as interpreting 40, and serves all the chains.
	compileCost = 10
	// roundOverhead is what the groups of one round take to compile, in loops, however few share them.
	roundOverhead = 16
)

func (p *Program) newUnrolledMachine(env Env) Machine {
	m := &unrolledMachine{program: p, env: env}
	m.prepare(0)
	return m
}

func (m *unrolledMachine) Run(in, out []float64) error {
	level := m.level
	m.runs++
	if m.runs > m.interval && level > 0 {
		level, m.runs = level-1, 0
		m.prepare(level)
	}
	for ; level < len(m.machines); level++ {
		if m.machines[level] == nil {
			continue
		}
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
	return m.interpret(in, out)
}

func (m *unrolledMachine) interpret(in, out []float64) error {
	u := m.program.unrolled
	if m.fallback == nil {
		env := m.env
		env.tally = &m.tally
		m.fallback = m.program.withInterpretedLoops(env.Context).NewPlainMachine(env)
	}
	m.tally = loopTally{loops: u.loops}
	err := m.fallback.Run(in, out)
	level, _ := slices.BinarySearch(unrollCounts[:], m.tally.rounds)
	for level < len(m.machines) && m.machines[level] != nil {
		level++ // the count was too low, as it can be for a loop within a loop
	}
	if level < len(m.machines) {
		m.misses[level] += m.tally.work
		if m.misses[level] >= compileCost*(u.count+roundOverhead)*unrollCounts[level] {
			m.prepare(level)
		}
	}
	return err
}

func (m *unrolledMachine) prepare(level int) {
	if m.machines[level] == nil {
		p := m.program.unrolledPlan(m.env.Context, level)
		if p != nil {
			m.machines[level] = p.newMachine(m.env)
		}
	}
}
