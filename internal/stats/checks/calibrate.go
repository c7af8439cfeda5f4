package checks

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/infer/sampler"
	"github.com/mixwell/mixwell/internal/stan/data"
)

const (
	// Each fit first keeps one draw in leastThinning, and thins up to mostThinning
	// while its ESS is under the number of draws that are ranked.
	leastThinning, mostThinning = 4, 40
	mostWarmup                  = 400
	// cautious is the target acceptance rate of a chain that is run again because it diverged.
	cautious = 0.97
)

// Case is a data set with its truth.
type Case struct {
	Data data.Set
	// Truth holds the value of each ranked column.
	Truth []float64
	// Parameters is the truth as the tested program declares it, or nil. With it,
	// the log density is ranked too, after the columns.
	Parameters data.Set
}

// Calibrator runs the trials of simulation-based calibration: Talts, Betancourt,
// Simpson, Vehtari and Gelman (2018), with the log density as a further quantity,
// which depends on the data too, as Modrák and others (2023) advise.
type Calibrator struct {
	Generate func(context.Context, *rand.Rand) (Case, error)
	// Program is what is tested, and Columns are the places in its rows to rank.
	Program *Program
	Columns []int
	Config  sampler.Config
	// Misstated holds the priors that [Model.WrongJacobians] found.
	Misstated []source.Span
}

// Trial is the outcome of one simulation and fit.
type Trial struct {
	// Ranks holds that of the truth among [RankedDraws] draws, for each quantity.
	Ranks []int
	// Diverged and Unmixed tell of a fit that is not to be trusted.
	Diverged, Unmixed bool
}

// Run does one trial.
func (c *Calibrator) Run(ctx context.Context, rng *rand.Rand) (trial Trial, err error) {
	generated, err := c.Generate(ctx, rng)
	if err != nil {
		return trial, err
	}
	m, err := c.Program.Bind(ctx, generated.Data)
	if err != nil {
		return trial, err
	}
	density := m.NewDensity(ctx, true)
	draws, thinning, mixed, err := c.sample(ctx, density, rng)
	if err != nil {
		return trial, err
	}
	trial.Diverged, trial.Unmixed = draws.divergences > 0, !mixed

	values := make([][]float64, len(c.Columns))
	var logDensity []float64
	fill, row := m.filler(ctx, rng, c.Columns), make([]float64, m.width)
	for d := thinning - 1; d < len(draws.points); d += thinning {
		if err := fill(draws.points[d], row); err != nil {
			return trial, err
		}
		for i, column := range c.Columns {
			values[i] = append(values[i], row[column])
		}
		logDensity = append(logDensity, draws.logDensity[d])
	}
	for i, truth := range generated.Truth {
		trial.Ranks = append(trial.Ranks, rankAmong(values[i], truth, rng))
	}
	if generated.Parameters != nil {
		trial.Ranks = append(trial.Ranks, rankAmong(logDensity, logDensityAt(m, density, generated.Parameters), rng))
	}
	return trial, nil
}

// sample runs a chain again, as a user would, with smaller steps if it diverges
// and for longer if it mixes slowly. It returns how far to thin it.
func (c *Calibrator) sample(ctx context.Context, density sampler.Density, rng *rand.Rand) (draws chain, thinning int, mixed bool, err error) {
	config := c.Config
	config.Warmup, thinning = min(config.Warmup, mostWarmup), leastThinning
	for {
		config.Draws = thinning * RankedDraws
		draws, err = runChain(ctx, density, config, rng)
		if err != nil {
			return draws, 0, false, err
		}
		_, ess := mixing(draws)
		mixed = ess >= RankedDraws
		switch {
		case draws.divergences > 0 && config.AdaptDelta < cautious:
			config.AdaptDelta = cautious
		case !mixed && thinning < mostThinning:
			config.Warmup, thinning = c.Config.Warmup, int(min(2*float64(thinning)*RankedDraws/ess, mostThinning))
		default:
			return draws, thinning, mixed, nil
		}
	}
}

// logDensityAt is -Inf for a truth that the tested model rules out.
func logDensityAt(m *Model, density sampler.Density, values data.Set) float64 {
	if x, err := m.Point(values); err == nil {
		if logDensity, err := density.Gradient(x, slices.Clone(x)); err == nil {
			return logDensity
		}
	}
	return math.Inf(-1)
}
