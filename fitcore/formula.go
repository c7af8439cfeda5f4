package fitcore

import (
	"context"
	"errors"
)

// Formula is a regression model written as in R.
type Formula struct {
	Text   string `json:"text"`
	Family string `json:"family,omitempty"`
	Link   string `json:"link,omitempty"`
	// Priors holds "flat", or statements such as "sigma ~ exponential(1)".
	Priors []string `json:"priors,omitempty"`
}

var errNoFormulas = errors.New("this build cannot fit formulas")

// translateFormula turns r.Formula and the table in r.Data into a Stan program.
func translateFormula(context.Context, Request) (*translation, error) { return nil, errNoFormulas }

// formulaDraws computes count elements, from first on, of an array that the
// translation offered on demand, as values[element][chain][draw]. The same
// element must have the same draws in every call.
func formulaDraws(_ context.Context, _ *Fit, _ string, _, _ int) ([][][]float64, error) {
	return nil, errNoFormulas
}
