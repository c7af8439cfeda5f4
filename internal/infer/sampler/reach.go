package sampler

import (
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

// reach compares how far transitions move each coordinate, and the energy, with
// how far these vary in all.
type reach struct {
	values      record
	last, jumps []float64 // the energy comes after the coordinates
	now         []float64
	seen, steps int
}

func newReach(dim int) *reach {
	v := matrix(6, dim+1)
	return &reach{values: record{mean: v[0], squares: v[1], delta: v[2]}, last: v[3], jumps: v[4], now: v[5]}
}

func (r *reach) add(t *Transition) {
	r.now[copy(r.now, t.Position)] = t.Energy
	if r.seen++; r.seen > 1 {
		vec.Sub(r.last, r.now, r.last)
		vec.MulAdd(r.jumps, r.last, r.last, r.jumps)
	}
	r.values.add(r.now, float64(r.seen), false)
	r.now, r.last, r.steps = r.last, r.now, r.steps+t.Leapfrogs
}

// plan returns the depth to which trajectories should be carried past their
// U-turns, or 0, and whether splitting steps would help the chain.
//
// On a curved posterior most coordinates turn long before the slowest has got far,
// and its squared jump grows as the square of the time. Neither remedy helps a
// coordinate that is only waiting for the energy to change, as in a centred funnel.
func (r *reach) plan() (leastDepth int, split bool) {
	const fewest, slow, brisk, curved, mostStretch = 80, 1, 1.2, 1.6, 4
	if r.seen < fewest {
		return 0, false
	}
	// Each ratio is 2 for independent draws.
	ratios := r.now
	vec.Div(ratios, r.jumps, r.values.squares)
	slowest, energy := slices.Min(ratios[:len(ratios)-1]), ratios[len(ratios)-1]
	if slowest < min(slow, energy/curved) {
		points := 1 + float64(r.steps)/float64(r.seen)
		return int(math.Round(math.Log2(points * min(2/math.Sqrt(slowest), mostStretch)))), true
	}
	return 0, energy > brisk
}
