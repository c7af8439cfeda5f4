package target

import (
	"fmt"
	"iter"
	"maps"

	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// Elements yields each number of a value under its whole name, such as beta[3].
func Elements(name string, value data.Value) iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) { yieldElements(name, value, 0, 0, yield) }
}

// yieldElements visits the part of value at a flat position in its first dimensions.
func yieldElements(name string, value data.Value, fixed, position int, yield func(string, float64) bool) bool {
	dims, size := value.Dims[fixed:], 1
	for _, n := range dims {
		size *= n
	}
	indices := make([]int, len(dims))
	for flat := range size {
		for d, rest := len(dims)-1, flat; d >= 0; d-- {
			indices[d], rest = rest%dims[d]+1, rest/dims[d]
		}
		element, at := draws.Element(name, indices...), position*size+flat
		if at < len(value.Reals) && !yield(element, value.Reals[at]) {
			return false
		}
		for slot, item := range value.Items {
			if !yieldElements(fmt.Sprintf("%s.%d", element, slot+1), item, len(value.Dims), at, yield) {
				return false
			}
		}
	}
	return true
}

// ReadElements reads Stan JSON or an R dump as numbers under their whole names.
func ReadElements(file File) (map[string]float64, error) {
	set, err := ReadValues(file)
	elements := map[string]float64{}
	for name, value := range set {
		maps.Insert(elements, Elements(name, value))
	}
	return elements, err
}
