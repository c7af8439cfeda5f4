// Package sampler runs one chain of Hamiltonian Monte Carlo on a log density.
//
// Trajectories last for a learned time, or are those of multinomial NUTS with the generalised
// U-turn checks of Stan. Every reported statistic means what CmdStan's column of that name means.
// Warm-up learns the metric from draws and gradients together, and [Devices] lists
// the other differences. Nothing depends on timings, so a seed fixes the draws.
package sampler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/mixwell/mixwell/internal/base/budget"
	"github.com/mixwell/mixwell/internal/engine/reparam"
)

// Density is a log density on unconstrained space.
//
// It may also have a method Cost() int, the rough number of floating-point
// operations in one gradient, which sets how much the metric may cost.
type Density interface {
	Dim() int
	// Gradient returns the log density at x and fills grad. An error with a
	// method Recoverable() bool that returns true rejects the point; any other
	// error stops the run.
	Gradient(x, grad []float64) (float64, error)
}

// Recoverable reports whether an error from a Density only rejects one point.
func Recoverable(err error) bool {
	var r interface{ Recoverable() bool }
	return errors.As(err, &r) && r.Recoverable()
}

// DeepestTree is the largest MaxDepth.
const DeepestTree = 30

// Config holds the settings of a chain.
type Config struct {
	Warmup, Draws int     // iterations of each phase, before thinning
	Thin          int     // report every Thin-th iteration of each phase, from its first; 0 means 1
	AdaptDelta    float64 // target acceptance statistic; 0 means 0.8
	MaxDepth      int     // most doublings of a trajectory; 0 means 10
	Without       Devices // turned off
	Scout         bool    // allows Scouts; leave it off if the user chose the start
	Plain         bool    // Stan's published sampler: its warm-up, and no devices
	// Rejected, if not nil, is given the reason for each point that the density rejects.
	Rejected func(error)
}

// Transition describes one iteration. It and its Position are reused by the next.
type Transition struct {
	Iteration  int // from 0, counting warm-up and the iterations that thinning drops
	Warmup     bool
	Position   []float64
	LogDensity float64
	AcceptStat float64
	StepSize   float64
	TreeDepth  int
	Leapfrogs  int
	Divergent  bool
	Energy     float64
}

// Result holds what warm-up settled on, and the work done.
type Result struct {
	StepSize        float64
	InverseMetric   []float64 // its diagonal
	MetricRank      int       // directions corrected beyond the diagonal; Dim if dense
	Duration        float64   // of TimedTrajectories, or 0 with NUTS
	Gradients       int       // in all, warm-up included
	WarmupGradients int
	LeftLocalMode   bool             // see Scouts
	Changes         []reparam.Change // see Recentring; the metric is that of the changed coordinates
}

// adapter makes the transitions of warm-up, and learns from them.
type adapter interface{ iterate(t *Transition) error }

// Run samples one chain from init, where the density must be finite, and passes
// each iteration that thinning keeps to observe. An error from observe stops it.
func Run(ctx context.Context, density Density, init []float64, rng *rand.Rand, config Config, observe func(*Transition) error) (Result, error) {
	config.Thin = cmp.Or(config.Thin, 1)
	config.AdaptDelta = cmp.Or(config.AdaptDelta, 0.8)
	config.MaxDepth = cmp.Or(config.MaxDepth, 10)
	if err := config.validate(); err != nil {
		return Result{}, err
	}
	if len(init) != density.Dim() {
		return Result{}, fmt.Errorf("the start has %d values but the model has %d parameters", len(init), density.Dim())
	}
	// A chain keeps three vectors for each level of a tree, and warm-up, with its
	// optimiser, many more.
	release, err := budget.Hold(8 * len(init) * (3*config.MaxDepth + 100))
	if err != nil {
		return Result{}, fmt.Errorf("a chain of %d parameters cannot start: %w", len(init), err)
	}
	defer release()
	c, err := newChain(ctx, density, init, rng)
	if err != nil {
		return Result{}, err
	}
	c.rejected = config.Rejected
	newAdapter := newPlainWarmup
	if !config.Plain {
		c.devices, newAdapter = AllDevices&^config.Without, newWarmup
	}
	var adapter adapter
	if c.dim > 0 {
		adapter, err = newAdapter(c, config)
	}
	if err != nil {
		return Result{}, err
	}
	var result Result
	var t Transition
	for i := range config.Warmup + config.Draws {
		t = Transition{Iteration: i, Warmup: i < config.Warmup}
		inPhase := i
		if !t.Warmup {
			inPhase -= config.Warmup
		}
		if t.Warmup && adapter != nil {
			err = adapter.iterate(&t)
			result.WarmupGradients = c.gradients
		} else {
			err = c.transition(&t, config.MaxDepth)
		}
		if err != nil {
			return Result{}, err
		}
		if inPhase%config.Thin != 0 {
			continue
		}
		if err := c.translate(&t); err != nil {
			return Result{}, err
		}
		if err := observe(&t); err != nil {
			return Result{}, err
		}
	}
	result.StepSize, result.Gradients, result.LeftLocalMode = c.stepSize, c.gradients, c.leftMode
	result.InverseMetric, result.MetricRank, result.Duration = c.integrator.diagonal()[:c.dim], c.integrator.rank(), c.duration
	if c.coordinates != nil {
		result.Changes = c.coordinates.Changes()
	}
	return result, nil
}

func (c Config) validate() error {
	switch {
	case c.Warmup < 0 || c.Draws < 0 || c.Thin < 1:
		return fmt.Errorf("warm-up (%d) and draws (%d) cannot be negative, and thin (%d) must be at least 1", c.Warmup, c.Draws, c.Thin)
	case c.MaxDepth < 1 || c.MaxDepth > DeepestTree:
		return fmt.Errorf("max depth is %d; it must be from 1 to %d", c.MaxDepth, DeepestTree)
	case c.AdaptDelta > 0 && c.AdaptDelta < 1:
		return nil
	}
	return fmt.Errorf("adapt delta is %g; it must be between 0 and 1", c.AdaptDelta)
}
