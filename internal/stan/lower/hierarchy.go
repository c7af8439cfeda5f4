package lower

import (
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/reparam"
)

// traceTarget is traceDensity, and looks for the hierarchies of the density that is sampled.
func (m *Model) traceTarget(r *run, free []graph.Real, jacobian bool) graph.Real {
	if !jacobian || m.searched.Load() {
		return m.traceDensity(r, free, jacobian)
	}
	r.call.Notes = reparam.NewNotes(r.b)
	target := m.traceDensity(r, free, true)
	m.hierarchy.Store(r.call.Notes.Hierarchy(target, free))
	m.searched.Store(true)
	return target
}

// NewLearner returns what chooses one chain's coordinates, or nil if the program has no hierarchy.
func (d *Density) NewLearner() (*reparam.Learner, error) {
	m := d.model
	if d.err != nil || !d.jacobian {
		return nil, d.err
	}
	return m.hierarchy.Load().NewLearner(d.ctx, reparam.Target{
		Trace:   func(b *graph.Builder, x []graph.Real) graph.Real { return m.traceDensity(m.newRun(b), x, true) },
		Program: d.compiled, Passes: m.passes, Explain: m.program.rejection,
	})
}
