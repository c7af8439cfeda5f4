package sampler

import (
	"context"
	"math/bits"
	"math/rand/v2"

	"github.com/mixwell/mixwell/internal/engine/reparam"
	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/engine/vec"
)

const (
	// divergentError is the rise in energy at which a trajectory is given up, as in Stan.
	divergentError = 1000
	// largeError is one that a normal target seldom produces.
	largeError = 5
)

// chain holds the state of the sampler and every buffer that a transition needs.
//
// Momenta live in the space that the metric whitens, where momentum and velocity
// are the same vector. Vectors are padded with zeros to whole SIMD registers.
type chain struct {
	ctx context.Context
	// density is the target, in the chain's coordinates, and position a point in the target's own.
	target, density Density
	coordinates     *reparam.Coordinates // nil if there is no choice
	position        []float64
	rejected        func(error) // may be nil

	rng        *rand.Rand
	dim, width int
	integrator integrator
	stepSize   float64
	gradients  int
	devices    Devices
	leftMode   bool // see Scouts
	// duration, if not 0, sets the range of the [TimedTrajectories] that take the place of NUTS.
	duration float64
	splits   bool // the steps that go wrong; see step
	// kinetic is the kinetic energy with which the chain reached its point, or 0
	// to have the next drawn afresh.
	kinetic float64

	// Points change roles, and are never copied.
	points             [6]point
	current, proposal  *point
	ends               [2]end // backward and forward
	levels             []level
	momentumSum, trial []float64
	tally
}

// end is one growing tip of the trajectory.
type end struct {
	*point
	momentum []float64
}

// level holds the momenta that subtrees of one size need for their U-turn checks.
// Leaf i writes to opening of the level that counts its trailing zeros if it is
// even, and to closing of the level that counts its trailing ones if it is odd.
// No leaf then overwrites a momentum still in use, and none is copied.
type level struct {
	opening, closing, sum []float64
	waiting               vec.Stretch // a finished subtree whose sibling is being built
}

// tally holds the running sums of one transition.
type tally struct {
	startEnergy float64
	// Weights are exp(startEnergy - energy - logUnit); logUnit rises from 0 only
	// to keep them from overflowing.
	logUnit, treeWeight, subtreeWeight float64
	acceptSum                          float64
	worstError                         float64 // the largest rise in energy
	visited                            int
	divergent                          bool
}

func newChain(ctx context.Context, density Density, init []float64, rng *rand.Rand) (*chain, error) {
	c := &chain{ctx: ctx, target: density, density: density, rng: rng, dim: len(init), stepSize: 1, gradients: 1}
	c.width = vec.WholeLanes(c.dim)
	for i := range c.points {
		v := matrix(2, c.width)
		c.points[i] = point{x: v[0], grad: v[1]}
	}
	v := matrix(5, c.width)
	c.current, c.ends[0].momentum, c.ends[1].momentum, c.momentumSum, c.trial = &c.points[0], v[0], v[1], v[2], v[4]
	c.levels = make([]level, 0, DeepestTree+1)
	vec.Fill(v[3], 1)
	c.use(&metric{scales: v[3]})
	copy(c.current.x, init)
	var err error
	c.current.logDensity, err = evaluateStart(density, c.current.x[:c.dim], c.current.grad[:c.dim])
	return c, err
}

// Dim and Gradient make the chain a Density that counts its gradients and reports its rejections.
func (c *chain) Dim() int { return c.dim }

func (c *chain) Gradient(x, grad []float64) (float64, error) {
	c.gradients++
	lp, err := c.density.Gradient(x, grad)
	if err != nil && c.rejected != nil && Recoverable(err) {
		c.rejected(err)
	}
	return lp, err
}

// matrix returns zeroed rows that are adjacent in memory.
func matrix(rows, width int) [][]float64 {
	all := make([]float64, rows*width)
	m := make([][]float64, rows)
	for i := range m {
		m[i] = all[i*width : (i+1)*width : (i+1)*width]
	}
	return m
}

// transition moves the chain by one iteration and describes it in t.
func (c *chain) transition(t *Transition, maxDepth int) (err error) {
	if err := c.ctx.Err(); err != nil {
		return err
	}
	c.startTrajectory()
	before := c.gradients
	if c.duration > 0 {
		t.TreeDepth, err = c.followForDuration(maxDepth)
	} else {
		t.TreeDepth, err = c.followToUTurn(maxDepth)
	}
	c.kinetic = c.current.energy + c.current.logDensity
	t.Position, t.LogDensity, t.Energy = c.current.x[:c.dim], c.current.logDensity, c.current.energy
	t.StepSize, t.Leapfrogs, t.Divergent = c.stepSize, c.gradients-before, c.divergent
	t.AcceptStat = c.acceptSum / float64(max(c.visited, 1))
	return err
}

