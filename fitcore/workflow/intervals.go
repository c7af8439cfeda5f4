package workflow

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stats/checks"
	"github.com/mixwell/mixwell/internal/stats/diag"
	"github.com/mixwell/mixwell/internal/stats/loo"
)

// A formula fit draws its predictions afresh whenever they are read, which takes
// most of a second for 20,000 rows. So what a pass over them finds is kept, and
// it also finds what is likely to be asked for next.

// intervals holds each observation's predictive interval.
type intervals struct {
	rows       []Interval
	unreliable int
}

// keptIntervals returns the intervals that are known already, or else those of find.
// The workspace keeps them in binary, since JSON takes five times the memory on the way.
func keptIntervals(ctx context.Context, f *fitcore.Fit, scope Scope, p *Predictions, level float64, find func() (*intervals, error)) (*intervals, error) {
	key := fmt.Sprintf("intervals %s %q %g", scope, p.Pair, level)
	if level != UsualLevel || !contents.Of(f).Computes(p.Predicted) {
		return contents.Memo(f, key, find)
	}
	return contents.Memo(f, key, func() (*intervals, error) {
		content := contents.Of(f).LoadCache(ctx, key)
		if unreliable, size := binary.Uvarint(content); size > 0 {
			stored := &intervals{make([]Interval, len(p.Values)), int(unreliable)}
			if _, err := binary.Decode(content[size:], binary.LittleEndian, stored.rows); err == nil {
				return stored, nil
			}
		}
		found, err := find()
		if err == nil {
			contents.Of(f).SaveCache(ctx, key, func(content []byte) ([]byte, error) {
				return binary.Append(binary.AppendUvarint(content, uint64(found.unreliable)), binary.LittleEndian, found.rows)
			})
		}
		return found, err
	})
}

// predictive is the scratch memory of one observation's interval.
type predictive struct {
	work       diag.Workspace
	smoother   loo.Smoother
	cumulative []float64
}

func findIntervals(ctx context.Context, f *fitcore.Fit, scope Scope, p *Predictions, level float64) (*intervals, error) {
	inSample, leftOut := &intervals{rows: make([]Interval, len(p.Values))}, new(intervals)
	var logLik []fitcore.Variable
	var unreliable atomic.Int64
	if scope == LeftOut {
		var err error
		logLik, err = logLikOf(f, p)
		if err != nil {
			return nil, err
		}
		leftOut.rows = slices.Clone(inSample.rows)
	}
	scratch := sync.Pool{New: func() any { return new(predictive) }}
	err := scanPredictions(ctx, f, p, logLik, func(i int, chains, logLik [][]float64) error {
		s := scratch.Get().(*predictive)
		defer scratch.Put(s)
		sample, ok := checks.NewSample(&s.work, chains...)
		if !ok {
			return fmt.Errorf("%s is NaN, so it has no interval", p.Variables[i].Name)
		}
		inSample.rows[i] = sample.Predict(p.Values[i], level, i)
		if scope == InSample {
			return nil
		}
		if err := loo.CheckFinite(i, logLik); err != nil {
			return err
		}
		weights, k := s.smoother.LeaveOut(logLik)
		if k > loo.KThreshold(len(weights)) {
			unreliable.Add(1)
		}
		s.cumulative = slices.Grow(s.cumulative[:0], len(weights))
		leftOut.rows[i] = sample.Weighted(weights, s.cumulative).Predict(p.Values[i], level, i)
		return nil
	})
	if err != nil || scope == InSample {
		return inSample, err
	}
	leftOut.unreliable = int(unreliable.Load())
	_, err = keptIntervals(ctx, f, InSample, p, level, func() (*intervals, error) { return inSample, nil })
	return leftOut, err
}

// logLikOf returns the log likelihood of each of the predicted observations.
func logLikOf(f *fitcore.Fit, p *Predictions) ([]fitcore.Variable, error) {
	logLik, err := LogLikelihood(f)
	if err != nil {
		return nil, err
	}
	if len(logLik) != len(p.Values) {
		return nil, fmt.Errorf("%s has %d values and %s has %d, so they are not of the same observations", LogLik, len(logLik), p.Predicted, len(p.Values))
	}
	if f.Formula == nil {
		if err := contents.CheckSameElements(p.Variables, logLik); err != nil {
			return nil, fmt.Errorf("%s and %s are not of the same observations: %w", LogLik, p.Predicted, err)
		}
	}
	return logLik, nil
}

