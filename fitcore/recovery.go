package fitcore

import (
	"context"
	"fmt"
	"math"
	"time"

	"gonum.org/v1/gonum/floats/scalar"

	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stats/diag"
)

// Recovery sets the posterior against known values.
type Recovery struct {
	// Variables leaves out constants that have their known value: there was nothing to recover.
	Variables []Recovered `json:"variables"`
	// Unmatched names the known values for which the fit has no variable.
	Unmatched []string `json:"unmatched,omitempty"`
	// Notes say which known values were left out, and why.
	Notes []string `json:"notes,omitempty"`
}

// Recovered sets one variable against its known value.
type Recovered struct {
	Name  string `json:"name"`
	Truth Number `json:"truth"`
	Mean  Number `json:"mean"`
	SD    Number `json:"sd"`
	Q2_5  Number `json:"q2.5"`
	Q97_5 Number `json:"q97.5"`
	// Z is (Mean - Truth) / SD.
	Z        Number `json:"z"`
	Inside95 bool   `json:"inside_95"`
	// Contraction is 1 less the squared ratio of the posterior's interquartile range to the
	// prior's: near 1 where the data have decided. It is set by [Fit.RecoveryFromPrior].
	Contraction Number `json:"contraction"`
}

// Recovery sets the posterior against known values: these, or if they are nil,
// the fit's own.
func (f *Fit) Recovery(ctx context.Context, truth Truth) (*Recovery, error) {
	err := f.NeedDraws()
	if err == nil && truth == nil {
		truth, err = f.Truth(ctx)
	}
	if err != nil {
		return nil, err
	}
	if !f.HasSpread() && len(truth) > 0 {
		return nil, f.NeedSpread()
	}
	variables, unmatched, err := f.matchTruth(truth)
	if err != nil {
		return nil, err
	}
	statistics, err := f.Statistics(ctx, variables)
	if err != nil {
		return nil, err
	}
	result := &Recovery{Variables: []Recovered{}, Unmatched: unmatched}
	if unmatched != nil {
		result.Notes = describeUnknown(unmatched, f.Stored())
	}
	var constants []string
	for i, v := range variables {
		s, known := statistics[i], truth[v.Name]
		if isKnownConstant(s, known) {
			constants = append(constants, v.Name)
			continue
		}
		result.Variables = append(result.Variables, Recovered{
			Name: v.Name, Truth: Number(known), Mean: Number(s.Mean), SD: Number(s.SD), Q2_5: Number(s.Q2_5), Q97_5: Number(s.Q97_5),
			Z: Number((s.Mean - known) / s.SD), Inside95: s.Q2_5 <= known && known <= s.Q97_5, Contraction: Number(math.NaN()),
		})
	}
	if constants != nil {
		result.Notes = append(result.Notes, fmt.Sprintf("Constants are not counted: %s.", table.Quote(constants)))
	}
	return result, nil
}

// RecoveryFromPrior is [Fit.Recovery] with each variable's contraction, which
// stays NaN if the prior cannot be drawn from, or not within seconds.
func (f *Fit) RecoveryFromPrior(ctx context.Context, truth Truth) (*Recovery, error) {
	result, err := f.Recovery(ctx, truth)
	if err != nil {
		return nil, err
	}
	brief, stop := context.WithTimeout(ctx, 5*time.Second)
	defer stop()
	prior, err := f.Prior(brief)
	if err != nil {
		return result, ctx.Err()
	}
	variables := make([]Variable, len(result.Variables))
	for i, v := range result.Variables {
		variables[i].Name = v.Name
	}
	contractions, err := f.contractions(ctx, prior, variables)
	for i, contraction := range contractions {
		result.Variables[i].Contraction = contraction
	}
	return result, err
}

// isKnownConstant reports whether a variable has its known value in every draw,
// but for rounding, as the diagonal of a correlation matrix has.
func isKnownConstant(s diag.Summary, known float64) bool {
	const rounding = 1e-12
	return s.SD <= rounding*math.Abs(s.Mean) && scalar.EqualWithinAbsOrRel(s.Mean, known, rounding, rounding)
}
