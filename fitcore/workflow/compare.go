package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stats/checks"
	"github.com/mixwell/mixwell/internal/stats/draws"
	"github.com/mixwell/mixwell/internal/stats/loo"
)

// TieElpd is the difference in elpd under which fits predict alike.
const TieElpd = 4

// Comparison ranks fits by how well they predict, best first.
type Comparison struct {
	Models []Standing `json:"models"`
	// Notes tell of corrections, and of reasons to doubt the ranking.
	Notes []string `json:"notes,omitempty"`
}

// Standing is one fit's place in a comparison.
type Standing struct {
	Name      string         `json:"name"`
	ElpdLoo   fitcore.Number `json:"elpd_loo"`
	SEElpdLoo fitcore.Number `json:"se_elpd_loo"`
	// ElpdDiff is ElpdLoo less the best fit's, and SEDiff its standard error.
	ElpdDiff       fitcore.Number `json:"elpd_diff"`
	SEDiff         fitcore.Number `json:"se_diff"`
	StackingWeight fitcore.Number `json:"stacking_weight"`
	PLoo           fitcore.Number `json:"p_loo"`
	// Unreliable counts the observations whose Pareto k is too high.
	Unreliable int `json:"unreliable"`
	// Verdict is that of [fitcore.Fit.Diagnose]. Unless it is ok, one of the notes says what that means here.
	Verdict fitcore.Verdict `json:"verdict"`
	// Reading says in a sentence whether the difference means anything.
	Reading string `json:"reading"`
	// Pointwise is each observation's elpd, on the scale that the fits share.
	Pointwise []float64 `json:"-"`
}

// Compare ranks fits of the same observations by [LooOf]. A fit to a common
// transformation of the response is put on the scale of the others; one to
// other observations is refused.
func Compare(ctx context.Context, fits ...*fitcore.Fit) (*Comparison, error) {
	if len(fits) < 2 {
		return nil, errors.New("a comparison needs at least two fits")
	}
	results, elpd := make([]*Loo, len(fits)), make([][]float64, len(fits))
	for i, f := range fits {
		var err error
		results[i], err = LooOf(ctx, f)
		if err != nil {
			return nil, err
		}
		elpd[i] = draws.Floats(results[i].Pointwise.ElpdLoo)
		if len(elpd[i]) != len(elpd[0]) {
			return nil, fmt.Errorf("%q has %d observations and %q has %d: only fits of the same observations can be compared",
				fits[0].Name, len(elpd[0]), f.Name, len(elpd[i]))
		}
		if !slices.Equal(results[i].Pointwise.Counts, results[0].Pointwise.Counts) {
			return nil, fmt.Errorf("%q and %q count their rows differently: only fits of the same observations can be compared", fits[0].Name, f.Name)
		}
	}
	notes, err := putOnOneScale(ctx, fits, elpd)
	if err != nil {
		return nil, err
	}
	for _, f := range fits[1:] {
		note, err := checkSameRows(ctx, fits[0], f, len(elpd[0]))
		if err != nil {
			return nil, err
		}
		if note != "" {
			notes = append(notes, note)
		}
	}
	counts := loo.Counts(results[0].Pointwise.Counts)
	standings, err := counts.Compare(elpd)
	if err != nil {
		return nil, err
	}
	comparison := &Comparison{}
	for place, s := range standings {
		name, result := fits[s.Model].Name, results[s.Model]
		diagnosis, err := fits[s.Model].Diagnose(ctx)
		if err != nil {
			return nil, err
		}
		comparison.Models = append(comparison.Models, Standing{
			Name: name, ElpdLoo: fitcore.Number(s.Elpd.Value), SEElpdLoo: fitcore.Number(s.Elpd.SE),
			ElpdDiff: fitcore.Number(s.Difference.Value), SEDiff: fitcore.Number(s.Difference.SE), StackingWeight: fitcore.Number(s.StackingWeight),
			PLoo: result.PLoo, Unreliable: len(result.Unreliable), Pointwise: elpd[s.Model],
			Reading: readDifference(name, fits[standings[0].Model].Name, place, s.Difference), Verdict: diagnosis.Verdict,
		})
		switch diagnosis.Verdict {
		case fitcore.VerdictFailed:
			comparison.Models[place].Reading += " But it failed its diagnostics, so its place cannot be trusted."
			comparison.Notes = append(comparison.Notes, fmt.Sprintf("Do not trust this ranking: %q failed its diagnostics. %s Mend that fit first.", name, diagnosis.Detail))
		case fitcore.VerdictWarning:
			notes = append(notes, fmt.Sprintf("The diagnostics of %q give a warning. %s", name, diagnosis.Detail))
		}
	}
	comparison.Notes = append(comparison.Notes, notes...)
	n := len(elpd[0])
	if n < 100 && counts == nil {
		comparison.Notes = append(comparison.Notes, fmt.Sprintf("With %d observations the standard errors are rough, and tend to be too small.", n))
	}
	return comparison, nil
}

