package reparam

import (
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/engine/graph"
)

// seriesVariables returns the variables whose priors link their own elements, each mapped to itself.
func (f *finder) seriesVariables(priors []prior) map[graph.Site]graph.Site {
	const fewestLinked = 4 // fewer are more likely the coefficients of a series
	linked, counts, series := map[int]bool{}, map[graph.Site]int{}, map[graph.Site]graph.Site{}
	for _, p := range priors {
		own, all := f.leaves(p)
		for _, input := range own {
			site := f.variable(input)
			isSibling := func(other int) bool { return other != input && f.variable(other) == site }
			if !linked[input] && slices.ContainsFunc(all, isSibling) {
				linked[input] = true
				counts[site]++
			}
			if counts[site] >= fewestLinked {
				series[site] = site
			}
		}
	}
	return series
}

// findFields makes a field of each variable whose normal priors link its own
// elements, as a series' do. Those that one prior links share a field.
func (f *finder) findFields(priors []prior) {
	priors = slices.DeleteFunc(priors, func(p prior) bool { return !p.normal || p.variate.Known() })
	leader := f.seriesVariables(priors) // leads towards the variable that stands for a field
	if len(leader) == 0 {
		return
	}
	fieldOf := func(input int) graph.Site {
		site := leader[f.variable(input)]
		for leader[site] != site {
			site = leader[site]
		}
		return site
	}
	owners := make([]int, len(priors)) // an input of the field to which each belongs, or -1
	for k, p := range priors {
		own, all := f.leaves(p)
		if p.scale.Known() { // such as a start, or a soft constraint
			own, all = f.affineLeaves(nil, p.variate, deepestLink), nil
		}
		owners[k] = -1
		for i, input := range slices.Concat(own, all) {
			switch {
			case fieldOf(input) == 0:
			case owners[k] >= 0 && all != nil:
				leader[fieldOf(input)] = fieldOf(owners[k])
			case i < len(own):
				owners[k] = input
			}
		}
	}
	var order []graph.Site
	members := map[graph.Site][]prior{}
	for k, owner := range owners {
		if owner >= 0 {
			site := fieldOf(owner)
			if members[site] == nil {
				order = append(order, site)
			}
			members[site] = append(members[site], priors[k])
		}
	}
	for _, site := range order {
		f.assignField(members[site], func(input int) bool { return fieldOf(input) == site })
	}
}

// variable tells the declared variables apart.
func (f *finder) variable(input int) graph.Site { return f.b.SiteOf(f.inputs[input]) }

// deepestLink is how many operations are looked through for the inputs that a prior links.
const deepestLink = 5

// leaves returns the inputs of a prior's variate, and those of its location too. It has none if its scale is known.
func (f *finder) leaves(p prior) (own, all []int) {
	if p.scale.Known() {
		return nil, nil
	}
	own = f.affineLeaves(nil, p.variate, deepestLink)
	return own, f.affineLeaves(slices.Clip(own), p.location, deepestLink)
}

// affineLeaves appends the first few inputs that x is made of by sums and products.
func (f *finder) affineLeaves(inputs []int, x graph.Real, depth int) []int {
	if input, ok := f.b.InputIndex(x); ok {
		return append(inputs, input)
	}
	if x.Known() || depth == 0 {
		return inputs
	}
	operands, _, isSum := f.b.Terms(x)
	if !isSum {
		operands = f.b.AffineOperands(x)
	}
	for _, operand := range operands {
		if len(inputs) < longestLink {
			inputs = f.affineLeaves(inputs, operand, depth-1)
		}
	}
	return inputs
}

// assignField gives the member inputs a field with these priors, if it can be factored or at least scaled.
func (f *finder) assignField(priors []prior, member func(input int) bool) {
	field, places := &field{priors: priors}, map[int]int{}
	for input, c := range f.candidates {
		if !member(input) {
			continue
		}
		if c.block != nil || c.state == waiting && (!c.normal || c.view != view{}) {
			return
		}
		places[input], field.inputs = len(field.inputs), append(field.inputs, input)
	}
	// Many more priors than elements are a regression's residuals.
	const mostPriors, mostElements = 8, 1 << 17
	if len(priors) > mostPriors*len(places) || len(places) > mostElements {
		return
	}
	depends := f.b.Dependents(member)
	if slices.ContainsFunc(priors, func(p prior) bool { return depends(p.scale) }) {
		return
	}
	varied := lists.Filter(priors, func(p prior) bool { return !p.scale.Known() })
	f.b.At(stage(varied[0].site, solving))
	long := false
	for _, p := range priors {
		e := expansion{finder: f, depends: depends, places: places, link: link{scale: p.scale}}
		if !e.add(graph.One, p.variate) || !e.add(graph.Const(-1), p.location) {
			if e.visits <= longestLink {
				return
			}
			long = true
			break
		}
		field.links = append(field.links, e.link)
	}
	if long || !field.eliminate() {
		if slices.ContainsFunc(varied, func(p prior) bool { return p.scale != varied[0].scale }) {
			return
		}
		field.unlink(f.b.Scale(math.Sqrt(float64(len(places))/float64(2*len(varied))), varied[0].scale))
	}
	for _, input := range field.inputs {
		f.candidates[input] = candidate{prior: prior{law: law{site: varied[0].site}}, field: field, state: waiting}
	}
}

// longestLink bounds the operations and the inputs of one link.
const longestLink = 40

// expansion multiplies out the residual of a prior.
type expansion struct {
	*finder
	link
	depends func(graph.Real) bool // on the field
	places  map[int]int           // of its inputs
	visits  int
}

// add adds weight·x to the link. It fails if that is long, or not linear in the field.
func (e *expansion) add(weight, x graph.Real) bool {
	b := e.b
	if !e.depends(x) {
		e.offset = b.Add(e.offset, times(b, weight, x))
		return true
	}
	e.visits++
	if e.visits > longestLink || e.depends(weight) {
		return false
	}
	if input, ok := b.InputIndex(x); ok {
		i := slices.Index(e.elements, e.places[input])
		if i < 0 {
			e.elements, e.weights = append(e.elements, e.places[input]), append(e.weights, weight)
		} else {
			e.weights[i] = b.Add(e.weights[i], weight)
		}
		return true
	}
	if terms, weights, ok := b.Terms(x); ok {
		for i, term := range terms {
			if !e.add(b.Mul(weight, weights[i]), term) {
				return false
			}
		}
		return true
	}
	operands := b.AffineOperands(x)
	i := slices.IndexFunc(operands, e.depends)
	if i < 0 {
		return false
	}
	offset, slope := b.Affine(x, operands[i])
	return e.add(b.Mul(weight, slope), operands[i]) && e.add(weight, offset)
}