// followToUTurn is NUTS. The trajectory doubles, in a random direction, until it makes a U-turn,
// and a point is drawn from it with probability ∝ exp(-energy) (Betancourt 2017, appendix A).
func (c *chain) followToUTurn(maxDepth int) (depth int, err error) {
	for depth < maxDepth && c.dim > 0 {
		side := int(c.rng.Uint64() & 1)
		tip := &c.ends[side]
		subtree, err := c.buildSubtree(tip, c.stepSize*float64(2*side-1), depth)
		if subtree == nil {
			return depth, err
		}
		depth++
		// Favouring the new half moves the chain further (Betancourt 2017, A.3.2).
		if c.subtreeWeight >= c.treeWeight || c.rng.Float64()*c.treeWeight < c.subtreeWeight {
			c.current = c.proposal
		}
		c.treeWeight += c.subtreeWeight
		tree := vec.Stretch{First: c.ends[1-side].momentum, Last: tip.momentum, Sum: c.momentumSum}
		if vec.UTurn(c.momentumSum, &tree, subtree) {
			break
		}
		copy(tip.momentum, subtree.Last)
	}
	return depth, nil
}

// startTrajectory draws a momentum and puts both ends of the trajectory at the current point.
func (c *chain) startTrajectory() {
	p := c.momentumSum
	if !c.devices.has(Mirroring) {
		c.kinetic = 0
	}
	kinetic := drawMomentum(p[:c.dim], c.kinetic, c.rng)
	for i := range c.ends {
		c.ends[i].point = c.current
		copy(c.ends[i].momentum, p)
	}
	c.current.energy = kinetic - c.current.logDensity
	c.tally = tally{startEnergy: c.current.energy, treeWeight: 1}
}

// unusedPoint returns a point that has no role, and is not the one given.
func (c *chain) unusedPoint(taken *point) *point {
	for i := 0; ; i++ {
		p := &c.points[i]
		if p != taken && p != c.current && p != c.proposal && p != c.ends[0].point && p != c.ends[1].point {
			return p
		}
	}
}

// buildSubtree adds 2^depth points beyond tip and leaves one of them, chosen by weight,
// in c.proposal. It returns nil if they cannot join the trajectory.
func (c *chain) buildSubtree(tip *end, step float64, depth int) (*vec.Stretch, error) {
	for len(c.levels) <= depth {
		v := matrix(3, c.width)
		c.levels = append(c.levels, level{opening: v[0], closing: v[1], sum: v[2]})
	}
	c.subtreeWeight = 0
	// Each point should replace the proposal with probability weight/subtreeWeight.
	// Drawing the sum at which that next happens needs far fewer random numbers.
	replaceAt := 0.0
	from := tip.momentum
	for i := range uint(1) << depth {
		closes := bits.TrailingZeros(^i)
		top := &c.levels[closes]
		p := top.closing
		if closes == 0 {
			p = c.levels[min(bits.TrailingZeros(i), depth)].opening
		}
		next := c.unusedPoint(nil)
		reversible, err := c.step(next, tip.point, p, from, step)
		if err != nil || !reversible {
			return nil, err
		}
		tip.point, from = next, p
		c.visited++
		if c.diverges(next) {
			return nil, nil
		}
		replaceAt *= c.weigh(c.startEnergy - next.energy)
		if c.subtreeWeight >= replaceAt {
			replaceAt = c.subtreeWeight / (1 - c.rng.Float64())
			c.proposal = next
		}
		newest := &top.waiting
		newest.First, newest.Last, newest.Sum = p, p, p
		for k := range closes {
			if vec.UTurn(top.sum, &c.levels[k].waiting, newest) {
				return nil, nil
			}
			newest.First, newest.Sum = c.levels[k].waiting.First, top.sum
		}
		if closes >= 3 {
			if err := c.ctx.Err(); err != nil {
				return nil, err
			}
		}
	}
	return &c.levels[depth].waiting, nil
}

// diverges notes the error in a point's energy, and reports whether it ends the trajectory.
func (c *chain) diverges(p *point) bool {
	c.worstError = max(c.worstError, p.energy-c.startEnergy)
	c.divergent = c.worstError > divergentError
	return c.divergent
}

// weigh tallies a point whose energy is gain below the start's. It returns the
// factor by which earlier weights were rescaled.
func (c *chain) weigh(gain float64) (rescale float64) {
	const largestLogWeight = 500
	rescale = 1
	if gain-c.logUnit > largestLogWeight {
		rescale = special.Exp(c.logUnit - gain)
		c.logUnit = gain
		c.treeWeight *= rescale
		c.subtreeWeight *= rescale
	}
	weight := special.Exp(gain - c.logUnit)
	c.subtreeWeight += weight
	if c.logUnit != 0 {
		weight = special.Exp(gain)
	}
	c.acceptSum += min(weight, 1)
	return rescale
}
