package sampler

import (
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

// fewestJudged is the shortest run of transitions whose mixing can be measured.
const fewestJudged = 20

// mixing measures how fast each coordinate mixes, and after them the energy.
type mixing struct {
	values           record
	last, now, jumps []float64
	seen, diverged   int
	leapfrogs        int
}

func newMixing(dim int) *mixing {
	v := matrix(6, dim+1)
	return &mixing{values: record{mean: v[0], squares: v[1], delta: v[2]}, last: v[3], jumps: v[4], now: v[5]}
}

func (m *mixing) add(t *Transition) {
	copy(m.now, t.Position)
	m.now[len(t.Position)] = t.Energy
	m.seen++
	if t.Divergent {
		m.diverged++
	}
	m.leapfrogs += t.Leapfrogs
	if m.seen > 1 {
		vec.Sub(m.last, m.now, m.last)
		vec.MulAdd(m.jumps, m.last, m.last, m.jumps)
	}
	m.values.add(m.now, float64(m.seen), false)
	m.now, m.last = m.last, m.now
}

// rates returns the mean squared jump over the variance, of the slowest coordinate and of the energy.
// That is 2(1 - ρ) at a lag-1 autocorrelation of ρ, and for the energy it is E-BFMI.
func (m *mixing) rates() (slowest, energy float64) {
	rates := m.now
	vec.Div(rates, m.jumps, m.values.squares)
	return slices.Min(rates[:len(rates)-1]), rates[len(rates)-1]
}

// effectiveDraws returns those of the slowest coordinate, n(1 - ρ)/(1 + ρ), and at most n.
func (m *mixing) effectiveDraws() float64 {
	slowest, _ := m.rates()
	return float64(m.seen) * slowest / max(4-slowest, slowest)
}

// steps returns the mean number of steps in a trajectory.
func (m *mixing) steps() float64 { return float64(m.leapfrogs) / float64(max(m.seen, 1)) }

// duration returns the duration for [TimedTrajectories] after those that were seen, or 0 for NUTS,
// which also answers frequent divergences: it keeps the points before one.
//
// The slower a coordinate, the longer a trajectory is worth its gradients: the best duration was found to
// be about an effort over the slowest rate. Since the rate grows with the duration, this goes half way there.
func (m *mixing) duration(current, effort float64) float64 {
	// Below this rate of the energy lies a funnel or a heavy tail, where no one duration suits.
	slowEnergy := 0.7
	if len(m.now) > FewestMirrored {
		slowEnergy = 1
	}
	slowest, energy := m.rates()
	next := math.Sqrt(current * effort / slowest)
	if energy > slowEnergy && m.diverged <= m.seen/fewestJudged && next < longestDuration {
		return max(next, usualDuration)
	}
	return 0
}
