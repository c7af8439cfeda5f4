package contents

import (
	"context"
	"encoding/binary"
	"iter"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stats/diag"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// WithLogDensity appends lp__, if the fit has it.
func (f *Fit) WithLogDensity(variables []draws.Variable) []draws.Variable {
	if lp, ok := f.Variable(draws.LogDensity); ok && lp.Block == draws.Sampler {
		return append(variables, lp)
	}
	return variables
}

// Statistics is [fitcore.Fit.SummaryOf] in plain numbers. Each variable's are computed
// when first asked for, and then kept. The caller may change the slice.
func (f *Fit) Statistics(ctx context.Context, variables []draws.Variable) ([]diag.Summary, error) {
	if err := f.NeedDraws(); err != nil {
		return nil, err
	}
	result := make([]diag.Summary, len(variables))
	missing := f.known.find(variables, result)
	if len(missing) >= ManyVariables {
		// One large request at a time, so that the second finds the first's
		// results. Small ones do not wait.
		f.known.bulk.Lock()
		defer f.known.bulk.Unlock()
		if !f.known.loaded {
			f.known.decode(f.LoadCache(ctx, "summary"))
			f.known.loaded = ctx.Err() == nil
		}
		missing = f.known.find(variables, result)
	}
	wanted := variables
	if len(missing) < len(variables) {
		wanted = table.Pick(variables, missing)
	}
	err := f.ScanUncut(ctx, wanted, func(i int, chains [][]float64) error {
		s := f.Summarize(chains)
		result[missing[i]] = s
		f.known.add(wanted[i].Column, s)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(missing) >= ManyVariables {
		f.SaveCache(ctx, "summary", func(content []byte) ([]byte, error) { return f.known.encode(content, f.ownColumns()), nil })
	}
	return result, nil
}

// Summarize leaves out what the fit's kind of draws cannot tell.
func (f *Fit) Summarize(chains [][]float64) diag.Summary {
	s, nan := diag.Summarize(chains), math.NaN()
	if f.Approximate {
		s.Rhat, s.ESSBulk, s.ESSTail, s.MCSEMean, s.MCSESD = nan, nan, nan, nan, nan
	}
	if !f.HasSpread() {
		s.MAD, s.Q2_5, s.Q25, s.Q75, s.Q97_5 = nan, nan, nan, nan, nan
	}
	return s
}

// ManyVariables is where summarising costs more than a visit to the workspace.
const ManyVariables = 128

// summaries holds the statistics computed so far, by column.
type summaries struct {
	mu       sync.Mutex
	byColumn map[int]*diag.Summary

	bulk   sync.Mutex
	loaded bool // guarded by bulk
}

// find puts what is known of the variables in result, and returns the positions of the rest.
func (s *summaries) find(variables []draws.Variable, result []diag.Summary) (missing []int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, v := range variables {
		if known := s.byColumn[v.Column]; known != nil {
			result[i] = *known
		} else {
			missing = append(missing, i)
		}
	}
	return missing
}

func (s *summaries) add(column int, summary diag.Summary) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byColumn == nil {
		s.byColumn = map[int]*diag.Summary{}
	}
	s.byColumn[column] = &summary
}

type storedSummary struct {
	Column  int64
	Summary diag.Summary
}

// encode leaves out the columns from end on: those of questions, which can be redefined.
func (s *summaries) encode(content []byte, end int) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	content = slices.Grow(content, len(s.byColumn)*binary.Size(storedSummary{}))
	for _, column := range slices.Sorted(maps.Keys(s.byColumn)) {
		if column < end {
			// This fails only for types of no fixed size.
			content, _ = binary.Append(content, binary.LittleEndian, &storedSummary{int64(column), *s.byColumn[column]})
		}
	}
	return content
}

func (s *summaries) decode(content []byte) {
	rows := make([]storedSummary, len(content)/binary.Size(storedSummary{}))
	if n, err := binary.Decode(content, binary.LittleEndian, rows); err != nil || n != len(content) {
		return
	}
	for _, row := range rows {
		s.add(int(row.Column), row.Summary)
	}
}

// Computed counts the elements of the arrays that are computed on demand.
func (f *Fit) Computed() int { return f.ownColumns() - len(f.Stored()) }

// ComputedBatches yields those elements in order, a few thousand at a time.
func (f *Fit) ComputedBatches() iter.Seq[[]draws.Variable] {
	const size = 4096
	return func(yield func([]draws.Variable) bool) {
		column := len(f.Stored())
		for _, a := range f.OnDemand {
			for first := 0; first < a.Length; first += size {
				if !yield(a.AppendElements(nil, column, first, min(first+size, a.Length))) {
					return
				}
			}
			column += a.Length
		}
	}
}