// FewReplicates is the number of simulated data sets that [Replicates] keeps
// in memory, unless they are very large.
const FewReplicates = 50

// These many simulated values are held during a pass, and kept after it.
const mostReplicated, mostKept = 1 << 21, 1 << 20

// replicates are simulated data sets, taken evenly from the draws.
type replicates [][]float64

func newReplicates(count, observations int) replicates {
	return slices.Collect(slices.Chunk(make([]float64, count*observations), max(observations, 1)))
}

// take fills in one observation. The sets are those from first on, of count in all.
func (r replicates) take(observation int, chains [][]float64, first, count int) {
	length := len(chains[0])
	for i, set := range r {
		draw := (first + i) * length * len(chains) / count
		set[observation] = chains[draw/length][draw%length]
	}
}

func fewReplicates(f *fitcore.Fit, p *Predictions) *atomic.Pointer[replicates] {
	few, _ := contents.Memo(f, fmt.Sprintf("replicates %q", p.Pair), func() (*atomic.Pointer[replicates], error) { return new(atomic.Pointer[replicates]), nil })
	return few
}

// scanPredictions is [contents.Fit.ScanBeside] of the predictions, and keeps a few replicates on the way.
func scanPredictions(ctx context.Context, f *fitcore.Fit, p *Predictions, others []fitcore.Variable, visit func(i int, chains, other [][]float64) error) error {
	var few replicates
	if FewReplicates*len(p.Values) <= mostKept && fewReplicates(f, p).Load() == nil {
		few = newReplicates(FewReplicates, len(p.Values))
	}
	err := contents.Of(f).ScanBeside(ctx, p.Variables, others, func(i int, chains, other [][]float64) error {
		few.take(i, chains, 0, FewReplicates)
		return visit(i, chains, other)
	})
	if err == nil && few != nil {
		fewReplicates(f, p).Store(&few)
	}
	return err
}

func (p *Predictions) hasOnly(rows []int) bool {
	return slices.Equal(rows, lists.Indices(len(p.Variables)))
}

// Replicates returns count simulated data sets, taken evenly from the draws, as
// values[set][i] for the observations that rows lists. The caller may change them.
func Replicates(ctx context.Context, f *fitcore.Fit, p *Predictions, rows []int, count int) ([][]float64, error) {
	sets := newReplicates(count, len(rows))
	if few := fewReplicates(f, p).Load(); few != nil && count == FewReplicates {
		for i, set := range *few {
			sets[i] = table.Pick(set, rows)
		}
		return sets, nil
	}
	take := func(i int, chains, _ [][]float64) error {
		sets.take(i, chains, 0, count)
		return nil
	}
	if p.hasOnly(rows) {
		return sets, scanPredictions(ctx, f, p, nil, take)
	}
	return sets, contents.Of(f).ScanBeside(ctx, table.Pick(p.Variables, rows), nil, take)
}

// EachReplicate passes the data sets of [Replicates] to visit, which must not keep them.
// Its memory does not grow with their number: many are made in several passes over the draws.
func EachReplicate(ctx context.Context, f *fitcore.Fit, p *Predictions, rows []int, count int, visit func(set []float64)) error {
	variables, room := p.Variables, newReplicates(min(count, max(mostReplicated/len(rows), 1)), len(rows))
	if !p.hasOnly(rows) {
		variables = table.Pick(variables, rows)
	}
	for first := 0; first < count; first += len(room) {
		sets := room[:min(len(room), count-first)]
		err := contents.Of(f).Scan(ctx, variables, func(i int, chains [][]float64) error {
			sets.take(i, chains, first, count)
			return nil
		})
		if err != nil {
			return err
		}
		for _, set := range sets {
			visit(set)
		}
	}
	return nil
}
