package fitcore

import (
	"context"
	"strings"
)

// storedFormat is the [Details.Format] of the fits that are made today.
const storedFormat = 2

// fittedRequest returns a request that gives the very model and data that were fitted.
//
// A fit keeps its table and formula as they were typed, and reads them again whenever it is
// opened. Format 1 read both by other rules and had other default priors, so its requests are
// restated here. A rerun starts from [Fit.Request] instead, and gets today's.
func (f *Fit) fittedRequest(ctx context.Context) (Request, error) {
	r, err := f.request(ctx)
	if err != nil || f.ws == nil || f.Format >= storedFormat {
		return r, err
	}
	r.ReleasedData = true
	if r.Formula == nil {
		return r, nil
	}
	formula := *r.Formula
	formula.Released, formula.Family = true, strings.ToLower(formula.Family)
	if len(f.Details.Priors) > 0 {
		formula.Priors = make([]string, len(f.Details.Priors))
		for i, p := range f.Details.Priors {
			formula.Priors[i] = p.Name + " ~ " + p.Prior
		}
	}
	r.Formula = &formula
	return r, nil
}
