package workflow

import (
	"context"
	"fmt"
	"math"
	"time"

	"gonum.org/v1/gonum/floats/scalar"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/fit/contents"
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
	Name  string         `json:"name"`
	Truth fitcore.Number `json:"truth"`
	Mean  fitcore.Number `json:"mean"`
	SD    fitcore.Number `json:"sd"`
	Q2_5  fitcore.Number `json:"q2.5"`
	Q97_5 fitcore.Number `json:"q97.5"`
	// Z is (Mean - Truth) / SD.
	Z        fitcore.Number `json:"z"`
	Inside95 bool           `json:"inside_95"`
	// Contraction is 1 less the squared ratio of the posterior's interquartile range to the
	// prior's: near 1 where the data have decided. It is set by [RecoveryFromPrior].
	Contraction fitcore.Number `json:"contraction"`
}

// RecoveryOf sets the posterior against known values: these, or if they are nil,
// the fit's own.
func RecoveryOf(ctx context.Context, f *fitcore.Fit, truth Truth) (*Recovery, error) {
	err := contents.Of(f).NeedDraws()
	if err == nil && truth == nil {
		truth, err = TruthOf(ctx, f)
	}
	if err != nil {
		return nil, err
	}
	if !contents.Of(f).HasSpread() && len(truth) > 0 {
		return nil, contents.Of(f).NeedSpread()
	}
	truth = contents.Of(f).Renumbered(truth)
	variables, unmatched, err := matchTruth(f, truth)
	if err != nil {
		return nil, err
	}
	statistics, err := contents.Of(f).Statistics(ctx, variables)
	if err != nil {
		return nil, err
	}
	result := &Recovery{Variables: []Recovered{}, Unmatched: unmatched}
	if unmatched != nil {
		result.Notes = describeUnknown(unmatched, contents.Of(f).Stored())
	}
	var constants []string
	for i, v := range variables {
		s, known := statistics[i], truth[v.Name]
		if isKnownConstant(s, known) {
			constants = append(constants, v.Name)
			continue
		}
		result.Variables = append(result.Variables, Recovered{
			Name: v.Name, Truth: fitcore.Number(known), Mean: fitcore.Number(s.Mean), SD: fitcore.Number(s.SD), Q2_5: fitcore.Number(s.Q2_5), Q97_5: fitcore.Number(s.Q97_5),
			Z: fitcore.Number((s.Mean - known) / s.SD), Inside95: s.Q2_5 <= known && known <= s.Q97_5, Contraction: fitcore.Number(math.NaN()),
		})
	}
	if constants != nil {
		result.Notes = append(result.Notes, fmt.Sprintf("Constants are not counted: %s.", table.Quote(constants)))
	}
	return result, nil
}

// RecoveryFromPrior is [RecoveryOf] with each variable's contraction, which
// stays NaN if the prior cannot be drawn from, or not within seconds.
func RecoveryFromPrior(ctx context.Context, f *fitcore.Fit, truth Truth) (*Recovery, error) {
	result, err := RecoveryOf(ctx, f, truth)
	if err != nil {
		return nil, err
	}
	brief, stop := context.WithTimeout(ctx, 5*time.Second)
	defer stop()
	prior, err := Prior(brief, f)
	if err != nil {
		return result, ctx.Err()
	}
	variables := make([]fitcore.Variable, len(result.Variables))
	for i, v := range result.Variables {
		variables[i].Name = v.Name
	}
	contractions, err := contractions(ctx, f, prior, variables)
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
