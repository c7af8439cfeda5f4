package graph

import "slices"

// Doubled makes room for n more elements. append alone grows large slices by a
// quarter, which copies them five times over.
func Doubled[T any](s []T, n int) []T {
	if len(s)+n <= cap(s) {
		return s
	}
	return slices.Grow(s, max(n, len(s)))
}

// paged is a list that grows without being copied, which would leave as much
// garbage as a large graph has nodes.
type paged[T any] struct {
	pages []*[1 << pageBits]T
	size  int
}

const pageBits = 9

func (p *paged[T]) at(i int32) *T { return &p.pages[i>>pageBits][i&(1<<pageBits-1)] }

func (p *paged[T]) full() bool { return p.size>>pageBits == len(p.pages) }

// push appends x and returns its index.
func (p *paged[T]) push(x T) int32 {
	if p.full() {
		p.pages = append(p.pages, new([1 << pageBits]T))
	}
	i := int32(p.size)
	p.size++
	*p.at(i) = x
	return i
}

func (p *paged[T]) truncate(size int) {
	keep := (size + 1<<pageBits - 1) >> pageBits
	clear(p.pages[keep:])
	p.pages, p.size = p.pages[:keep], size
}

// termList is the operands of a sum, with their coefficients.
type termList struct {
	terms   []ref
	weights []float64
}

func (l *termList) add(id ref, weight float64) {
	l.terms, l.weights = append(Doubled(l.terms, 1), id), append(Doubled(l.weights, 1), weight)
}

func (l *termList) reset() { l.terms, l.weights = l.terms[:0], l.weights[:0] }

// termStore holds the terms of all sums in blocks, and no sum straddles two.
type termStore struct {
	pages []termList // each runs to the end of its block
	size  int
}

func (s *termStore) room() int { return len(s.pages)<<pageBits - s.size }

// grow starts a block with room for n terms.
func (s *termStore) grow(n int) {
	const largest = 1 << 16
	n = max(n, min(s.size/4, largest))
	n += -n & (1<<pageBits - 1)
	s.size = len(s.pages) << pageBits
	terms, weights := make([]ref, n), make([]float64, n)
	for from := 0; from < n; from += 1 << pageBits {
		s.pages = append(s.pages, termList{terms[from:], weights[from:]})
	}
}

func (s *termStore) at(from, n ref) ([]ref, []float64) {
	page, i := &s.pages[from>>pageBits], from&(1<<pageBits-1)
	return page.terms[i : i+n : i+n], page.weights[i : i+n : i+n]
}
