package graph

import (
	"math"
	"sync"
	"unsafe"

	"github.com/mixwell/mixwell/internal/base/budget"
	"github.com/mixwell/mixwell/internal/base/turns"
)

// cacheLine is the number of float64s in a cache line, and in the widest vector register.
const cacheLine = 8

// machine is a plan bound to memory of its own.
type machine struct {
	plan     *plan
	env      Env
	memory   []float64
	work     []func()
	routines []Routine
	meter    budget.Meter

	claim        *turns.Claim
	stepsPerPoll int
	untilPoll    int // runs

	// A run goes on after a failure, because an earlier statement, which is the
	// real cause, may be scheduled later.
	failing     sync.Mutex // among shards, which hold checks but no calls
	failedAt    ref
	failure     error
	failedCheck *plannedCheck
	failedValue float64
}

type plannedCheck struct {
	rule rule
	site Site
}

// alignedFloats returns n zeros that start on a cache line, if they fill a few.
func alignedFloats(n int) []float64 {
	if n < 4*cacheLine {
		return make([]float64, n)
	}
	xs := make([]float64, n+cacheLine-1)
	skip := -uintptr(unsafe.Pointer(unsafe.SliceData(xs))) / 8 % cacheLine
	return xs[skip:][:n:n]
}

func (p *plan) newMachine(env Env) Machine {
	var meter budget.Meter
	if err := meter.Reserve(p.memory*NumberSize + len(p.steps)*nodeSize); err != nil {
		return refused{routineError(err, 0)}
	}
	m := &machine{plan: p, env: env, memory: alignedFloats(p.memory), routines: make([]Routine, p.routines)}
	m.claim, m.stepsPerPoll = turns.Of(env.Context), 1+int(pollCost*float64(len(p.steps))/(1+p.cost))
	for _, c := range p.presets {
		m.memory[c.at] = c.value
	}
	for _, s := range p.steps {
		m.work = append(m.work, s(m))
	}
	return m
}

func (m *machine) slice(v view) []float64 {
	if v.data != nil {
		return v.data
	}
	return m.memory[v.at : v.at+v.n : v.at+v.n]
}

func (m *machine) slices(views []view) [][]float64 {
	out := make([][]float64, len(views))
	for i, v := range views {
		out[i] = m.slice(v)
	}
	return out
}

func (m *machine) failCheck(c *plannedCheck, id ref, value float64) {
	m.failing.Lock()
	defer m.failing.Unlock()
	if id < m.failedAt {
		m.failedAt, m.failure, m.failedCheck, m.failedValue = id, nil, c, value
	}
}

// pollCost is the estimated work, in nanoseconds, between two looks at the context.
// It is small because a special function can take a thousand times its estimate.
const pollCost = 10e3

// runSteps stops early if the run is cancelled.
func (m *machine) runSteps(from, to int) {
	for {
		end := min(from+m.stepsPerPoll, to)
		for _, work := range m.work[from:end] {
			work()
		}
		if end == to {
			return
		}
		if err := m.claim.Yield(m.env.Context); err != nil {
			m.stop(err)
			return
		}
		from = end
	}
}

// stop ends the run with an error that outranks those of the program.
func (m *machine) stop(err error) {
	m.failing.Lock()
	defer m.failing.Unlock()
	m.failedAt, m.failure = -1, err
}

func (m *machine) Run(in, out []float64) error {
	m.untilPoll--
	if m.untilPoll < 0 {
		if err := m.claim.Yield(m.env.Context); err != nil {
			return err
		}
		m.untilPoll = int(pollCost / (1 + m.plan.cost))
	}
	copy(m.memory, in)
	m.failedAt = math.MaxInt32
	if m.stepsPerPoll > len(m.work) {
		for _, work := range m.work {
			work()
		}
	} else {
		for i := range m.plan.phases {
			m.runPhase(&m.plan.phases[i])
		}
	}
	switch {
	case m.failedAt == math.MaxInt32:
		m.plan.outputs.collect(out, m.memory)
		return nil
	case m.failure != nil:
		return m.failure
	case m.failedCheck.rule.subject == errTooFewRounds.Cause:
		return errTooFewRounds // routine, so it must not allocate
	}
	return m.failedCheck.rule.failure(m.failedCheck.site, m.failedValue)
}

// forward runs a routine. It makes it on first use, when its memory is taken,
// so that each is charged with the earlier ones already counted.
func (m *machine) forward(routine *Routine, create func(Env) Routine, bytes int, in [][]float64, out []float64) error {
	if err := m.claim.Yield(m.env.Context); err != nil {
		return err
	}
	if *routine == nil {
		if err := m.meter.Reserve(bytes); err != nil {
			return err
		}
		*routine = create(m.env)
	}
	return (*routine).Forward(in, out)
}
