package sampler

import (
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

// Limits on a series' mean squared jump over its variance. That ratio is 2(1 - ρ)
// at a lag-1 autocorrelation of ρ, and for the energy it is E-BFMI.
const (
	slowMixing = 1   // ρ = 0.5
	fastEnergy = 1.2 // the energy holds no coordinate back
	energyLead = 1.6 // how many times faster than a coordinate the energy must mix to be blameless
)

// mixing measures how fast each coordinate mixes, and after them the energy.
type mixing struct {
	values           record
	last, now, jumps []float64
	seen, leapfrogs  int
}

func newMixing(dim int) *mixing {
	v := matrix(6, dim+1)
	return &mixing{values: record{mean: v[0], squares: v[1], delta: v[2]}, last: v[3], jumps: v[4], now: v[5]}
}

func (m *mixing) add(t *Transition) {
	copy(m.now, t.Position)
	m.now[len(t.Position)] = t.Energy
	m.seen++
	if m.seen > 1 {
		vec.Sub(m.last, m.now, m.last)
		vec.MulAdd(m.jumps, m.last, m.last, m.jumps)
	}
	m.values.add(m.now, float64(m.seen), false)
	m.now, m.last, m.leapfrogs = m.last, m.now, m.leapfrogs+t.Leapfrogs
}

// judge returns the depth that [ForcedDepth] should use, or 0, and whether the
// energy mixes fast. No device helps a coordinate that only waits for the energy.
//
// A slow coordinate's squared jump grows as the square of the time, so 2/√ratio
// times as long a trajectory would bring its ratio to 4.
func (m *mixing) judge() (leastDepth int, energyMixes bool) {
	const fewestTransitions, mostLengthening = 80, 4
	if m.seen < fewestTransitions {
		return 0, false
	}
	ratios := m.now
	vec.Div(ratios, m.jumps, m.values.squares)
	slowest, energy := slices.Min(ratios[:len(ratios)-1]), ratios[len(ratios)-1]
	if slowest < min(slowMixing, energy/energyLead) {
		points := 1 + float64(m.leapfrogs)/float64(m.seen)
		leastDepth = int(math.Round(math.Log2(points * min(2/math.Sqrt(slowest), mostLengthening))))
	}
	return leastDepth, energy > fastEnergy
}
