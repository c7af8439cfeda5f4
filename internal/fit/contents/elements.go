package contents

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mixwell/mixwell/internal/model/regress"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// numbering holds the indices of some elements of an array, counted from 1.
type numbering struct {
	indices [][]int
	// dims are the highest indices.
	dims []int
	// fromZero marks names that count from 0, as Python's do.
	fromZero bool
}

// NumberingOf returns nil unless the variables are elements of one array, with whole numbers as indices.
func NumberingOf(elements []draws.Variable) *numbering {
	n := &numbering{indices: make([][]int, len(elements))}
	for i, v := range elements {
		_, texts := draws.Split(v.Name)
		if v.Base != elements[0].Base || len(texts) == 0 || i > 0 && len(texts) != len(n.dims) {
			return nil
		}
		if i == 0 {
			n.dims = make([]int, len(texts))
		}
		n.indices[i] = make([]int, len(texts))
		for d, text := range texts {
			index, err := strconv.Atoi(strings.TrimSpace(text))
			if err != nil || index < 0 {
				return nil
			}
			n.indices[i][d], n.dims[d] = index, max(n.dims[d], index)
			n.fromZero = n.fromZero || index == 0
		}
	}
	if n.fromZero {
		for _, indices := range append(slices.Clip(n.indices), n.dims) {
			for d := range indices {
				indices[d]++
			}
		}
	}
	return n
}

// Positions returns where each element lies in data of these sizes, which are row-major.
// Dimensions of size 1 make no difference.
func (n *numbering) Positions(dims []int) (positions []int, ok bool) {
	if !slices.Equal(Squeezed(n.dims), Squeezed(dims)) {
		return nil, false
	}
	positions = make([]int, len(n.indices))
	for i, indices := range n.indices {
		for d, index := range indices {
			positions[i] = positions[i]*n.dims[d] + index - 1
		}
	}
	return positions, true
}

// Squeezed leaves out the dimensions of size 1.
func Squeezed(dims []int) []int {
	return slices.DeleteFunc(slices.Clone(dims), func(size int) bool { return size == 1 })
}

// CheckSameElements refuses two arrays of equal length, each in the order of [Fit.Select],
// if their names show that elements in the same place do not belong together.
func CheckSameElements(a, b []draws.Variable) error {
	m, n := NumberingOf(a), NumberingOf(b)
	for i := range a {
		_, mine := draws.Split(a[i].Name)
		_, theirs := draws.Split(b[i].Name)
		numbered := m != nil && n != nil
		if numbered && !slices.Equal(m.varying(i), n.varying(i)) || m == nil && n == nil && mine != nil && theirs != nil && !slices.Equal(mine, theirs) {
			return fmt.Errorf("%s stands in the place of %s", b[i].Name, a[i].Name)
		}
	}
	return nil
}

// varying returns the indices of an element in the dimensions that have more than one.
func (n *numbering) varying(element int) (indices []int) {
	for d, index := range n.indices[element] {
		if n.dims[d] > 1 {
			indices = append(indices, index)
		}
	}
	return indices
}

// LogLikNumbers returns the index, from 1, of each element of an imported [regress.LogLikName], which
// may have gaps. It is nil unless that is a vector.
func (f *Fit) LogLikNumbers() []int {
	if !f.Imported {
		return nil
	}
	elements, _ := f.Select(regress.LogLikName)
	if n := NumberingOf(elements); n != nil && len(n.dims) == 1 {
		return slices.Concat(n.indices...)
	}
	return nil
}

// CountsFromZero reports whether the elements of an imported array are numbered from 0.
func (f *Fit) CountsFromZero(base string) bool {
	if !f.Imported || !f.index.Has(base) {
		return false
	}
	elements, _ := f.index.Select(base)
	n := NumberingOf(elements)
	return n != nil && n.fromZero
}

// Renumbered moves known arrays, which count from 1, onto the fit's arrays that count from 0.
// Values that are named one by one as the fit names them stay.
func (f *Fit) Renumbered(truth map[string]float64) map[string]float64 {
	if !f.Imported || len(truth) == 0 {
		return truth
	}
	moved := maps.Clone(truth)
	for _, base := range f.index.Bases() {
		elements, _ := f.index.Select(base)
		n := NumberingOf(elements)
		if n == nil || !n.fromZero {
			continue
		}
		// Only a whole array reaches one past the fit's last index.
		if _, whole := truth[draws.Element(base, n.dims...)]; !whole {
			continue
		}
		for _, indices := range n.indices {
			delete(moved, draws.Element(base, indices...))
		}
		for i, indices := range n.indices {
			if value, ok := truth[draws.Element(base, indices...)]; ok {
				moved[elements[i].Name] = value
			}
		}
	}
	return moved
}
