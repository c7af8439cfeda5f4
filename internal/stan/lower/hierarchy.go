package lower

import (
	"slices"
	"sort"
	"strings"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/reparam"
	"github.com/mixwell/mixwell/internal/stan/syntax"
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

// isArithmetic reports whether a term of the target may spell out a prior. A built-in
// density tells of its own, and a density of data is none.
func isArithmetic(e syntax.Expr) bool {
	call, ok := e.(*syntax.Call)
	return !ok || !strings.HasSuffix(call.Name, "_lpdf") && !strings.HasSuffix(call.Name, "_lpmf") || call.User != nil && call.Args[0].Info().Level != 0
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

// Recentred describes a parameter that a chain moved in other coordinates than the program's.
type Recentred struct {
	Name string `json:"name"`
	// Line is that of its prior, and WasCentred says how the program wrote it.
	Line       int  `json:"line"`
	WasCentred bool `json:"was_centred"`
	// These count its elements by the data's share of their precision: under a third, between, and over two thirds.
	NonCentred int `json:"non_centred"`
	Partly     int `json:"partly"`
	Centred    int `json:"centred"`
}

// Describe groups a chain's changes of coordinates by parameter.
func (m *Model) Describe(changes []reparam.Change) (all []Recentred) {
	byParameter := make([]Recentred, len(m.parameters))
	for _, c := range changes {
		i := sort.Search(len(m.parameters), func(i int) bool { return m.parameters[i].end > c.Input })
		r := &byParameter[i]
		r.Name, r.Line, r.WasCentred = m.parameters[i].name, m.program.span(c.Site).Line(), c.Centred
		switch {
		case c.Share < 1.0/3:
			r.NonCentred++
		case c.Share > 2.0/3:
			r.Centred++
		default:
			r.Partly++
		}
	}
	return slices.DeleteFunc(byParameter, func(r Recentred) bool { return r.Name == "" })
}
