package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/stats/review"
)

type (
	// Review says whether a model suits its data: a Verdict with its Headline and Detail,
	// the Findings behind it, the kinds of misfit that were Checked, and Notes.
	Review = review.Report
	// Misfit is one finding of a review: its Kind, Severity, Title, Variables, Message and
	// Remedy, the Rows that decide the result if any do, and the Evidence to plot.
	Misfit = review.Finding
)

const reviewEntry = "review"

// ErrNoReview is matched by the error of reviewing a fit that has nothing to set against its data.
var ErrNoReview = errors.New("the model cannot be reviewed")

// ReviewOf looks for ways in which a model misses its data, and puts the likeliest cause first.
// It fits nothing; [Remedies] does. A program's replicates and log-likelihood are derived
// from its model block if it lacks them.
func ReviewOf(ctx context.Context, f *fitcore.Fit) (*Review, error) {
	f = f.Whole()
	if err := contents.Of(f).NeedSpread(); err != nil {
		return nil, err
	}
	total := f.Chains() * f.Length()
	if total < review.FewestDraws {
		return nil, fmt.Errorf("%w: that takes %d draws, and %q has %d", ErrNoReview, review.FewestDraws, f.Name, total)
	}
	return contents.Cached(ctx, f, reviewEntry, func() (*Review, error) {
		all, notes, err := gatherResponses(ctx, f)
		if err != nil {
			return nil, err
		}
		if all == nil {
			return nil, fmt.Errorf("%w without predictions or a log-likelihood. %s", ErrNoReview, strings.Join(notes, " "))
		}
		report, err := review.Examine(ctx, all...)
		if err != nil {
			return nil, err
		}
		diagnosis, err := f.Diagnose(ctx)
		if err != nil {
			return nil, err
		}
		if diagnosis.Verdict == fitcore.VerdictFailed {
			report.Notes = append(report.Notes, "The draws failed their own diagnostics, so this review may be wrong too. Mend that first.")
		}
		report.Notes = append(report.Notes, notes...)
		return &report, nil
	})
}

// KnownReview returns the review of a stored fit if it has been made, for a caller that cannot wait for one.
func KnownReview(ctx context.Context, f *fitcore.Fit) (made Review, known bool) {
	err := json.Unmarshal(contents.Of(f).Whole().LoadCache(ctx, reviewEntry), &made)
	return made, err == nil
}
