//go:build linux

package main

import (
	"context"
	"math"

	"github.com/mixwell/mixwell/bench/internal/programs"
	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/fitcore/workspace"
	"github.com/mixwell/mixwell/internal/fit/contents"
)

// result is what one sampler did with one model. Times are CPU seconds.
type result struct {
	Sampling           usage
	FirstDraw, Summary float64 // from the program's text
	Gradient           float64 // with its leapfrog update
	Gradients          float64 // after warm-up
	Bulk, Tail, Rhat   float64 // the worst over the parameters
	Mean, SD, MCSE     []float64
}

// judge fills in what the draws say, by the same code for both samplers.
func (r *result) judge(ctx context.Context, m *model, folder string, then func(*fitcore.Fit) error) error {
	ws, err := workspace.Open(ctx, workspace.Options{Workspace: folder})
	if err != nil {
		return err
	}
	defer ws.Close()
	fit, err := ws.Get(ctx, "fit")
	if err != nil {
		return err
	}
	variables, err := fit.Select(programs.ParameterNames(m.Model)...)
	if err != nil {
		return err
	}
	summaries, err := contents.Of(fit).Statistics(ctx, variables)
	if err != nil {
		return err
	}
	r.Bulk, r.Tail = math.Inf(1), math.Inf(1)
	for _, s := range summaries {
		if s.SD > 1e-12 {
			r.Bulk, r.Tail, r.Rhat = min(r.Bulk, or(s.ESSBulk, 0)), min(r.Tail, or(s.ESSTail, 0)), max(r.Rhat, or(s.Rhat, math.MaxFloat64))
		} // else a structural 0 or 1 of a matrix
		r.Mean, r.SD, r.MCSE = append(r.Mean, s.Mean), append(r.SD, s.SD), append(r.MCSE, or(s.MCSEMean, 0))
	}
	chains, err := workflow.SamplerByChain(ctx, fit)
	if err != nil {
		return err
	}
	for _, c := range chains {
		r.Gradients += c.Leapfrogs * float64(fit.Length())
	}
	return then(fit)
}

// or returns x, or otherwise if x is not finite.
func or(x, otherwise float64) float64 {
	if math.IsNaN(x - x) {
		return otherwise
	}
	return x
}

func (r *result) converged() bool { return r.Rhat < 1.05 && r.Bulk > 100 }

// agrees reports whether each mean is within five Monte Carlo errors, or an
// eighth of a standard deviation, of the reference.
func (r *result) agrees(reference *result) bool {
	for i, want := range reference.Mean {
		if math.Abs(r.Mean[i]-want) > max(reference.SD[i]/8, 5*math.Hypot(r.MCSE[i], reference.MCSE[i]), 1e-9) {
			return false
		}
	}
	return true
}
