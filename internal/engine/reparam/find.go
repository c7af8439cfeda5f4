package reparam

import (
	"cmp"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/graph"
)

// candidate is an input with a prior, whose location and scale are in the input's own terms.
type candidate struct {
	prior
	view    view // for a variable that is declared with an offset and a multiplier
	block   *block
	field   *field
	state   state
	parents []int // see findParents
}

// view says that the density sees an input as value = offset + slope·input.
type view struct{ value, offset, slope graph.Real }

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
	groupIndex map[origin]int
}

// Hierarchy returns the effects of the log density target, or nil if it has none.
// It must be called before target is differentiated.
func (n *Notes) Hierarchy(target graph.Real, inputs []graph.Real) *Hierarchy {
	if n == nil || len(n.priors)+len(n.blocks)+len(n.arithmetic) == 0 {
		return nil
	}
	defer n.b.At(n.b.Site())
	traced := n.b.Size()
	f := &finder{Notes: n, inputs: inputs, candidates: make([]candidate, len(inputs)), groupIndex: map[origin]int{}}
	f.assignPriors()
	f.findParents()
	f.soleReader = n.b.SoleReaders(target, func(input int) graph.Site { return f.candidates[input].site })
	f.copier = n.b.NewCopier(f.settle)
	noise, copied := f.copier.Copy(n.data.noise)
	early := len(f.effects)
	// Centred effects go first, since they have no choice in what they depend on.
	for _, centred := range []bool{true, false} {
		for input, c := range f.candidates {
			if c.isCentred() == centred {
				f.settle(input)
			}
		}
	}
	if len(f.effects) == 0 {
		return nil
	}
	if copied && !noise.Known() {
		f.markNoisy(early)
	} else {
		noise = graph.One
	}
	h := &Hierarchy{
		dim: len(inputs), effects: f.effects, groups: f.groups, excerpt: f.copier.Excerpt, noise: noise,
		inline: f.copier.HasCalls() || 4*(f.copier.Size()-len(inputs)) > traced, programs: map[programKey]*graph.Program{},
	}
	for _, e := range h.effects {
		if e.field != nil { // a prior that cannot be copied counts as data
			var copied []prior
			for _, p := range e.field.priors {
				if f.copyEach(&p.variate, &p.location, &p.scale) {
					copied = append(copied, p)
				}
			}
			e.field.priors = copied
		}
	}
	h.layOut()
	h.covariates = f.covariates(h.elements)
	return h
}

// covariates returns a few of the inputs that are no effects, from the smallest variables
// first. There is at least one, since the first effect's κ depends on some input.
func (f *finder) covariates(elements []int) (inputs []int) {
	const most, mostSlopes = 24, 1 << 20
	taken, sizes := make([]bool, len(f.inputs)), map[graph.Site]int{}
	for _, input := range elements {
		taken[input] = true
	}
	for input, x := range f.inputs {
		if !taken[input] {
			inputs = append(inputs, input)
			sizes[f.b.SiteOf(x)]++
		}
	}
	slices.SortStableFunc(inputs, func(i, j int) int { return sizes[f.b.SiteOf(f.inputs[i])] - sizes[f.b.SiteOf(f.inputs[j])] })
	return slices.Clone(inputs[:min(len(inputs), most, 1+mostSlopes/len(elements))])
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
		c := &f.candidates[input]
		switch {
		case c.score == nil || c.scale.Known() && !p.scale.Known():
			*c = candidate{prior: p, state: waiting}
		case !p.scale.Known():
			c.state = settled // it has two scales, as in a mixture
		}
	}
	for _, v := range f.blocks {
		f.assignBlock(v)
	}
	for _, p := range compound {
		f.solve(p)
	}
	squares := f.findSquares()
	for _, p := range squares {
		f.solve(p)
	}
	f.findFields(slices.Concat(f.priors, squares))
}

// assignBlock gives a block its inputs, if they are distinct and free. A product needs standardised ones.
func (f *finder) assignBlock(v *block) {
	unfit := func(input int) bool {
		c := &f.candidates[input]
		if v.product != nil {
			return c.block != nil || c.location != graph.Zero || c.scale != graph.One
		}
		return c.block != nil || c.state == waiting && c.isCentred()
	}
	if slices.ContainsFunc(v.inputs, unfit) || len(slices.Compact(slices.Sorted(slices.Values(v.inputs)))) < len(v.inputs) {
		return
	}
	if v.product != nil {
		v.law = f.candidates[v.inputs[0]].law
	}
	for _, input := range v.inputs {
		f.candidates[input] = candidate{prior: prior{law: v.law}, block: v, state: waiting}
	}
}

func (c *candidate) isCentred() bool {
	if c.block != nil {
		return c.block.product == nil
	}
	return c.field != nil || !c.scale.Known()
}

// deepestVariate is how many operations are looked through for the input of a variate.
const deepestVariate = 4

// solve turns the prior of offset + slope·x into one of the input x.
func (f *finder) solve(p prior) {
	b, path := f.b, f.pathToFreeInput(p.variate, deepestVariate)
	b.At(stage(p.site, solving))
	if path == nil {
		f.solvePositive(p)
		return
	}
	v := identity(path[0])
	for _, reader := range path[1:] {
		v = f.through(v, reader)
	}
	input, _ := b.InputIndex(path[0])
	switch {
	case v.offset == p.location && v.slope == p.scale: // declared with an offset and a multiplier
		p.location, p.scale = graph.Zero, graph.One
		f.candidates[input] = candidate{prior: p, view: v, state: waiting}
	case v.slope != graph.Zero:
		p.location, p.scale = b.Div(b.Sub(p.location, v.offset), v.slope), b.Div(p.scale, b.Abs(v.slope))
		f.candidates[input] = candidate{prior: p, state: waiting}
	}
}

