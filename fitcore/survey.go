package fitcore

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/mixwell/mixwell/internal/fit/target"
	"github.com/mixwell/mixwell/internal/infer/climb"
	"github.com/mixwell/mixwell/internal/infer/sampler"
	"github.com/mixwell/mixwell/internal/infer/survey"
	"github.com/mixwell/mixwell/internal/stats/findings"
)

const (
	// A surveyor keeps about surveyValues numbers, in so many draws.
	surveyValues, fewestSurveyed, mostSurveyed = 1 << 18, 40, 1000
	// The search for peaks takes one gradient for every searchShare of the chains'.
	searchShare = 50
	// A survey is given up after surveyPatience and a surveyShare-th of the chains' time,
	// for a density that is far slower away from the draws.
	surveyPatience, surveyShare = 10 * time.Second, 4
)

// surveyor keeps some draws of a run on the unconstrained scale, in order to look at
// the density around them once the chains have ended.
type surveyor struct {
	target   *target.Target
	settings Settings
	thin     int
	// points and logDensities are by chain, so that each has one writer.
	points       [][][]float64
	logDensities [][]float64
}

func newSurveyor(t *target.Target, settings Settings) *surveyor {
	wanted := min(max(surveyValues/max(t.Dim, 1), fewestSurveyed), mostSurveyed)
	return &surveyor{
		target: t, settings: settings, thin: max(settings.Chains*settings.Draws/wanted, 1),
		points: make([][][]float64, settings.Chains), logDensities: make([][]float64, settings.Chains),
	}
}

func (s *surveyor) observe(chain int, t *sampler.Transition) {
	if !t.Warmup && t.Position != nil && t.Iteration%s.thin == 0 {
		s.points[chain] = append(s.points[chain], slices.Clone(t.Position))
		s.logDensities[chain] = append(s.logDensities[chain], t.LogDensity)
	}
}

// finish surveys the density that newDensity makes. It cannot fail: an error that no chain
// met, or a program whose prior cannot be set apart, only leaves less to report.
func (s *surveyor) finish(ctx context.Context, chains []ChainProgress, newDensity func(context.Context) sampler.Density) (result findings.Survey) {
	points := slices.Concat(s.points...)
	if len(points) < fewestSurveyed/2 {
		return result
	}
	gradients, seconds := 0, 0.0
	for _, c := range chains {
		gradients += c.Gradients
		seconds += c.WarmupSeconds + c.SamplingSeconds
	}
	ctx, stop := context.WithTimeout(ctx, surveyPatience+time.Duration(seconds*float64(time.Second))/surveyShare)
	defer stop()
	s.target.Output.Mute()
	density := sampler.Finite(ctx, newDensity(ctx))
	rng := target.NewRand(s.settings.Seed, s.settings.Chains, target.SamplerStream) // the stream after the chains' own
	result.Flat = s.flatSets(ctx, density, points)
	missed, _ := survey.Search{
		Density: density, Points: points, LogDensities: slices.Concat(s.logDensities...), Gradients: gradients / searchShare,
		Near: s.target.Model != nil && s.target.Model.Program.Flow.Iterates(), Rand: rng,
	}.Run()
	if missed != nil {
		result.Missed = &findings.Missed{Count: missed.Count, Share: missed.Share, At: s.valuesAt(context.WithoutCancel(ctx), missed.At, rng)}
	}
	return result
}

// flatSets names the parameters that move with each set of coordinates.
func (s *surveyor) flatSets(ctx context.Context, density climb.Function, points [][]float64) (names [][]string) {
	if s.target.Model == nil {
		return nil
	}
	sets, _ := s.target.Model.Unidentified(ctx, density, points)
	for _, set := range sets {
		moved := slices.Clone(points[0])
		for _, i := range set {
			moved[i] = points[len(points)-1][i]
		}
		w, before, after := s.target.NewWriter(ctx, nil), make([]float64, s.target.Settled), make([]float64, s.target.Settled)
		if w.WriteParameters(points[0], before) != nil {
			return nil
		}
		// A rejection by the transformed parameters is possible between two draws.
		if w.WriteParameters(moved, after) != nil {
			continue
		}
		var members []string
		for _, v := range s.target.Variables {
			if v.Block == Parameter && before[v.Column] != after[v.Column] {
				members = append(members, v.Name)
			}
		}
		if len(members) > 1 {
			names = append(names, members)
		}
	}
	return names
}

// valuesAt returns the parameters at x. Those of a formula are generated quantities of its program.
func (s *surveyor) valuesAt(ctx context.Context, x []float64, rng *rand.Rand) map[string]Number {
	w, row := s.target.NewWriter(ctx, rng), make([]float64, s.target.Width)
	write := w.Write
	if s.target.Model != nil {
		write = w.WriteParameters
	}
	values := map[string]Number{}
	if write(x, row) != nil {
		return values
	}
	for _, v := range s.target.Variables {
		if v.Block == Parameter || v.Block == Group {
			values[v.Name] = Number(row[v.Column])
		}
	}
	return values
}
