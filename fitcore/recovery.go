package fitcore

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/mixwell/mixwell/internal/diag"
	"github.com/mixwell/mixwell/internal/draws"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/store"
	"github.com/mixwell/mixwell/internal/table"
)

// ErrNoTruth is matched by the error of a recovery check without known values.
var ErrNoTruth = errors.New("the fit has no known values")

// Truth holds known values by the whole name of their variable, such as beta[3].
type Truth map[string]float64

// ReadTruth reads known values from Stan JSON or an R dump.
func ReadTruth(file File) (Truth, error) {
	set, err := readValues(file)
	truth := Truth{}
	for name, value := range set {
		maps.Insert(truth, Elements(name, value))
	}
	return truth, err
}

// Elements yields each number of a value under its whole name, such as beta[3].
func Elements(name string, value data.Value) iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) { yieldElements(name, value, 0, 0, yield) }
}

// yieldElements visits the part of value at a flat position in its first dimensions.
func yieldElements(name string, value data.Value, fixed, position int, yield func(string, float64) bool) bool {
	dims, size := value.Dims[fixed:], 1
	for _, n := range dims {
		size *= n
	}
	indices := make([]int, len(dims))
	for flat := range size {
		for d, rest := len(dims)-1, flat; d >= 0; d-- {
			indices[d], rest = rest%dims[d]+1, rest/dims[d]
		}
		element, at := draws.Element(name, indices...), position*size+flat
		if at < len(value.Reals) && !yield(element, value.Reals[at]) {
			return false
		}
		for slot, item := range value.Items {
			if !yieldElements(fmt.Sprintf("%s.%d", element, slot+1), item, len(value.Dims), at, yield) {
				return false
			}
		}
	}
	return true
}

// Truth returns the known values that are kept with the fit, or with another fit
// to the same data file, if any.
func (f *Fit) Truth(ctx context.Context) (Truth, error) {
	if f.ws == nil {
		r, err := f.request(ctx)
		if err != nil {
			return nil, err
		}
		return ReadTruth(r.Truth)
	}
	content, err := f.ws.optional(ctx, f.ID, store.Input, truthEntry)
	if content == nil && err == nil && f.DataHash != "" {
		content, err = f.truthOfData(ctx)
	}
	if content == nil {
		return nil, err
	}
	return ReadTruth(File{"the known values", content})
}

// truthOfData returns the known values of another fit to the very same data.
func (f *Fit) truthOfData(ctx context.Context) (content []byte, err error) {
	others, err := f.ws.List(ctx)
	for i := 0; i < len(others) && content == nil && err == nil; i++ {
		if others[i].DataHash == f.DataHash {
			content, err = f.ws.optional(ctx, others[i].ID, store.Input, truthEntry)
		}
	}
	return content, err
}

// SetTruth keeps known values with the fit, in place of any that it had.
func (f *Fit) SetTruth(ctx context.Context, file File) error {
	if f.ws == nil {
		return errors.New("a fit that is not in a workspace has the known values of its request")
	}
	truth, err := ReadTruth(file)
	if err != nil {
		return err
	}
	if _, _, err := f.matchTruth(truth); err != nil {
		return err
	}
	return f.ws.store.Put(ctx, f.ID, store.Entry{Kind: store.Input, Name: truthEntry, Value: file.Content})
}

// Recovery sets the posterior against known values.
type Recovery struct {
	Variables []Recovered `json:"variables"`
	// Unmatched names the known values for which the fit has no variable.
	Unmatched []string `json:"unmatched,omitempty"`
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
	// Contraction is 1 less the posterior variance over the prior's: near 1 where
	// the data have decided. It is set by [Fit.RecoveryFromPrior].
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
	variables, unmatched, err := f.matchTruth(truth)
	if err != nil {
		return nil, err
	}
	statistics, err := f.Statistics(ctx, variables)
	if err != nil {
		return nil, err
	}
	result := &Recovery{Unmatched: unmatched}
	for i, v := range variables {
		s, known := statistics[i], truth[v.Name]
		result.Variables = append(result.Variables, Recovered{
			Name: v.Name, Truth: Number(known), Mean: Number(s.Mean), SD: Number(s.SD), Q2_5: Number(s.Q2_5), Q97_5: Number(s.Q97_5),
			Z: Number((s.Mean - known) / s.SD), Inside95: s.Q2_5 <= known && known <= s.Q97_5, Contraction: Number(math.NaN()),
		})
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
	for i, v := range result.Variables {
		if chains, err := prior.Draws(ctx, v.Name); err == nil {
			result.Variables[i].Contraction = contraction(Number(diag.Summarize(chains).SD), v.SD)
		}
	}
	return result, ctx.Err()
}

// matchTruth returns the variables that have a known value, in the fit's order.
func (f *Fit) matchTruth(truth Truth) (variables []Variable, unmatched []string, err error) {
	if len(truth) == 0 {
		return nil, nil, fmt.Errorf(`%w: give them (--truth) in a file such as {"beta": [1, 2], "sigma": 5}`, ErrNoTruth)
	}
	for _, name := range slices.Sorted(maps.Keys(truth)) {
		if v, ok := f.Variable(name); ok {
			variables = append(variables, v)
		} else {
			unmatched = append(unmatched, name)
		}
	}
	if len(variables) == 0 {
		return nil, nil, fmt.Errorf("%w for its variables: the values are for %s, but the fit has %s",
			ErrNoTruth, table.Quote(unmatched), table.Quote(draws.Names(f.Parameters())))
	}
	slices.SortFunc(variables, func(a, b Variable) int { return a.Column - b.Column })
	return variables, unmatched, nil
}
