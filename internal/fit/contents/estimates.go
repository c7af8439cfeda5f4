package contents

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/stats/estimate"
	"github.com/mixwell/mixwell/internal/stats/question"
	"github.com/mixwell/mixwell/internal/storage/entry"
)

// Estimator returns what estimates one response of a formula fit; by default the first.
func (f *Fit) Estimator(ctx context.Context, response string) (*estimate.Model, error) {
	return Memo(f, "estimator of "+response, func() (*estimate.Model, error) {
		posterior, err := f.Posterior(ctx)
		if err != nil {
			return nil, err
		}
		return estimate.NewModel(posterior, response, f.Seed, !f.HasSpread())
	})
}

// evaluateEstimate is evaluate for a question that is an estimate.
func (f *Fit) evaluateEstimate(ctx context.Context, q Question) (*evaluation, error) {
	spec, err := f.SpecOf(ctx, q)
	if err != nil {
		return nil, err
	}
	q.Dims, q.Labels, q.Rows = nil, nil, ""
	if spec.Newdata != nil {
		q.Rows = fmt.Sprintf("rows %.16x", sha256.Sum256(spec.Newdata))
	}
	result, err := f.Layer(0).estimated(ctx, q, spec)
	if err != nil {
		return nil, err
	}
	if len(result.Rows) > f.roomForElements() {
		return nil, fmt.Errorf("the estimate has %d rows, and the fit has room for %d more variables: split the rows by fewer columns", len(result.Rows), f.roomForElements())
	}
	q.Expression = "t" + strings.TrimSuffix(result.Definition[1:], ".")
	if len(result.Rows) > 1 {
		q.Dims, q.Labels = []int{len(result.Rows)}, result.Labels()
	}
	e := &evaluation{Question: q, Result: &question.Result{}, Estimated: result}
	for _, row := range result.Rows {
		e.Values = append(e.Values, f.ByChain(row.Draws))
	}
	return e, nil
}

// UnsavedEstimate names an estimate that is only looked at.
const UnsavedEstimate = "estimate"

// estimated computes an estimate, unless the workspace has it. That holds the last slow one under each name,
// so neither saving an answer nor choosing another interval for it takes the time again.
func (f *Fit) estimated(ctx context.Context, q Question, spec estimate.Spec) (*estimate.Result, error) {
	const slowWork = 1 << 25 // about 50 ms
	if err := spec.Check(); err != nil {
		return nil, err
	}
	spec.Level, spec.Above, spec.Rope = 0, nil, nil // which choose among summaries of the same draws
	tag := fmt.Appendf(nil, "%s %q %q\n", spec.Query().Encode(), spec.File, q.Rows)
	stored := func(name string) *estimate.Result {
		var result estimate.Result
		content, found := bytes.CutPrefix(f.LoadCache(ctx, "estimate "+name), tag)
		if !found || result.UnmarshalBinary(content) != nil {
			return nil
		}
		return &result
	}
	result := stored(q.Name)
	if result != nil {
		return result, nil
	}
	result = stored(UnsavedEstimate)
	if result == nil {
		model, err := f.Estimator(ctx, spec.Response)
		if err == nil {
			result, err = model.Compute(ctx, spec)
		}
		if err != nil {
			return nil, err
		}
	}
	if result.Work >= slowWork {
		f.SaveCache(ctx, "estimate "+q.Name, func(content []byte) ([]byte, error) { return result.AppendBinary(append(content, tag...)) })
	}
	return result, nil
}

// SpecOf returns the estimate that a question is, with its new rows.
func (f *Fit) SpecOf(ctx context.Context, q Question) (estimate.Spec, error) {
	spec := *q.Estimate
	if q.Rows == "" || spec.Newdata != nil {
		return spec, nil
	}
	found, err := f.Attachment(ctx, q.Rows, &spec.Newdata)
	if err == nil && !found {
		err = fmt.Errorf("the rows of the estimate %s are %w: save it again", q.Name, entry.ErrNotFound)
	}
	return spec, err
}

// keepQuestions stores the list of questions. The new rows of an estimate may be large, and the list is
// read whenever the fit is opened, so they have an attachment of their own for as long as one uses them.
func (f *Fit) keepQuestions(ctx context.Context, before, after []Question) error {
	uses := func(questions []Question, rows string) bool {
		return rows == "" || slices.ContainsFunc(questions, func(q Question) bool { return q.Rows == rows })
	}
	for _, q := range after {
		if !uses(before, q.Rows) {
			if err := f.Attach(ctx, q.Rows, q.Estimate.Newdata); err != nil {
				return err
			}
		}
	}
	err := f.Attach(ctx, questionsAttachment, after)
	for _, q := range before {
		if err == nil && !uses(after, q.Rows) && strings.HasPrefix(q.Rows, "rows ") {
			err = f.Attach(ctx, q.Rows, nil)
		}
	}
	return err
}
