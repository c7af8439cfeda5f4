package fitcore

import (
	"errors"
	"fmt"
)

// ErrNoSpread is matched by the error of a check that needs a posterior, for a fit that is one point.
var ErrNoSpread = errors.New("the fit is a single point, with no uncertainty")

// HasSpread is false for an optimised fit, and for any other that ended with one draw.
// Such a fit has estimates, but no interval, coverage, probability or cross-validation.
func (f *Fit) HasSpread() bool {
	return f.Settings.Algorithm != Optimize && (f.Status.Active() || f.Whole().totalDraws() != 1)
}

// NeedSpread is [Fit.NeedDraws] for what cannot be had without [Fit.HasSpread].
func (f *Fit) NeedSpread() error {
	if err := f.NeedDraws(); err != nil || f.HasSpread() {
		return err
	}
	return fmt.Errorf("%w: this needs draws of the posterior, so fit %q again with the sampler (--algorithm nuts)", ErrNoSpread, f.Name)
}
