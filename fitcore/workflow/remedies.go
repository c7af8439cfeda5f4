package workflow

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/stan/derive"
	"github.com/mixwell/mixwell/internal/stats/findings"
	"github.com/mixwell/mixwell/internal/stats/review"
)

// A remedy helps if it gains more elpd than this, and than its own standard error.
const leastElpdGain = 2

// Change is another model for the same data.
type Change struct {
	// Label says what changes, as "use the family student" does.
	Label string `json:"label"`
	// Formula or Program is the whole changed model.
	Formula *fitcore.Formula `json:"formula,omitempty"`
	Program string           `json:"program,omitempty"`
}

func (c Change) is(other Change) bool { return reflect.DeepEqual(c, other) }

// Request returns the request that fits the changed model as f was fitted. It has no name.
func (c Change) Request(ctx context.Context, f *fitcore.Fit) (fitcore.Request, error) {
	r, err := f.Request(ctx)
	return c.applyTo(r), err
}

func (c Change) applyTo(r fitcore.Request) fitcore.Request {
	r.Name, r.RerunOf = "", ""
	if c.Formula != nil {
		r.Formula = c.Formula
	}
	if c.Program != "" {
		r.Program.Content = []byte(c.Program)
	}
	return r
}

// Remedy is a change that answers a finding of the review, and that predicted better when it was fitted.
type Remedy struct {
	// Finding is a position among the review's, from 0.
	Finding int `json:"finding"`
	Change
	// ElpdDiff is the gain in leave-one-out elpd, and SEDiff its standard error.
	ElpdDiff fitcore.Number `json:"elpd_diff"`
	SEDiff   fitcore.Number `json:"se_diff"`
	// Verdict is that of the changed model's draws. It is never "failed".
	Verdict fitcore.Verdict `json:"verdict"`
	// Repeated means that an earlier finding has the same remedy.
	Repeated bool `json:"repeated,omitempty"`
}

// Remedies fits the changes that each finding of [ReviewOf] suggests, and returns for each finding the
// best, if any helps. The fits are not kept. progress may be nil.
func Remedies(ctx context.Context, f *fitcore.Fit, progress func(done, total int)) ([]Remedy, error) {
	f = f.Whole()
	found, err := ReviewOf(ctx, f)
	if err != nil || len(found.Findings) == 0 || !f.CanRerun() {
		return []Remedy{}, err
	}
	return contents.Cached(ctx, f, "remedies", func() ([]Remedy, error) {
		candidates, err := candidatesFor(ctx, f, found.Findings)
		if err != nil {
			return nil, err
		}
		remedies, helps := []Remedy{}, make([]bool, len(candidates))
		for done, c := range candidates {
			at := slices.IndexFunc(candidates[:done], func(earlier Remedy) bool { return earlier.is(c.Change) })
			if at < 0 {
				helps[done] = candidates[done].try(ctx, f)
			} else {
				candidates[done], helps[done] = candidates[at], helps[at]
				candidates[done].Finding = c.Finding
			}
			c = candidates[done]
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if progress != nil {
				progress(done+1, len(candidates))
			}
			// The simpler changes come first, and keep their place in a tie.
			last := len(remedies) - 1
			switch {
			case !helps[done]:
			case last < 0 || remedies[last].Finding != c.Finding:
				remedies = append(remedies, c)
			case c.ElpdDiff > remedies[last].ElpdDiff+leastElpdGain:
				remedies[last] = c
			}
		}
		for i, r := range remedies {
			remedies[i].Repeated = slices.ContainsFunc(remedies[:i], func(earlier Remedy) bool { return earlier.is(r.Change) })
		}
		return remedies, nil
	})
}

// try fits the change and reports whether it helps. One that is refused does not.
func (m *Remedy) try(ctx context.Context, f *fitcore.Fit) bool {
	r, err := m.Request(ctx, f)
	if err != nil {
		return false
	}
	r.Name, r.Truth = "the remedy", fitcore.File{}
	changed, err := fitcore.Sample(ctx, r)
	if err != nil {
		return false
	}
	before, err := withLogLik(ctx, f)
	if err == nil {
		changed, err = withLogLik(ctx, changed)
	}
	if err != nil {
		return false
	}
	comparison, err := Compare(ctx, before, changed)
	if err != nil || comparison.Models[0].Name != r.Name {
		return false
	}
	best, old := comparison.Models[0], comparison.Models[1]
	m.ElpdDiff, m.SEDiff, m.Verdict = -old.ElpdDiff, old.SEDiff, best.Verdict
	return m.Verdict != fitcore.VerdictFailed && m.ElpdDiff > max(leastElpdGain, m.SEDiff)
}

// withLogLik returns the fit or, of a program without [LogLik], the same run with that derived.
func withLogLik(ctx context.Context, f *fitcore.Fit) (*fitcore.Fit, error) {
	if f.Has(LogLik) {
		return f, nil
	}
	return contents.Memo(f, "with log_lik", func() (*fitcore.Fit, error) {
		r, err := f.Request(ctx)
		if err != nil {
			return nil, err
		}
		_ = AddCheckQuantities(&r) // a comparison says if it is still lacking
		r.Name = f.Name
		return fitcore.Sample(ctx, r)
	})
}

func candidatesFor(ctx context.Context, f *fitcore.Fit, misfits []Misfit) (all []Remedy, err error) {
	var changesFor func(Misfit) []Change
	if f.Formula == nil {
		changesFor, err = programRemedies(ctx, f)
	} else {
		changesFor, err = formulaRemedies(ctx, f)
	}
	if err != nil {
		return nil, err
	}
	for i, misfit := range misfits {
		for _, change := range changesFor(misfit) {
			all = append(all, Remedy{Finding: i, Change: change})
		}
	}
	return all, nil
}

// widenings has, for a misfit of a program, the changes of family that may mend it.
var widenings = map[findings.Kind][]derive.Widening{
	review.Tails: {derive.ToStudent}, review.Influence: {derive.ToStudent, derive.ToNegativeBinomial}, review.Dispersion: {derive.ToNegativeBinomial},
}

func programRemedies(ctx context.Context, f *fitcore.Fit) (func(Misfit) []Change, error) {
	r, err := RequestWithoutData(ctx, f)
	if err != nil {
		return nil, err
	}
	program, err := sourceOf(r).Analyze()
	return func(m Misfit) (changes []Change) {
		for _, w := range widenings[m.Kind] {
			// A likelihood in an included file cannot be rewritten.
			file, _ := derive.Widened(program.File, program.Flow, w)
			if file != nil {
				changes = append(changes, Change{Label: "replace " + w.From + " by " + w.To, Program: file.Text})
			}
		}
		if m.Kind != review.Prior {
			return changes
		}
		for _, factor := range []float64{10, 100} {
			file, _ := derive.Rescaled(program.File, program.Flow, factor)
			if file != nil {
				changes = append(changes, Change{Label: fmt.Sprintf("make the priors %v times as wide", factor), Program: file.Text})
			}
		}
		return changes
	}, err
}