// solvePositive turns the prior of exp(x), a parameter with a lower bound of 0, into a near one of the
// input x. Were it normal, x would have its mode at log m, where m² = μ·m + κ², and there the precision 1 + m²/κ².
// At μ = 0 the scale only shifts x, which makes no funnel.
func (f *finder) solvePositive(p prior) {
	if p.scale.Known() || p.location == graph.Zero {
		return
	}
	b := f.b
	input, ok := b.InputIndex(b.Log(p.variate))
	if !ok || f.candidates[input].score != nil {
		return
	}
	half := b.Scale(0.5, p.location)
	mode := b.Add(half, b.Sqrt(b.Add(b.Square(half), b.Square(p.scale))))
	p.location, p.scale, p.normal = b.Log(mode), b.Inv(b.Sqrt(b.Shift(b.Square(b.Div(mode, p.scale)), 1))), false
	f.candidates[input] = candidate{prior: p, state: waiting}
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
		input, _ := f.b.InputIndex(below[0])
		if input > last {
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
	e := effect{inputs: []int{input}, law: c.law, centred: c.isCentred(), scale: graph.One}
	if c.block != nil {
		e.inputs, e.inverse = c.block.inputs, c.block.inverse
	}
	if c.field != nil {
		e.inputs, e.field = c.field.inputs, c.field
	}
	f.mark(e.inputs, underWay)
	defer f.mark(e.inputs, settled)
	defer f.b.At(f.b.At(stage(e.site, composing)))
	switch {
	case c.field != nil:
		f.settleField(e)
		return true
	case c.block != nil:
		e.mu, e.kappa = f.blockView(c.block)
	case e.centred:
		e.mu, e.kappa = []graph.Real{c.location}, []graph.Real{c.scale}
		e.inherited = f.inherited(c.parents)
	case c.location.Known():
		v := f.follow(cmp.Or(c.view, identity(f.inputs[input])))
		e.location, e.scale = c.location, c.scale
		e.mu, e.kappa = []graph.Real{f.b.Add(v.offset, times(f.b, v.slope, c.location))}, []graph.Real{f.b.Mul(v.slope, c.scale)}
	}
	if graph.AllKnown(e.kappa) || !f.copy(e.mu) || !f.copy(e.kappa) {
		return true
	}
	if f.copyEach(&e.freedom) {
		f.add(e)
	}
	return true
}

// settleField adds a field, if its links can be copied. Its priors are copied last, since they read its own inputs.
func (f *finder) settleField(e effect) {
	for k := range e.field.links {
		l := &e.field.links[k]
		if !f.copy(l.weights) || !f.copyEach(&l.offset, &l.scale) {
			return
		}
	}
	f.add(e)
}

func (f *finder) mark(inputs []int, s state) {
	for _, input := range inputs {
		f.candidates[input].state = s
	}
}

func (f *finder) add(e effect) {
	key := origin{e.site, len(e.inputs), e.field, e.centred}
	if _, ok := f.groupIndex[key]; !ok {
		f.groupIndex[key], f.groups = len(f.groups), append(f.groups, group{origin: key, shape: shape{n: len(e.inputs), sparse: e.field != nil}})
	}
	e.group = f.groupIndex[key]
	e.place = f.groups[e.group].count
	f.groups[e.group].count++
	f.effects = append(f.effects, e)
}

// copy replaces xs by their copies in the excerpt.
func (f *finder) copy(xs []graph.Real) bool {
	ok := true
	for i := 0; ok && i < len(xs); i++ {
		xs[i], ok = f.copier.Copy(xs[i])
	}
	return ok
}

func (f *finder) copyEach(xs ...*graph.Real) bool {
	ok := true
	for i := 0; ok && i < len(xs); i++ {
		*xs[i], ok = f.copier.Copy(*xs[i])
	}
	return ok
}

// blockView returns a block's μ and κ, which has known zeros above its diagonal.
func (f *finder) blockView(v *block) (mu, kappa []graph.Real) {
	size := len(v.inputs)
	mu, kappa = make([]graph.Real, size), make([]graph.Real, size*size)
	copy(mu, v.location)
	for i := range size {
		row := identity(graph.Zero)
		if v.product != nil {
			row = f.follow(identity(v.product[i]))
			mu[i] = row.offset
		}
		for j := range i + 1 {
			kappa[i*size+j] = times(f.b, row.slope, v.factor[i*size+j])
		}
	}
	return mu, kappa
}

// follow extends a view through the sums and products that alone read its value,
// as from z to mu + tau·z, for as long as it can be copied.
func (f *finder) follow(v view) view {
	const longest = 8
	for range longest {
		reader, ok := f.soleReader(v.value)
		if !ok || !slices.Contains(f.b.AffineOperands(reader), v.value) {
			break
		}
		next := f.through(v, reader)
		if !f.copy([]graph.Real{next.slope, next.offset}) {
			break
		}
		v = next
	}
	return v
}
