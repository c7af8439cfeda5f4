package reparam

import (
	"slices"

	"github.com/mixwell/mixwell/internal/engine/graph"
)

// effect is an input that may be sampled in other coordinates. Its Reals belong
// to the hierarchy's excerpt, and the package's comment names them.
type effect struct {
	input, group        int
	m, s, a, k, freedom graph.Real
	score               score
}

// group holds the effects that one statement gives a prior, which change coordinates together.
type group struct {
	site    graph.Site
	centred bool // as written
}

// candidate is an input with a prior, whose location and scale are in the input's own terms.
type candidate struct {
	prior
	state state
}

type state uint8

const (
	settled state = iota // it is an effect, or will not be one
	waiting
	underWay // what depends on it cannot be part of its own transform
)

// finder picks the effects of a trace.
type finder struct {
	*Notes
	inputs     []graph.Real
	candidates []candidate // by input
	soleReader func(graph.Real) (graph.Real, bool)
	copier     *graph.Copier
	effects    []effect
	groups     []group
	groupIndex map[group]int
}

// Hierarchy returns the effects of the log density target, or nil if it has none.
// It must be called before target is differentiated.
func (n *Notes) Hierarchy(target graph.Real, inputs []graph.Real) *Hierarchy {
	if n == nil || len(n.priors) == 0 {
		return nil
	}
	defer n.b.At(n.b.Site())
	traced := n.b.Size()
	f := &finder{Notes: n, inputs: inputs, candidates: make([]candidate, len(inputs)), groupIndex: map[group]int{}}
	f.assignPriors()
	f.soleReader = n.b.SoleReaders(target, func(input int) graph.Site { return f.candidates[input].site })
	f.copier = n.b.NewCopier(f.settle)
	// Centred effects go first, since they have no choice in what they depend on.
	for _, centred := range []bool{true, false} {
		for input, c := range f.candidates {
			if c.scale.Known() != centred {
				f.settle(input)
			}
		}
	}
	if len(f.effects) == 0 {
		return nil
	}
	return newHierarchy(len(inputs), traced, f.effects, f.groups, f.copier.Excerpt)
}

// assignPriors gives each input at most one prior: its own, or else that of an
// expression in it, such as the step of a random walk.
func (f *finder) assignPriors() {
	var compound []prior
	for _, p := range f.priors {
		input, ok := f.b.InputIndex(p.variate)
		if !ok {
			compound = append(compound, p)
			continue
		}
		switch c := &f.candidates[input]; {
		case c.score == nil || c.scale.Known() && !p.scale.Known():
			*c = candidate{p, waiting}
		case !p.scale.Known():
			c.state = settled // it has two scales, as in a mixture
		}
	}
	for _, p := range compound {
		f.solve(p)
	}
}

// solve turns the prior of offset + slope·x into one of the input x.
func (f *finder) solve(p prior) {
	const deepest = 4
	b, path := f.b, f.pathToFreeInput(p.variate, deepest)
	if path == nil {
		return
	}
	b.At(stage(p.site, solving))
	v := identity(path[0])
	for _, reader := range path[1:] {
		v = f.through(v, reader)
	}
	input, _ := b.InputIndex(path[0])
	switch {
	case v.offset == p.location && v.slope == p.scale: // declared with an offset and a multiplier
		f.views[input], p.location, p.scale = v, graph.Zero, graph.One
	case v.slope != graph.Zero:
		p.location, p.scale = b.Div(b.Sub(p.location, v.offset), v.slope), b.Div(p.scale, b.Abs(v.slope))
	default:
		return
	}
	f.candidates[input] = candidate{p, waiting}
}

// pathToFreeInput returns the nodes from an input without a prior up to x, each affine in
// the one before. It takes the last such input, since a series depends on its past.
func (f *finder) pathToFreeInput(x graph.Real, depth int) (path []graph.Real) {
	if input, ok := f.b.InputIndex(x); ok && f.candidates[input].score == nil {
		return []graph.Real{x}
	}
	if depth == 0 {
		return nil
	}
	last := -1
	for _, operand := range f.b.AffineOperands(x) {
		below := f.pathToFreeInput(operand, depth-1)
		if below == nil {
			continue
		}
		if input, _ := f.b.InputIndex(below[0]); input > last {
			last, path = input, append(below, x)
		}
	}
	return path
}

func identity(x graph.Real) view { return view{x, graph.Zero, graph.One} }

// through extends a view to a node that is affine in its value.
func (f *finder) through(v view, reader graph.Real) view {
	offset, slope := f.b.Affine(reader, v.value)
	return view{reader, f.b.Add(offset, times(f.b, slope, v.offset)), times(f.b, slope, v.slope)}
}

// settle decides whether an input is an effect, after all that its transform would
// read. It returns false for one that is being decided, which breaks any cycle.
func (f *finder) settle(input int) bool {
	c := &f.candidates[input]
	if c.state != waiting {
		return c.state == settled
	}
	c.state = underWay
	defer func() { c.state = settled }()
	e, centred := effect{input: input, k: graph.One, score: c.score}, !c.scale.Known()
	if !centred {
		e.a, e.k = f.nonCentredView(input)
	}
	if !centred && e.k.Known() || !f.copy(&e.m, c.location) || !f.copy(&e.s, c.scale) || !f.copy(&e.freedom, c.freedom) {
		return true
	}
	g := group{c.site, centred}
	if _, ok := f.groupIndex[g]; !ok {
		f.groupIndex[g], f.groups = len(f.groups), append(f.groups, g)
	}
	e.group = f.groupIndex[g]
	f.effects = append(f.effects, e)
	return true
}

func (f *finder) copy(into *graph.Real, x graph.Real) (ok bool) {
	*into, ok = f.copier.Copy(x)
	return ok
}

// nonCentredView follows an input through the sums and products that alone read it,
// as from z to mu + tau·z, and returns the a and k of the last that can be copied.
func (f *finder) nonCentredView(input int) (a, k graph.Real) {
	const longest = 8
	v, noted := f.views[input]
	if !noted {
		v = identity(f.inputs[input])
	}
	k = graph.One
	for range longest {
		var offset, slope graph.Real
		// A view with a known slope is no use, and its offset may be long to copy.
		if !v.slope.Known() {
			if !f.copy(&slope, v.slope) || !f.copy(&offset, v.offset) {
				break
			}
			a, k = offset, slope
		}
		reader, ok := f.soleReader(v.value)
		if !ok || !slices.Contains(f.b.AffineOperands(reader), v.value) {
			break
		}
		f.b.At(stage(f.candidates[input].site, composing))
		v = f.through(v, reader)
	}
	return a, k
}
