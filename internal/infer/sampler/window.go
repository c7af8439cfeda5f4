package sampler

import (
	"math"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

// keptDraws returns how many draws a window keeps. With their gradients they take
// 1.6 MB, or up to 8 MB if that would leave too few to learn from.
func keptDraws(width int) int {
	const most, few, usualValues, mostValues = 300, 24, 100_000, 1 << 19
	return max(min(most, max(few, usualValues/width), mostValues/width), shortestWindow)
}

// window collects the draws and gradients that the next metric is fitted to.
type window struct {
	positions, gradients record
	seen, length, room   int
	firstLogDensity      float64
}

// record holds the moments of a series of vectors, and an evenly thinned copy of it.
type record struct {
	mean, squares, delta []float64
	rows                 [][]float64
}

func newWindow(width int) *window {
	w := &window{room: keptDraws(width)}
	delta := make([]float64, width)
	for _, r := range []*record{&w.positions, &w.gradients} {
		v := matrix(2, width)
		*r = record{mean: v[0], squares: v[1], delta: delta, rows: make([][]float64, 0, w.room)}
	}
	return w
}

// reset begins the next window, which will see length draws.
func (w *window) reset(length int, logDensity float64) {
	w.firstLogDensity = logDensity
	w.empty(length)
}

func (w *window) empty(length int) {
	w.seen, w.length = 0, length
	w.positions.reset()
	w.gradients.reset()
}

func (r *record) reset() {
	clear(r.mean)
	clear(r.squares)
	r.rows = r.rows[:0]
}

func (w *window) add(d *point) {
	w.seen++
	keep := len(w.positions.rows) < w.seen*w.room/w.length
	w.positions.add(d.x, float64(w.seen), keep)
	w.gradients.add(d.grad, float64(w.seen), keep)
}

// add takes in the n-th vector by Welford's method.
func (r *record) add(v []float64, n float64, keep bool) {
	vec.Sub(r.delta, v, r.mean)
	vec.AddScaled(r.mean, r.mean, 1/n, r.delta)
	vec.Square(r.delta, r.delta)
	vec.AddScaled(r.squares, r.squares, 1-1/n, r.delta)
	if keep {
		last := len(r.rows)
		r.rows = r.rows[:last+1]
		r.rows[last] = append(r.rows[last][:0], v...)
	}
}

// centre subtracts the mean from the kept rows and returns them.
func (r *record) centre() [][]float64 {
	for _, row := range r.rows {
		vec.Sub(row, row, r.mean)
	}
	return r.rows
}

// scales returns the diagonal that minimises the Fisher divergence from a
// standard normal. A coordinate that has not moved keeps its previous scale.
func (w *window) scales(previous []float64) []float64 {
	scales := make([]float64, len(previous))
	for i := range scales {
		x, g := w.positions.squares[i], w.gradients.squares[i]
		scales[i] = fisherScale(x, g, previous[i])
		// Where the density is nearly linear the gradient hardly varies, and the
		// ratio says nothing of how far it is safe to go.
		const mostGrowth = 10
		scales[i] = min(scales[i], mostGrowth*max(previous[i], math.Sqrt(x/float64(w.seen))))
	}
	return scales
}

// fisherScale returns the scale that gives a coordinate and its gradient the
// same spread, (Σx² / Σg²)^¼, from their sums of squares, or fallback if there is none.
func fisherScale(position, gradient, fallback float64) float64 {
	s := math.Sqrt(math.Sqrt(position) / math.Sqrt(gradient))
	if s > 0 && !math.IsInf(s, 0) {
		return s
	}
	return fallback
}
