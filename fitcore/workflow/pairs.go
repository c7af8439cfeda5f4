package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stan/data"
)

// ErrNoPredictions is matched by the error of a predictive check for which no
// variable of the fit can be paired with one of the data.
var ErrNoPredictions = errors.New("no predictions to set against the data")

// predictiveSuffixes turn the name of an observed variable into the usual names
// of its predictions.
var predictiveSuffixes = []string{"_rep", "_sim", "rep", "_pred", "sim", "pred", "_ppc"}

// Pair names a variable of the data and the variable of the fit that predicts it.
type Pair struct {
	Observed  string `json:"observed"`
	Predicted string `json:"predicted"`
}

// Predictions holds each observation beside the variable that predicts it. The slices are shared, and must not be changed.
type Predictions struct {
	Pair
	// Values is NaN where the observation is missing, as under mi().
	Values    []float64
	Variables []fitcore.Variable
}

// Known returns those of the rows that have their observation.
func (p *Predictions) Known(rows []int) []int {
	return slices.DeleteFunc(rows, func(row int) bool { return math.IsNaN(p.Values[row]) })
}

// Pairs lists the variables that go together by their names, as y does with
// y_rep, y_sim, yrep or y_pred.
func Pairs(ctx context.Context, f *fitcore.Fit) ([]Pair, error) {
	set, err := contents.Of(f).Data(ctx)
	return pairsAmong(contents.Of(f).Bases(), set.Names()), err
}

func pairsAmong(bases, dataNames []string) (pairs []Pair) {
	for _, suffix := range predictiveSuffixes {
		for _, base := range bases {
			if stem, ok := strings.CutSuffix(base, suffix); ok {
				for _, observed := range slices.Compact([]string{stem, strings.ToUpper(stem), strings.ToLower(stem)}) {
					if slices.Contains(dataNames, observed) {
						pairs = append(pairs, Pair{observed, base})
						break
					}
				}
			}
		}
	}
	return pairs
}

// PredictionsOf pairs observations with their predictions. A name left empty is
// chosen from [Pairs].
func PredictionsOf(ctx context.Context, f *fitcore.Fit, pair Pair) (*Predictions, error) {
	if err := contents.Of(f).NeedSpread(); err != nil {
		return nil, err
	}
	set, err := contents.Of(f).Data(ctx)
	if err != nil {
		return nil, err
	}
	if len(set) == 0 && f.Origin != fitcore.FromImport {
		return nil, fmt.Errorf("%w: the model was given no data", ErrNoPredictions)
	}
	if len(set) == 0 {
		return nil, fmt.Errorf("%w: the fit has no data: import its draws again, together with the data (--data)", ErrNoPredictions)
	}
	if pair.Predicted != pair.Observed+"_rep" { // the user may name a response as the formula does
		names, variables := responsesOf(f)
		pair.Observed = translated(pair.Observed, names, variables)
	}
	if pair.Observed == "" || pair.Predicted == "" {
		pairs, err := Pairs(ctx, f)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(pairs, func(p Pair) bool {
			return p == Pair{cmp.Or(pair.Observed, p.Observed), cmp.Or(pair.Predicted, p.Predicted)}
		})
		if i < 0 {
			return nil, fmt.Errorf("%w: simulate y as y_rep in generated quantities, or name both the observed and the predicted variable (--observed, --predicted)", ErrNoPredictions)
		}
		pair = pairs[i]
	}
	observed, ok := set[pair.Observed]
	if !ok {
		return nil, fmt.Errorf("the data have no variable %q, only %s", pair.Observed, table.Quote(set.Names()))
	}
	// Every figure of a page asks, and the list is as large as the table.
	variables, err := contents.Memo(f, "elements "+pair.Predicted, func() ([]fitcore.Variable, error) { return f.Select(pair.Predicted) })
	if err != nil {
		return nil, err
	}
	if len(variables) != len(observed.Reals) {
		return nil, fmt.Errorf("%s has %d values, but %s has %d", pair.Observed, len(observed.Reals), pair.Predicted, len(variables))
	}
	values := observed.Reals
	if f.Formula == nil {
		values, err = valuesFor(variables, observed)
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be paired with %s: %w", pair.Predicted, pair.Observed, err)
	}
	if lists.Count(values, math.IsNaN) == len(values) {
		return nil, fmt.Errorf("%w: no value of %s is known", ErrNoPredictions, pair.Observed)
	}
	return &Predictions{pair, values, variables}, nil
}

// valuesFor returns the observation that goes with each of as many variables: that with
// the same indices or, if a vector's predictions are not numbered, that in the same place.
func valuesFor(variables []fitcore.Variable, observed data.Value) ([]float64, error) {
	n := contents.NumberingOf(variables)
	if n == nil && len(contents.Squeezed(observed.Dims)) <= 1 {
		return observed.Reals, nil
	}
	if n != nil {
		if positions, ok := n.Positions(observed.Dims); ok {
			return table.Pick(observed.Reals, positions), nil
		}
	}
	return nil, fmt.Errorf("that has the sizes %v, but the predictions run from %s to %s", observed.Dims, variables[0].Name, variables[len(variables)-1].Name)
}
