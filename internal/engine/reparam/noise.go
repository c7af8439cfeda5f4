package reparam

import (
	"slices"

	"github.com/mixwell/mixwell/internal/engine/dist"
	"github.com/mixwell/mixwell/internal/engine/graph"
)

// observations holds the arguments of the densities of data. Those that share an unknown
// scale σ, the noise, say less of an effect as it grows: their precision is d/σ².
type observations struct {
	noise         graph.Real // the first such scale
	noisy, others []graph.Real
}

// add takes the arguments of [dist.Family.LogDensity].
func (o *observations) add(f *dist.Family, args [][]graph.Real) {
	scales := args[len(args)-1]
	if scores[f.Name] != nil && len(args) > 2 && len(scales) > 0 {
		if o.noise.Known() {
			o.noise = scales[0]
		}
		if !o.noise.Known() && !slices.ContainsFunc(scales, func(s graph.Real) bool { return s != o.noise }) {
			o.noisy = append(o.noisy, args[len(args)-2]...)
			return
		}
	}
	for _, xs := range args[1:] {
		if !graph.AllKnown(xs) {
			o.others = append(o.others, xs...)
		}
	}
}

// markNoisy finds the groups that only noisy data see. The first few effects are those on which the noise depends.
func (f *finder) markNoisy(early int) {
	noisy, otherwise := f.b.InputsOf(f.data.noisy), f.b.InputsOf(f.data.others)
	for _, c := range f.candidates {
		for _, parent := range c.parents { // its data have the scale of its children too
			otherwise[parent] = true
		}
	}
	barred := make([]bool, len(f.groups))
	for k, e := range f.effects {
		for _, input := range e.inputs {
			barred[e.group] = barred[e.group] || k < early || otherwise[input]
			f.groups[e.group].noisy = (f.groups[e.group].noisy || noisy[input]) && !barred[e.group]
		}
	}
}
