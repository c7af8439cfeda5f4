package diag

import (
	"math"
	"sort"

	"gonum.org/v1/gonum/stat/combin"
	"gonum.org/v1/gonum/stat/distuv"
)

// Beyond this sample size the pointwise level of a band has all but reached its
// limit, so it is found at this size.
const largestExactBand = 2000

// Band bounds an empirical distribution function at a grid of probabilities. A
// sample that is as it should be stays inside at all of them at once with the
// stated probability. See Säilynoja, Bürkner and Vehtari (2022), "Graphical test
// for discrete uniformity and its applications in goodness-of-fit evaluation and
// multiple sample comparison".
type Band struct {
	// At holds the grid, which ends at 1; Lower and Upper are shares of the sample.
	At, Lower, Upper []float64
}

// ECDFBand returns the band for n independent uniform values, at the
// probabilities 1/points, 2/points, …, 1.
func ECDFBand(n, points int, level float64) Band {
	if n < 1 || points < 1 {
		return Band{}
	}
	return newBand(n, level, func(n int) countPath {
		size := float64(n)
		poisson := func(mean float64) lattice { return tabulate(mean, mean, 0, n, distuv.Poisson{Lambda: mean}.LogProb) }
		path := countPath{size: n, reachesSize: distuv.Poisson{Lambda: size}.Prob(size)}
		step := poisson(size / float64(points))
		for i := 1; i <= points; i++ {
			p := float64(i) / float64(points)
			path.add(p, step, binomial(n, p))
		}
		return path
	})
}

// RankECDFBand returns the band for the ranks of each chain's draws among those
// of all chains, divided by their number. The level holds for all chains together,
// if the draws are independent.
func RankECDFBand(chains, draws, points int, level float64) Band {
	if chains < 1 || draws < 1 || points < 1 {
		return Band{}
	}
	if chains > 2 { // of two chains, one mirrors the other
		level = math.Pow(level, 1/float64(chains))
	}
	return newBand(draws, level, func(n int) countPath {
		pool, share := chains*n, 1/float64(chains)
		path := countPath{size: n, reachesSize: binomial(pool, share).at(n)}
		steps, previous := min(points, pool), 0
		for i := 1; i <= steps; i++ {
			cut := i * pool / steps
			path.add(float64(cut)/float64(pool), binomial(cut-previous, share), hypergeometric(pool, n, cut))
			previous = cut
		}
		return path
	})
}

// BinomialRange returns the narrowest range of successes in n trials that leaves
// at most (1 - level) / 2 on either side.
func BinomialRange(n int, p, level float64) (lower, upper int) {
	return binomial(n, p).central((1 - level) / 2)
}

// ECDF returns the share of the values at or below each point of the grid.
func (b Band) ECDF(values []float64) []float64 {
	shares := make([]float64, len(b.At))
	for _, v := range values {
		i := sort.SearchFloat64s(b.At, v)
		if i < len(shares) {
			shares[i]++
		}
	}
	count := 0.0
	for i := range shares {
		count += shares[i]
		shares[i] = count / float64(len(values))
	}
	return shares
}

// Contains reports whether the ECDF of the values stays inside the band.
func (b Band) Contains(values []float64) bool {
	for i, share := range b.ECDF(values) {
		if share < b.Lower[i] || share > b.Upper[i] {
			return false
		}
	}
	return true
}

// newBand bisects for the pointwise tail probability that gives the level. It lies between
// Bonferroni's, which is too wide, and that of a single point, which is too narrow.
func newBand(n int, level float64, pathOf func(n int) countPath) Band {
	path := pathOf(min(n, largestExactBand))
	wide, narrow := (1-level)/float64(2*len(path.at)), (1-level)/2
	for range 12 {
		tail := math.Sqrt(wide * narrow)
		if path.coverage(tail) >= level {
			wide = tail
		} else {
			narrow = tail
		}
	}
	if n > largestExactBand {
		path = pathOf(n)
	}
	band := Band{At: path.at}
	for _, count := range path.counts {
		lower, upper := count.central(wide)
		band.Lower = append(band.Lower, float64(lower)/float64(n))
		band.Upper = append(band.Upper, float64(upper)/float64(n))
	}
	return band
}

// countPath is the number of values below each grid point, written as a walk of
// independent steps that is conditioned to end at the sample size.
type countPath struct {
	size          int
	reachesSize   float64 // the probability that the free walk ends at size
	at            []float64
	steps, counts []lattice
}

func (c *countPath) add(at float64, step, count lattice) {
	c.at, c.steps, c.counts = append(c.at, at), append(c.steps, step), append(c.counts, count)
}

// coverage returns the probability that every count is in its central interval.
func (c *countPath) coverage(tail float64) float64 {
	inside := lattice{mass: []float64{1}}
	for i, step := range c.steps {
		lower, upper := c.counts[i].central(tail)
		next := lattice{first: lower, mass: make([]float64, upper-lower+1)}
		for j, mass := range inside.mass {
			offset := inside.first + j + step.first - lower
			for k := max(0, -offset); k < min(len(step.mass), len(next.mass)-offset); k++ {
				next.mass[offset+k] += mass * step.mass[k]
			}
		}
		inside = next
	}
	return inside.at(c.size) / c.reachesSize
}

// lattice is a distribution on the integers from first on.
type lattice struct {
	first int
	mass  []float64
}

// tabulate evaluates a distribution wherever its mass is not negligible.
func tabulate(mean, variance float64, lowest, highest int, logMass func(float64) float64) lattice {
	if lowest == highest {
		return lattice{first: lowest, mass: []float64{1}}
	}
	halfWidth := 7*math.Sqrt(variance) + 12
	l := lattice{first: max(lowest, int(mean-halfWidth))}
	for k := l.first; k <= min(highest, int(mean+halfWidth)); k++ {
		l.mass = append(l.mass, math.Exp(logMass(float64(k))))
	}
	return l
}

func binomial(n int, p float64) lattice {
	if p == 0 || p == 1 {
		return lattice{first: n * int(p), mass: []float64{1}}
	}
	d := distuv.Binomial{N: float64(n), P: p}
	return tabulate(d.Mean(), d.Variance(), 0, n, d.LogProb)
}

// hypergeometric counts the marked items among those taken from a pool.
func hypergeometric(pool, marked, taken int) lattice {
	all, m, t := float64(pool), float64(marked), float64(taken)
	choose := combin.LogGeneralizedBinomial
	return tabulate(m*t/all, m*t/all*(1-t/all), max(0, marked+taken-pool), min(marked, taken), func(k float64) float64 {
		return choose(m, k) + choose(all-m, t-k) - choose(all, t)
	})
}

func (l lattice) at(k int) float64 {
	if k < l.first || k >= l.first+len(l.mass) {
		return 0
	}
	return l.mass[k-l.first]
}

// central returns the narrowest interval with at most tail outside on each side.
func (l lattice) central(tail float64) (lower, upper int) {
	upper = len(l.mass) - 1
	for below := l.mass[0]; below <= tail && lower < upper; below += l.mass[lower] {
		lower++
	}
	for above := l.mass[upper]; above <= tail && lower < upper; above += l.mass[upper] {
		upper--
	}
	return l.first + lower, l.first + upper
}
