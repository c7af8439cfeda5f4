package diag

import (
	"math"
	"sort"
	"sync/atomic"

	"gonum.org/v1/gonum/mathext"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

// Ranks returns each draw's rank among the draws of all chains, from 1, with
// ties averaged. It is nil if a draw is NaN.
func Ranks(chains [][]float64) [][]float64 {
	return borrow(func(w *Workspace) [][]float64 {
		if !w.load(chains) {
			return nil
		}
		flat := make([]float64, len(w.draws))
		for start := 0; start < len(flat); {
			end := endOfTie(w.sorted, start)
			for _, at := range w.order[start:end] {
				flat[at] = float64(start+end+1) / 2
			}
			start = end
		}
		ranks := make([][]float64, len(chains))
		for c, chain := range chains {
			ranks[c], flat = flat[:len(chain):len(chain)], flat[len(chain):]
		}
		return ranks
	})
}

func endOfTie(sorted []float64, start int) int {
	end := start + 1
	for end < len(sorted) && sorted[end] == sorted[start] {
		end++
	}
	return end
}

// fold orders the draws by their distance from the median. Each side of the
// median is in order already, so this is a merge. Each step of one waits for the
// last, so two run at once: from the far ends inward and from the median outward.
// It spoils series.
func (w *Workspace) fold(median float64) {
	n := len(w.sorted)
	w.folded, w.foldedOrder = resize(w.folded, n), resize(w.foldedOrder, n)
	folded, foldedOrder, order := w.folded[:n], w.foldedOrder[:n], w.order[:n]
	distances := w.series[:n]
	vec.Affine(distances, w.sorted, 1, -median)
	vec.Abs(distances, distances)
	// Non-negative floats order as their bits do. On integers the choice of side,
	// a coin toss, needs no branch. A tie puts the lower side nearer.
	pick := func(left, right int) (leftIsFarther int) {
		return int((math.Float64bits(distances[right]) - math.Float64bits(distances[left])) >> 63)
	}
	// Neither merge may run out of a side, which it cannot within the shorter one's length.
	middle := sort.SearchFloat64s(w.sorted, median)
	steps := min(middle, n-middle)
	outer, inner := 0, middle-1
	for near := range steps {
		far := n - 1 - near
		left := pick(outer, outer+far)
		at := outer + far&(left-1)
		folded[far], foldedOrder[far] = distances[at], order[at]
		outer += left

		left = pick(inner, inner+near+1)
		at = inner + (near+1)&-left
		folded[near], foldedOrder[near] = distances[at], order[at]
		inner -= 1 - left
	}
	// What remains lies between the two merges, on either side.
	for far, right := n-1-steps, outer+n-1-steps; far >= steps; far-- {
		at := right
		if outer <= inner && (right <= inner+steps || pick(outer, right) == 1) {
			at = outer
			outer++
		} else {
			right--
		}
		folded[far], foldedOrder[far] = distances[at], order[at]
	}
}

// rankNormalize sets series to the normal scores of the draws' ranks. The middle
// draw of a chain of odd length is in neither half, so it takes no rank; it is
// removed from sorted and order.
func (w *Workspace) rankNormalize(sorted []float64, order []uint32, chains int) {
	length := uint32(len(sorted) / chains)
	if length%2 == 1 {
		kept := 0
		for i, at := range order {
			if at%length != length/2 {
				sorted[kept], order[kept] = sorted[i], at
				kept++
			}
		}
		sorted, order = sorted[:kept], order[:kept]
	}
	if len(w.scores) != 2*len(sorted) {
		w.scores = normalScores(len(sorted))
	}
	// Ties are few, and are mended afterwards.
	series, scores := w.series, w.scores
	for i, at := range order {
		series[at] = scores[2*i]
	}
	for start := 0; start < len(sorted)-1; start++ {
		if sorted[start] == sorted[start+1] {
			end := endOfTie(sorted, start)
			for _, at := range order[start:end] {
				series[at] = scores[start+end-1]
			}
			start = end - 1
		}
	}
}

// latestScores serves every variable of a fit, as they have equally many draws.
var latestScores atomic.Pointer[[]float64]

// normalScores returns Blom's scores Φ⁻¹((r - ⅜)/(n + ¼)) for the ranks r = 1, 1.5, 2, … among n draws.
func normalScores(n int) []float64 {
	latest := latestScores.Load()
	if latest != nil && len(*latest) == 2*n {
		return *latest
	}
	scores := make([]float64, 2*n)
	for i := range scores {
		rank := 1 + float64(i)/2
		scores[i] = mathext.NormalQuantile((rank - 0.375) / (float64(n) + 0.25))
	}
	latestScores.Store(&scores)
	return scores
}

// indicate sets series to 1 for the draws in (lower, upper] and to 0 for the
// rest, or the reverse if that is less work: the ESS is the same.
func (w *Workspace) indicate(lower, upper float64) {
	position := func(x float64) int {
		return sort.Search(len(w.sorted), func(i int) bool { return w.sorted[i] > x })
	}
	start, end := position(lower), position(upper)
	if start == 0 && 2*end > len(w.sorted) {
		start, end = end, len(w.sorted)
	}
	clear(w.series)
	for _, at := range w.order[start:end] {
		w.series[at] = 1
	}
}
