package graph

import (
	"fmt"
	"sync"
)

// interpreter is the machine that runs a trace afresh for each input.
type interpreter struct {
	trace Trace
	env   Env
	in    []Real
	paths paths
}

func newInterpreter(trace Trace, env Env) *interpreter {
	return &interpreter{trace: trace, env: env, paths: paths{credit: fullCredit, pause: firstPause, paused: firstPause}}
}

// builders lets the calls for many observations reuse one record, which stays in cache.
var builders = sync.Pool{New: func() any { return newBuilder(Env{}, true, 0) }}

func (m *interpreter) Run(in, out []float64) error {
	b := builders.Get().(*Builder)
	defer builders.Put(b)
	b.env = m.env
	return catch(func() {
		b.Charge(0)
		r, outputs := m.evaluate(b, in)
		if len(outputs) != len(out) {
			b.Abort(&Failure{Cause: fmt.Sprintf("the computation gave %d values where %d were expected", len(outputs), len(out))})
		}
		for i, y := range outputs {
			out[i] = r.number(y)
		}
	})
}

func (m *interpreter) evaluate(b *Builder, in []float64) (*record, []Real) {
	ps, left := &m.paths, 0
	last := ps.first
	if last != nil {
		last, left = b.replay(last, in)
		if left == len(last.entries) {
			ps.credit = min(ps.credit+2, fullCredit)
			return &last.record, last.outputs
		}
	}
	keeps := m.env.kept != nil && ps.paused == 0
	ps.paused = max(ps.paused-1, 0)
	b.reset(in, keeps)
	m.in = m.in[:0]
	for i := range ref(len(in)) {
		m.in = append(m.in, nodeReal(1+i))
	}
	outputs := m.trace(b, m.in)
	if keeps {
		ps.keep(b, outputs, last, left)
	}
	return &b.record, outputs
}