func readDifference(name, best string, place int, d loo.Estimate) string {
	gap := math.Abs(d.Value)
	switch {
	case place == 0:
		return name + " has the highest elpd."
	case gap < TieElpd:
		return fmt.Sprintf("%s ties with %s: a difference of %.1f is under %d, too small to matter.", name, best, gap, TieElpd)
	case !(gap > 2*d.SE):
		return fmt.Sprintf("%s may predict worse than %s, but the difference of %.1f is within two standard errors (%.1f each).", name, best, gap, d.SE)
	default:
		return fmt.Sprintf("%s predicts worse than %s: the difference of %.1f is more than two standard errors (%.1f each).", name, best, gap, d.SE)
	}
}

// response is what a fit's log-likelihood is the density of.
type response struct {
	fit    *fitcore.Fit
	values []float64
	elpd   []float64
	// discrete marks probabilities, which no Jacobian applies to; censored, a mixture.
	discrete, censored bool
	// origin is the column from which a formula computes the values, with logSlope.
	origin   *table.Column
	logSlope []float64
}

// putOnOneScale corrects elpd in place, and returns what the user should know.
func putOnOneScale(ctx context.Context, fits []*fitcore.Fit, elpd [][]float64) (notes []string, err error) {
	var known []response
	var unknown []string
	for i, f := range fits {
		r := responseOf(ctx, f, elpd[i])
		if r.values != nil {
			known = append(known, r)
		} else {
			unknown = append(unknown, f.Name)
		}
	}
	if unknown != nil {
		notes = append(notes, fmt.Sprintf("The observations behind %s are not known, so it is up to you that they are the same, and on the same scale.", table.Quote(unknown)))
	}
	if slices.ContainsFunc(known, func(r response) bool { return !checks.SameValues(r.values, known[0].values) }) {
		for i, r := range known {
			if r.origin != nil {
				known[i].values = r.origin.Numbers
				floats.Add(r.elpd, r.logSlope)
				notes = append(notes, fmt.Sprintf("The elpd of %q is corrected by the Jacobian (%+.1f) to compare on the scale of %s.", r.fit.Name, floats.Sum(r.logSlope), r.origin.Name))
			}
		}
	}
	// The scale to share is that from which all the others follow.
	for _, base := range known {
		corrections, remarks, failure := base.corrections(known)
		err = cmp.Or(err, failure)
		if failure != nil {
			continue
		}
		for i, correction := range corrections {
			if correction != nil {
				floats.Add(known[i].elpd, correction)
			}
		}
		return append(notes, remarks...), nil
	}
	return notes, err
}

// corrections returns what puts each elpd on the scale of r.
func (r response) corrections(others []response) (corrections [][]float64, notes []string, err error) {
	corrections = make([][]float64, len(others))
	for i, other := range others {
		a, b := r.fit.Name, other.fit.Name
		if r.discrete != other.discrete {
			notes = append(notes, fmt.Sprintf("One of %q and %q gives probabilities, and the other densities. These compare only where the predictions spread over many whole numbers.", a, b))
		}
		if checks.SameValues(r.values, other.values) {
			if r.censored != other.censored && !r.discrete {
				mixed := fmt.Sprintf("one of %q and %q gives censored rows a probability and the other a density", a, b)
				if r.fit.Formula != nil && other.fit.Formula != nil {
					return nil, nil, fmt.Errorf("%s, so their elpd cannot be compared", mixed)
				}
				notes = append(notes, "It seems that "+mixed+". If so, their elpd cannot be compared.")
			}
			continue
		}
		name, jacobian := checks.LogJacobian(r.values, other.values)
		switch {
		case jacobian == nil && checks.Reordered(r.values, other.values):
			return nil, nil, fmt.Errorf("%q and %q have the same observations in different orders: fit both to the same table", a, b)
		case jacobian == nil:
			return nil, nil, fmt.Errorf("%q and %q were fitted to different observations, or to a transformation of the response that mixwell cannot undo, so their elpd cannot be compared", a, b)
		case r.discrete && other.discrete: // the same outcomes under other labels
		case other.discrete || r.censored || other.censored:
			return nil, nil, fmt.Errorf("the response of %q is %s of that of %q, and no correction holds for a discrete or censored one", b, name, a)
		default:
			corrections[i] = jacobian
			notes = append(notes, fmt.Sprintf("The response of %q is %s of that of %q. Its elpd is corrected by the Jacobian (%+.1f) to compare on the scale of %[3]q.", b, name, a, floats.Sum(jacobian)))
		}
	}
	return corrections, notes, nil
}

// responseOf has no values if they cannot be told.
func responseOf(ctx context.Context, f *fitcore.Fit, elpd []float64) response {
	var r response
	if s, err := subjectOf(ctx, f); err == nil {
		r = s.response(ctx)
	} else if p, err := PredictionsOf(ctx, f, Pair{}); err == nil {
		r.values = p.Values
	}
	r.fit, r.elpd = f, elpd
	if len(r.values) != len(elpd) || slices.ContainsFunc(r.values, math.IsNaN) {
		r.values = nil
	}
	return r
}
