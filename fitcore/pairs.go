package fitcore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mixwell/mixwell/internal/draws"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/table"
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

// Predictions holds each observation beside the variable that predicts it.
type Predictions struct {
	Pair
	Values    []float64
	Variables []Variable
}

// Pairs lists the variables that go together by their names, as y does with
// y_rep, y_sim, yrep or y_pred.
func (f *Fit) Pairs(ctx context.Context) ([]Pair, error) {
	set, err := f.Data(ctx)
	return pairsAmong(f.Bases(), set.Names()), err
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

// Predictions pairs observations with their predictions. A name left empty is
// chosen from [Fit.Pairs].
func (f *Fit) Predictions(ctx context.Context, pair Pair) (*Predictions, error) {
	if err := f.NeedDraws(); err != nil {
		return nil, err
	}
	set, err := f.Data(ctx)
	if err != nil {
		return nil, err
	}
	if len(set) == 0 {
		return nil, fmt.Errorf("%w: the fit has no data; an imported one gets them with --data", ErrNoPredictions)
	}
	if pair.Observed == "" || pair.Predicted == "" {
		pairs, err := f.Pairs(ctx)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(pairs, func(p Pair) bool {
			return p == Pair{cmp.Or(pair.Observed, p.Observed), cmp.Or(pair.Predicted, p.Predicted)}
		})
		if i < 0 {
			return nil, fmt.Errorf("%w: simulate y as y_rep in generated quantities, or name both variables (--observed, --predicted)", ErrNoPredictions)
		}
		pair = pairs[i]
	}
	observed, ok := set[pair.Observed]
	if !ok {
		return nil, fmt.Errorf("the data have no variable %q, only %s", pair.Observed, table.Quote(set.Names()))
	}
	variables, err := f.Select(pair.Predicted)
	if err != nil {
		return nil, err
	}
	if len(variables) != len(observed.Reals) {
		return nil, fmt.Errorf("%s has %d values, but %s has %d", pair.Observed, len(observed.Reals), pair.Predicted, len(variables))
	}
	p := &Predictions{pair, make([]float64, len(variables)), variables}
	for i, v := range variables {
		at, ok := position(observed, v.Name, i)
		if !ok {
			return nil, fmt.Errorf("%s has sizes %v, so nothing in it goes with %s", pair.Observed, observed.Dims, v.Name)
		}
		p.Values[i] = observed.Reals[at]
	}
	return p, nil
}

// position returns where in value the element lies that has the indices of name,
// the i-th of as many variables. Data are row-major and draws column-major.
func position(value data.Value, name string, i int) (int, bool) {
	_, indices := draws.Split(name)
	if len(value.Dims) <= 1 && len(indices) <= 1 {
		return i, true
	}
	if len(indices) != len(value.Dims) {
		return 0, false
	}
	at := 0
	for d, text := range indices {
		index, err := strconv.Atoi(text)
		if err != nil || index < 1 || index > value.Dims[d] {
			return 0, false
		}
		at = at*value.Dims[d] + index - 1
	}
	return at, true
}
