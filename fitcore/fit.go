package fitcore

import (
	"context"

	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/stats/draws"
	"github.com/mixwell/mixwell/internal/storage/entry"
)

// Variable describes one scalar column of draws: its Name (beta[3]), Base
// (beta), Block, bounds and whether it is an Integer.
type Variable = draws.Variable

// Block is the role of a variable in its model.
type Block = draws.Block

// The roles of a variable.
const (
	Sampler     = draws.Sampler // lp__, divergent__ and the like
	Parameter   = draws.Parameter
	Transformed = draws.Transformed
	Group       = draws.Group // a group effect of a formula model
	Generated   = draws.Generated
)

// Number is a float64 whose JSON is null for NaN, "Inf" or "-Inf" for an
// infinity, and otherwise has every digit.
type Number = draws.Number

// Errors that callers can tell apart with [errors.Is].
var (
	ErrUnknownVariable = draws.ErrUnknown      // a pattern selects nothing
	ErrNoDraws         = contents.ErrNoDraws   // the fit has no draws after warm-up
	ErrNoSpread        = contents.ErrNoSpread  // a check needs a posterior, and the fit is one point
	ErrNoFormula       = contents.ErrNoFormula // only the fit of a formula has what was asked for
	ErrNotFound        = entry.ErrNotFound     // no such fit, upload or saved question
	ErrNameTaken       = entry.ErrNameTaken    // another fit or variable has the name
	ErrDamaged         = entry.ErrDamaged      // something stored is no longer as it was written
)

// Fit is an open fit. It is safe for concurrent use. Slices that its methods
// return may be shared, and must not be changed unless the method says so.
type Fit struct {
	Info
	handle //nolint:unused // package contents reaches it through an interface
}

type handle = contents.Handle //nolint:unused // as above

// Request returns what the fit was made from, without a name. Change it and fit it for a rerun.
func (f *Fit) Request(ctx context.Context) (r Request, err error) {
	err = contents.Of(f).ReadRequest(ctx, &r, &r.Program.Content, &r.Data.Content, &r.Init.Content, &r.Truth.Content)
	return r, err
}

// Program returns the text of the fit's Stan program, which for a formula is
// the generated one. It is empty if there is none.
func (f *Fit) Program(ctx context.Context) (string, error) { return contents.Of(f).Program(ctx) }

// Variables returns every variable, with the sampler's columns and those that
// are computed on demand.
func (f *Fit) Variables() []Variable { return contents.Of(f).Variables() }

// Parameters returns the variables that summaries and plots show by default:
// the parameters and transformed parameters, or the generated quantities of a
// program that has none. The caller may change the slice.
func (f *Fit) Parameters() []Variable { return contents.Of(f).Parameters() }

// Has reports whether name is the whole or base name of a variable.
func (f *Fit) Has(name string) bool { return contents.Of(f).Has(name) }

// Variable returns the variable with exactly this name.
func (f *Fit) Variable(name string) (Variable, bool) { return contents.Of(f).Variable(name) }

// Select returns the variables that the patterns match, in the order asked for;
// with no pattern, [Fit.Parameters]. A pattern is a whole name, a base name, a
// base with indices that may be * or ranges (theta[1:5], Omega[2,*]), a name
// with * for any text (sd_*), or several of these with commas between them.
// The caller may change the slice.
func (f *Fit) Select(patterns ...string) ([]Variable, error) {
	return contents.Of(f).Select(patterns...)
}
