//go:build linux

package main

import (
	"context"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/bench/internal/cputime"
	"github.com/mixwell/mixwell/bench/internal/programs"
	"github.com/mixwell/mixwell/internal/infer/sampler"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/lower"
	"github.com/mixwell/mixwell/internal/stats/diag"
	"github.com/mixwell/mixwell/internal/stats/findings"
)

const chains, iterations = 4, 1000

// result adds up the fits of one program with one sampler.
type result struct {
	seconds, gradients float64
	bulk, tail         float64 // the least ESS among the parameters
	fits, troubled     int     // with a divergence, or an R-hat above the limit
}

// fit samples a program once, and judges it by the variables named. The time
// runs from the program's text to the summary.
func (r *result) fit(ctx context.Context, path string, set data.Set, names []string, config sampler.Config, seed uint64) error {
	runtime.GC()
	start := cputime.Own()
	m, err := programs.Bind(ctx, path, set)
	if err != nil {
		return err
	}
	config.Warmup, config.Draws, config.Scout = iterations, iterations, true
	points, troubled := make([]float64, 0, chains*iterations*m.Dim()), false
	for chain := range uint64(chains) {
		rng, density := rand.New(rand.NewPCG(seed, chain)), m.NewDensity(ctx, true)
		init, err := sampler.Start(ctx, density, rng, nil)
		if err != nil {
			return err
		}
		run, err := sampler.Run(ctx, density, init, rng, config, func(t *sampler.Transition) error {
			if !t.Warmup {
				points, troubled = append(points, t.Position...), troubled || t.Divergent
			}
			return nil
		})
		if err != nil {
			return err
		}
		r.gradients += float64(run.Gradients)
	}
	summaries, err := summarize(ctx, m, points, names)
	r.seconds += (cputime.Own() - start).Seconds()
	bulk, tail := math.Inf(1), math.Inf(1)
	for _, s := range summaries {
		if s.SD > 1e-12 { // else a structural 0 or 1 of a matrix
			bulk, tail, troubled = min(bulk, orOne(s.ESSBulk)), min(tail, orOne(s.ESSTail)), troubled || !(s.Rhat < findings.RhatLimit)
		}
	}
	r.bulk, r.tail, r.fits = r.bulk+bulk, r.tail+tail, r.fits+1
	if troubled {
		r.troubled++
	}
	return err
}

// orOne counts chains that never moved as one draw.
func orOne(ess float64) float64 {
	if math.IsNaN(ess) {
		return 1
	}
	return ess
}

func summarize(ctx context.Context, m *lower.Model, points []float64, names []string) (summaries []diag.Summary, err error) {
	columns, writer := m.Columns(), m.NewWriter(ctx, nil)
	row, draws := make([]float64, len(columns)), map[int][]float64{}
	for i, column := range columns {
		if base, _, _ := strings.Cut(column, "["); slices.Contains(names, base) {
			draws[i] = nil
		}
	}
	for x := range slices.Chunk(points, m.Dim()) {
		if err := writer.WriteParameters(x, row); err != nil {
			return nil, err
		}
		for i := range draws {
			draws[i] = append(draws[i], row[i])
		}
	}
	for _, all := range draws {
		summaries = append(summaries, diag.Summarize(slices.Collect(slices.Chunk(all, iterations))))
	}
	return summaries, nil
}
