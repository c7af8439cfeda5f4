package graph

import "slices"

// maxLookupWork is how many numbers may be compared in finding the tables of a graph.
const maxLookupWork = 1 << 30

// Lookup returns the elements of xs at positions, which are whole numbers counted
// from 0. One that is out of range gives NaN. Unless xs are known, a call costs
// as much as there are xs.
func (b *Builder) Lookup(xs, positions []Real) []Real {
	b.lookupWork += len(xs)
	if b.lookupWork > maxLookupWork {
		b.Interpret()
	}
	if !AllKnown(xs) {
		return b.Call("lookup", len(positions), func(Env) Routine { return lookups{} }, xs, positions)
	}
	table := slices.IndexFunc(b.tables, func(t []Real) bool {
		b.lookupWork += cacheLine
		return slices.Equal(t, xs)
	})
	if table < 0 {
		b.Charge(len(xs) * NumberSize)
		table, b.tables = len(b.tables), append(b.tables, slices.Clone(xs))
	}
	out := make([]Real, len(positions))
	for i, position := range positions {
		if position.Known() || b.eager {
			out[i] = Const(lookUp(Floats(xs), b.Need(position)))
		} else {
			out[i] = b.share(opLookup, position, Int(table), Zero)
		}
	}
	return out
}

type lookups struct{}

func (lookups) Forward(in [][]float64, out []float64) error {
	for i, position := range in[1] {
		out[i] = lookUp(in[0], position)
	}
	return nil
}

func (lookups) Backward(in [][]float64, _, adjoint []float64, inAdjoint [][]float64) {
	for i, position := range in[1] {
		if position >= 0 && position < float64(len(in[0])) {
			inAdjoint[0][int(position)] += adjoint[i]
		}
	}
}

func lookUp(xs []float64, position float64) float64 {
	if position >= 0 && position < float64(len(xs)) {
		return xs[int(position)]
	}
	return NaN.Float()
}

func (b *Builder) tableOf(n *node) []float64 {
	return Floats(b.tables[int(b.constant(n.tableIndex()))])
}

func (p *planner) emitLookups(dst view, group []ref) {
	tables := make([][]float64, len(group))
	for i, id := range group {
		tables[i] = p.tableOf(p.node(id))
	}
	positions := p.array(p.argument(group, 0))
	p.add(stepCost+scalarCost*float64(len(group)), func(m *machine) func() {
		out, at := m.slice(dst), m.slice(positions)
		return func() {
			for i, xs := range tables {
				out[i] = lookUp(xs, at[i])
			}
		}
	})
}
