package workflow

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stats/checks"
	"github.com/mixwell/mixwell/internal/stats/diag"
	"github.com/mixwell/mixwell/internal/stats/loo"
)

// LogPrior is the variable from which a fit without a program can be power-scaled.
const LogPrior = "lprior"

// Sensitivity says how the posterior would move if the prior or the likelihood
// were raised to a power, as found by reweighting its draws.
type Sensitivity struct {
	Headline  string                `json:"headline"`
	Variables []VariableSensitivity `json:"variables"`
	// Threshold is the sensitivity from which a variable counts as moving.
	Threshold fitcore.Number `json:"threshold"`
	// Scaled lists the statements of the prior that were raised to the power.
	Scaled []string `json:"scaled"`
}

// VariableSensitivity is how fast one variable's distribution moves with each power.
type VariableSensitivity struct {
	Name       string         `json:"name"`
	Prior      fitcore.Number `json:"prior"`
	Likelihood fitcore.Number `json:"likelihood"`
	// Reading is empty if the prior has no hold on the variable.
	Reading string `json:"reading"`
}

// factors holds the log prior and the log-likelihood of each draw.
type factors struct {
	prior, likelihood []float64
	statements        []string
}

func factorsOf(ctx context.Context, f *fitcore.Fit) (factors, error) {
	return contents.Memo(f, "factors", func() (all factors, err error) {
		if f.Length()*f.Chains() < 100 {
			return all, cmp.Or(contents.Of(f).NeedSpread(), errors.New("power-scaling reweights the draws, and needs at least 100"))
		}
		s, err := subjectOf(ctx, f)
		if errors.Is(err, ErrNoModel) && f.Has(LogPrior) && f.Has(LogLik) {
			all.statements = []string{LogPrior}
			all.prior, err = contents.Of(f).SumOf(ctx, LogPrior)
			if err == nil {
				all.likelihood, err = contents.Of(f).SumOf(ctx, LogLik)
			}
			return all, err
		}
		if err != nil {
			return all, err
		}
		return s.factors(ctx, f)
	})
}

// SensitivityOf power-scales the prior and the likelihood, for the variables that
// the patterns select. It does not fit the model again.
func SensitivityOf(ctx context.Context, f *fitcore.Fit, patterns ...string) (*Sensitivity, error) {
	variables, err := f.Select(patterns...)
	if err != nil {
		return nil, err
	}
	all, err := factorsOf(ctx, f)
	if err != nil {
		return nil, err
	}
	result := &Sensitivity{"No variable hangs on the prior.", make([]VariableSensitivity, len(variables)), checks.Sensitive, append([]string{}, all.statements...)}
	prior, likelihood := checks.Perturb(all.prior), checks.Perturb(all.likelihood)
	workspaces := sync.Pool{New: func() any { return new(diag.Workspace) }}
	err = contents.Of(f).Scan(ctx, variables, func(i int, chains [][]float64) error {
		w := workspaces.Get().(*diag.Workspace)
		defer workspaces.Put(w)
		byPrior, byData := prior.Sensitivity(w, chains), likelihood.Sensitivity(w, chains)
		result.Variables[i] = VariableSensitivity{variables[i].Name, fitcore.Number(byPrior), fitcore.Number(byData), checks.ReadSensitivity(byPrior, byData)}
		return nil
	})
	var moved []string
	for _, v := range result.Variables {
		if v.Reading != "" {
			moved = append(moved, v.Name)
		}
	}
	if moved != nil {
		result.Headline = "A somewhat stronger or weaker prior would move " + table.Quote(moved) + "."
	}
	return result, err
}

// Scaled holds the weights of the draws under one power, and their Pareto k.
type Scaled = checks.Scaled

// PowerScaled returns the weights that raise the prior, and those that raise the
// likelihood, to each of the powers. Powers too far off to be reached from these
// draws are left out.
func PowerScaled(ctx context.Context, f *fitcore.Fit, powers ...float64) (prior, likelihood []Scaled, err error) {
	all, err := factorsOf(ctx, f)
	reweigh := func(logFactor []float64) (reliable []Scaled) {
		for _, power := range powers {
			scaled := checks.PowerScale(logFactor, power)
			if !(scaled.K > loo.KThreshold(len(logFactor))) {
				reliable = append(reliable, scaled)
			}
		}
		return reliable
	}
	return reweigh(all.prior), reweigh(all.likelihood), err
}
