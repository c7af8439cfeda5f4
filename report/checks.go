package report

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize/english"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/stats/draws"
	"github.com/mixwell/mixwell/plots"
)

// judgement is what one check found, and how it was run.
type judgement struct {
	// verdict is empty for a check that only informs.
	verdict  fitcore.Verdict
	headline string
	notes    []string
	// program is one that the check ran besides the model.
	program string
}

// judges lists the checks besides the diagnosis. Each returns nil if the fit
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
	return all, ctx.Err()
}

func warnIf(trouble bool) fitcore.Verdict {
	if trouble {
		return fitcore.VerdictWarning
	}
	return ""
}

func judgeCalibration(ctx context.Context, fit *fitcore.Fit) (*judgement, error) {
	c, err := fit.Calibration(ctx)
	if c == nil {
		return nil, err
	}
	j := &judgement{verdict: c.Verdict, headline: c.Headline, notes: append([]string{c.Method()}, c.Notes...)}
	if c.Generator != nil {
		j.program = *c.Generator
	}
	return j, nil
}

func judgeRecovery(ctx context.Context, fit *fitcore.Fit) (*judgement, error) {
	recovery, err := fit.Recovery(ctx, nil)
	if err != nil {
		return nil, nil
	}
	inside, far := 0, false
	for _, v := range recovery.Variables {
		if v.Inside95 {
			inside++
		}
		far = far || v.Z > 3 || v.Z < -3
	}
	headline := fmt.Sprintf("The 95%% intervals hold %d of %s.", inside, english.Plural(len(recovery.Variables), "known value", ""))
	return &judgement{verdict: warnIf(far), headline: headline, notes: recovery.Notes}, nil
}

func judgeCoverage(ctx context.Context, fit *fitcore.Fit) (*judgement, error) {
	coverage, err := fit.Coverage(ctx, fitcore.Pair{}, 0.95)
	if err != nil {
		return nil, nil
	}
	return &judgement{
		verdict: warnIf(coverage.Coverage < coverage.Lower), headline: covered(coverage, "observations"),
		notes: []string{"These are the observations that the model was fitted to, so new ones will fall outside somewhat more often."},
	}, nil
}

func covered(c *fitcore.Coverage, what string) string {
	return fmt.Sprintf("The %.4g%% predictive intervals hold %.1f%% of the %d %s, which is %s.", 100*c.Level, 100*c.Coverage, c.N, what, c.Reading())
}

func judgeLoo(ctx context.Context, fit *fitcore.Fit) (*judgement, error) {
	loo, err := fit.Loo(ctx)
	switch {
	case err != nil:
	case len(loo.Unreliable) > 0:
		return &judgement{verdict: fitcore.VerdictWarning, headline: "Leave-one-out cross-validation is unreliable: " + highK(loo)}, nil
	case len(loo.Refitted) > 0:
		headline := fmt.Sprintf("Leave-one-out cross-validation is exact, by refitting, for the %s with a high Pareto k.", english.Plural(len(loo.Refitted), "observation", ""))
		return &judgement{verdict: warnIf(loo.Troubled > 0), headline: headline, notes: troubledRefits(loo.Troubled)}, nil
	}
	return nil, nil
}

func highK(loo *fitcore.Loo) string {
	return fmt.Sprintf("%d of %d observations have a Pareto k above %.2f.", len(loo.Unreliable), len(loo.Pointwise.ParetoK), loo.KThreshold)
}

func troubledRefits(count int) []string {
	if count == 0 {
		return nil
	}
	return []string{english.Plural(count, "refit", "") + " had divergences or an R-hat above 1.05."}
}

func judgeCrossValidation(ctx context.Context, fit *fitcore.Fit) (*judgement, error) {
	cv, err := fit.CrossValidation(ctx)
	if cv == nil {
		return nil, err
	}
	j := &judgement{
		verdict: warnIf(cv.Troubled > 0), headline: fmt.Sprintf("Cross-validation by refitting gives an elpd of %.1f ± %.1f.", cv.Elpd, cv.SEElpd),
		notes: append([]string{fmt.Sprintf("Method: %s, with seed %d.", cv.Method, cv.Seed)}, troubledRefits(cv.Troubled)...),
	}
	if c := cv.Coverage; c != nil {
		j.verdict = warnIf(cv.Troubled > 0 || c.Coverage < c.Lower || c.Coverage > c.Upper)
		j.headline += " " + covered(c, "held-out rows")
	}
	return j, nil
}

func judgeSensitivity(ctx context.Context, fit *fitcore.Fit) (*judgement, error) {
	const most = 40
	variables, _ := plots.DefaultOrder(fit)
	sensitivity, err := fit.Sensitivity(ctx, draws.Names(variables[:min(len(variables), most)])...)
	if err != nil {
		return nil, nil
	}
	moved := false
	for _, v := range sensitivity.Variables {
		moved = moved || v.Reading != ""
	}
	return &judgement{verdict: warnIf(moved), headline: sensitivity.Headline}, nil
}
