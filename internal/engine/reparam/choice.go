package reparam

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/engine/vec"
)

// fewestDraws tell a chain's shape from its travel.
const fewestDraws = 20

// proposal is the form that suits a group, and how many times as fast it should make the chain mix.
type proposal struct {
	form form
	gain float64
}

// strain says how badly the two pure forms suit a group.
//
// The first two are couplings: by how much the elements, held fixed, narrow the distribution of log κ,
// in units of its marginal precision. Where the data have the share λ = q/(1 + q) of an element's
// precision, with q = d·κ², it truly holds the information 2λ² on log κ. Held fixed, v holds 2 and w holds q.
// Held fixed, v also holds 2λ(2 - λ) too much on the log of the noise.
type strain struct {
	centred    float64 // judged two standard deviations down, since a funnel there would bias the tail
	nonCentred float64
	// heldAbove is the sum of q, two standard deviations up.
	heldAbove float64
	// slant is the typical ratio of a centred element's variance to that given the others of its vector.
	slant float64
	// unseen means that κ is 0 somewhere.
	unseen bool
}

// strain also sets the shares of c.
func (e *evidence) strain(g *group, c *Coordinates) (s strain) {
	sharpness, noiseSpread := e.noise(g)
	information := func(q float64) float64 { return 2 * q * q / ((1 + q) * (1 + q)) }
	for i := g.firstElement; i < g.end(); i++ {
		conditional, conditionalSpread := e.typical(e.conditional, i)
		marginal, marginalSpread := e.typical(e.marginal, i)
		if !special.IsFinite(conditionalSpread + marginalSpread) {
			s.unseen = true
			continue
		}
		alone, given := sharpness*e.alone[i], sharpness*c.precisions[i]
		least, most := alone*conditional, given*marginal
		c.shares[i] = most / (1 + most)
		if g.centred {
			c.shares[i] = least / (1 + least)
		}
		s.centred += (2 - information(least*math.Exp(-4*math.Sqrt(conditionalSpread)))) * conditionalSpread
		s.centred += 2 * (1 - 1/((1+most)*(1+most))) * noiseSpread
		s.nonCentred += (most - information(most)) * marginalSpread
		s.heldAbove += most * math.Exp(4*math.Sqrt(marginalSpread))
		s.slant += (1/conditional + given) / (1/marginal + alone) / float64(g.n*g.count)
	}
	return s
}

// propose chooses the cheapest form that suits a group. It pools the precisions of c if that form does.
func (l *Learner) propose(g *group, c *Coordinates) (p proposal) {
	const (
		leastCentred, leastNonCentred = 0.3, 6 // couplings below which no transform is cheap enough
		funnel                        = 1.5    // one above which a tail is at risk, whatever the cost
		discount                      = 2      // the metric takes up part of a non-centred coupling
		leastSlant                    = 1.15   // a correlation of 0.36
		noData                        = 0.1
	)
	s := l.evidence.strain(g, c)
	slanted, settled := g.full() && s.slant > leastSlant, l.evidence.seen >= fewestDraws
	switch {
	case g.centred && s.centred > funnel:
		p.gain = math.Inf(1)
	case g.centred && s.centred > leastCentred: // the scale waits for the energy, and so walks at random
		p.gain = 1 + s.centred
	case !g.centred && s.nonCentred > leastNonCentred && settled: // the steps are short
		p.gain = math.Sqrt(1+s.nonCentred) / discount
	}
	if g.centred && slanted { // the root of the condition of a correlated pair
		p.gain = max(p.gain, 1) * (math.Sqrt(s.slant) + math.Sqrt(s.slant-1))
	}
	switch {
	case p.gain == 0:
	case g.sparse:
		p.form = separate
	case g.centred && s.heldAbove < noData, !g.centred && s.centred < leastCentred && !slanted && !s.unseen:
		p.form = flipped
	case g.count > 1 && g.alike(c.precisions) && g.alike(l.evidence.alone):
		p.form = pooled
		g.eachEntry(func(i, j int) {
			d := c.precisions[g.entry(0, i, j):][:g.count]
			vec.Fill(d, stat.Mean(d, nil))
		})
	default:
		p.form = separate
	}
	return p
}

// alike reports whether the effects of a group have about the same precisions.
func (s *shape) alike(precisions []float64) bool {
	const mostVariation, mostExcess = 0.25, 2
	for i := range s.n {
		d := precisions[s.entry(0, i, i):][:s.count]
		mean, sd := stat.MeanStdDev(d, nil)
		if sd > mostVariation*mean || slices.Max(d) > mostExcess*mean {
			return false
		}
	}
	return true
}
