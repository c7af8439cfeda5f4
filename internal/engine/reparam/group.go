package reparam

import "github.com/mixwell/mixwell/internal/engine/graph"

// group holds the effects that one statement gives a prior, which change coordinates together.
type group struct {
	origin
	shape
	noisy bool // see observations
}

// origin tells groups apart.
type origin struct {
	site    graph.Site
	length  int
	field   *field
	centred bool // as written
}

// shape places the count effects of a group, each of n elements. Elements with the same
// role are adjacent, and so are the precisions that join the same pair of roles.
type shape struct {
	n, count, firstElement, firstPair, firstTypical int
	sparse                                          bool // the effect is a field
}

// longestFull is the longest vector whose data have a full matrix of precisions, as those
// of an intercept and its slopes do. A longer one, such as a process, has only the diagonal.
const longestFull = 12

func (s *shape) full() bool { return !s.sparse && s.n > 1 && s.n <= longestFull }

func (s *shape) end() int { return s.firstElement + s.n*s.count }

// entry returns the place of the precision that joins two elements of an effect.
// An element's own is at its place among the elements.
func (s *shape) entry(effect, i, j int) int {
	if i == j {
		return s.firstElement + i*s.count + effect
	}
	i, j = max(i, j), min(i, j)
	return s.firstPair + (i*(i-1)/2+j)*s.count + effect
}

// eachEntry visits the lower triangle of the precisions that an effect has.
func (s *shape) eachEntry(visit func(i, j int)) {
	for i := range s.n {
		visit(i, i)
		for j := 0; j < i && s.full(); j++ {
			visit(i, j)
		}
	}
}

// layOut places the elements, then the pairs, and last the typical points of fields.
func (h *Hierarchy) layOut() {
	for g := range h.groups {
		s := &h.groups[g].shape
		s.firstElement, h.precisions = h.precisions, h.precisions+s.n*s.count
	}
	h.elements = make([]int, h.precisions)
	for _, e := range h.effects {
		for i, input := range e.inputs {
			h.elements[h.groups[e.group].entry(e.place, i, i)] = input
		}
	}
	for g := range h.groups {
		s := &h.groups[g].shape
		s.firstPair = h.precisions
		s.eachEntry(func(i, j int) {
			if i != j {
				h.pairs = append(h.pairs, pair{s.entry(0, i, i), s.entry(0, j, j), s.entry(0, i, j), s.count})
				h.precisions += s.count
			}
		})
	}
	for g := range h.groups {
		s := &h.groups[g].shape
		if s.sparse {
			s.firstTypical, h.precisions = h.precisions, h.precisions+s.n
		}
	}
}

// pair says that count entries from joint on join the elements from first and from second on.
type pair struct{ first, second, joint, count int }

// form says in which coordinates a group is sampled. Each costs more than the one before.
type form byte

const (
	written  form = iota
	flipped       // wholly non-centred if it was written centred, and the reverse
	pooled        // partly centred, with the same precisions for all effects
	separate      // partly centred, each effect as its own data suit
)

func (f form) isPartial() bool { return f >= pooled }

// leastCost is a low guess at what a form adds to a gradient, in the units of [graph.Program.Cost].
func (s *shape) leastCost(f form) int {
	return 500 + s.n*s.count*[...]int{flipped: 10, pooled: 40, separate: 100}[f]
}

// selection has the form of each group.
type selection string

func (s selection) reaches(least form) bool {
	for _, f := range []byte(s) {
		if form(f) >= least {
			return true
		}
	}
	return false
}
