package reparam

import (
	"slices"

	"github.com/mixwell/mixwell/internal/engine/graph"
)

// findParents gives each centred scalar effect those of smaller variables that are added to it
// wherever the data see it, as a school's is to a class's. The data then act on their sum.
func (f *finder) findParents() {
	sizes := map[graph.Site]int{}
	isScalar := func(input int) bool {
		c := &f.candidates[input]
		return c.state == waiting && c.block == nil && c.field == nil && c.isCentred()
	}
	for input := range f.candidates {
		if isScalar(input) {
			sizes[f.variable(input)]++
		}
	}
	if len(sizes) < 2 {
		return
	}
	seen := make([]bool, len(f.inputs))
	var row []int
	for _, location := range slices.Concat(f.data.noisy, f.data.others) {
		row = slices.DeleteFunc(f.summands(row[:0], location, deepestSum), func(input int) bool { return !isScalar(input) })
		for _, input := range row {
			c := &f.candidates[input]
			if !seen[input] {
				seen[input], c.parents = true, slices.Clone(row)
			}
			c.parents = slices.DeleteFunc(c.parents, func(parent int) bool {
				return sizes[f.variable(parent)] >= sizes[f.variable(input)] || !slices.Contains(row, parent)
			})
		}
	}
}

const deepestSum = 8

// summands appends the inputs that are added into x as they are.
func (f *finder) summands(inputs []int, x graph.Real, depth int) []int {
	if input, ok := f.b.InputIndex(x); ok {
		return append(inputs, input)
	}
	operands := f.b.AffineOperands(x)
	if depth == 0 || operands == nil {
		return inputs
	}
	terms, weights, isSum := f.b.Terms(x)
	for _, operand := range operands {
		var slope graph.Real
		if isSum {
			slope = weights[slices.Index(terms, operand)]
		} else {
			_, slope = f.b.Affine(x, operand)
		}
		if slope == graph.One {
			inputs = f.summands(inputs, operand, depth-1)
		}
	}
	return inputs
}

// inherited returns the sum of some parents in the excerpt, or 0 if they cannot come first.
func (f *finder) inherited(parents []int) graph.Real {
	sum, ok := f.copier.Copy(f.b.Sum(tabulate(len(parents), func(i int) graph.Real { return f.inputs[parents[i]] })))
	if !ok {
		return graph.Zero
	}
	return sum
}
