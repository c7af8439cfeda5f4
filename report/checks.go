package report

import (
	"cmp"
	"context"
	"slices"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/stats/draws"
	"github.com/mixwell/mixwell/plots"
	"github.com/mixwell/mixwell/present"
)

// judgement is what one check found, and how it was run.
type judgement struct {
	present.Result
	// program is one that the check ran besides the model.
	program string
}

// judges lists the checks besides the diagnosis and the review. Each returns nil if the fit
// does not have it. A check that was run and cannot be read is an error, since
// a report without it would pass for a clean one.
var judges = []func(context.Context, *fitcore.Fit) (*judgement, error){
	judgeCalibration, judgeRecovery, judgeCoverage, judgeLoo, judgeCrossValidation, judgeSensitivity,
}

func judgeAll(ctx context.Context, fit *fitcore.Fit) (all []judgement, err error) {
	for _, judge := range judges {
		j, err := judge(ctx, fit)
		if err != nil {
			return nil, err
		}
		if j != nil {
			all = append(all, *j)
		}
	}
	followed, err := workflow.KeptRobustness(ctx, fit)
	for _, robustness := range followed {
		r := present.Robustness(robustness)
		for _, row := range robustness.Rows {
			if row.Change != "" && row.Counts() {
				r.Say("%s: %s.", row.Choice, row.Change)
			}
		}
		all = append(all, judgement{Result: r})
	}
	return all, cmp.Or(err, ctx.Err())
}

func judgeCalibration(ctx context.Context, fit *fitcore.Fit) (*judgement, error) {
	c, err := workflow.LastCalibration(ctx, fit)
	if c == nil {
		return nil, err
	}
	j := &judgement{Result: present.Calibration(c)}
	if c.Generator != nil {
		j.program = *c.Generator
	}
	return j, nil
}

func judgeRecovery(ctx context.Context, fit *fitcore.Fit) (*judgement, error) {
	recovery, err := workflow.RecoveryOf(ctx, fit, nil)
	if err != nil {
		return nil, nil
	}
	return &judgement{Result: present.Recovery(recovery)}, nil
}

func judgeCoverage(ctx context.Context, fit *fitcore.Fit) (*judgement, error) {
	coverage, err := workflow.CoverageOf(ctx, fit, workflow.Pair{}, workflow.UsualLevel)
	if err != nil || hasCategories(ctx, fit) {
		return nil, nil
	}
	r := present.Coverage(fit, coverage)
	r.Reading, r.Notes = nil, []string{r.Help}
	return &judgement{Result: r}, nil
}

func judgeLoo(ctx context.Context, fit *fitcore.Fit) (*judgement, error) {
	loo, err := workflow.LooOf(ctx, fit)
	if err != nil || len(loo.Unreliable)+len(loo.Refitted) == 0 {
		return nil, nil
	}
	r, err := present.Loo(ctx, fit, loo)
	return &judgement{Result: r}, err
}

func judgeCrossValidation(ctx context.Context, fit *fitcore.Fit) (*judgement, error) {
	cv, err := workflow.LastCrossValidation(ctx, fit)
	if cv == nil {
		return nil, err
	}
	return &judgement{Result: present.CrossValidation(cv)}, nil
}

func judgeSensitivity(ctx context.Context, fit *fitcore.Fit) (*judgement, error) {
	const most = 40
	parameters, _ := plots.DefaultOrder(fit)
	asked := contents.Of(fit).Asked()
	variables := slices.Concat(parameters[:min(len(parameters), most)], asked[:min(len(asked), most)])
	all := len(variables)
	// Single weights of a baseline hazard always move with their prior. What matters is whether the estimates do.
	variables = slices.DeleteFunc(variables, func(v fitcore.Variable) bool { return fit.Formula != nil && workflow.IsBaselineHazard(v.Name) })
	sensitivity, err := workflow.SensitivityOf(ctx, fit, draws.Names(variables)...)
	if err != nil {
		return nil, nil
	}
	r := present.Sensitivity(sensitivity)
	if len(variables) < all {
		r.Notes = append(r.Notes, "The weights of the baseline hazard are not among those checked.")
	}
	return &judgement{Result: r}, nil
}
