package fitcore

import (
	"context"
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stats/diag"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// Summary is a table with a row for each variable.
type Summary struct {
	Variables []VariableSummary `json:"variables"`
}

// VariableSummary describes the draws of one variable. What is undefined is
// NaN, such as the R-hat of a constant or of approximate draws.
type VariableSummary struct {
	Name     string `json:"name"`
	Mean     Number `json:"mean"`
	SD       Number `json:"sd"`
	Median   Number `json:"median"`
	MAD      Number `json:"mad"` // scaled to estimate the sd of a normal
	Q2_5     Number `json:"q2.5"`
	Q25      Number `json:"q25"`
	Q75      Number `json:"q75"`
	Q97_5    Number `json:"q97.5"`
	Rhat     Number `json:"rhat"`
	ESSBulk  Number `json:"ess_bulk"`
	ESSTail  Number `json:"ess_tail"`
	MCSEMean Number `json:"mcse_mean"`
	MCSESD   Number `json:"mcse_sd"`
}

// NewVariableSummary names the statistics of one variable.
func NewVariableSummary(name string, s diag.Summary) VariableSummary {
	return VariableSummary{
		name, Number(s.Mean), Number(s.SD), Number(s.Median), Number(s.MAD),
		Number(s.Q2_5), Number(s.Q25), Number(s.Q75), Number(s.Q97_5),
		Number(s.Rhat), Number(s.ESSBulk), Number(s.ESSTail), Number(s.MCSEMean), Number(s.MCSESD),
	}
}

// Summary summarises the variables that the patterns select; with no pattern,
// [Fit.Parameters] and lp__.
func (f *Fit) Summary(ctx context.Context, patterns ...string) (*Summary, error) {
	if err := f.NeedDraws(); err != nil {
		return nil, err
	}
	variables, err := f.Select(patterns...)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(patterns, func(p string) bool { return p != "" }) {
		variables = f.withLogDensity(variables)
	}
	return f.SummaryOf(ctx, variables)
}

// SummaryAll is the default summary with group effects and generated quantities.
func (f *Fit) SummaryAll(ctx context.Context) (*Summary, error) {
	return f.SummaryOf(ctx, f.withLogDensity(filter(f.Variables(), func(v Variable) bool { return v.Block != Sampler })))
}

func (f *Fit) withLogDensity(variables []Variable) []Variable {
	if lp, ok := f.Variable(draws.LogDensity); ok && lp.Block == Sampler {
		return append(variables, lp)
	}
	return variables
}

// SummaryOf summarises the given variables.
func (f *Fit) SummaryOf(ctx context.Context, variables []Variable) (*Summary, error) {
	statistics, err := f.Statistics(ctx, variables)
	if err != nil {
		return nil, err
	}
	rows := make([]VariableSummary, len(variables))
	for i, v := range variables {
		rows[i] = NewVariableSummary(v.Name, statistics[i])
	}
	return &Summary{rows}, nil
}

// Statistics is [Fit.SummaryOf] in plain numbers. Each variable's are computed
// when first asked for, and then kept. The caller may change the slice.
func (f *Fit) Statistics(ctx context.Context, variables []Variable) ([]diag.Summary, error) {
	if err := f.NeedDraws(); err != nil {
		return nil, err
	}
	result := make([]diag.Summary, len(variables))
	missing := f.known.find(variables, result)
	if len(missing) >= manyVariables {
		// One large request at a time, so that the second finds the first's
		// results. Small ones do not wait.
		f.known.bulk.Lock()
		defer f.known.bulk.Unlock()
		if !f.known.loaded {
			f.known.decode(f.loadCache(ctx, "summary"))
			f.known.loaded = ctx.Err() == nil
		}
		missing = f.known.find(variables, result)
	}
	wanted := variables
	if len(missing) < len(variables) {
		wanted = table.Pick(variables, missing)
	}
	err := f.scanUncut(ctx, wanted, func(i int, chains [][]float64) error {
		s := f.summarize(chains)
		result[missing[i]] = s
		f.known.add(wanted[i].Column, s)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(missing) >= manyVariables && f.cacheable() {
		f.saveCache(ctx, "summary", f.known.encode(f.ownColumns()))
	}
	return result, nil
}

// summarize leaves out what the fit's kind of draws cannot tell.
func (f *Fit) summarize(chains [][]float64) diag.Summary {
	s, nan := diag.Summarize(chains), math.NaN()
	if f.Settings.Algorithm.Approximate() {
		s.Rhat, s.ESSBulk, s.ESSTail, s.MCSEMean, s.MCSESD = nan, nan, nan, nan, nan
	}
	if !f.HasSpread() {
		s.MAD, s.Q2_5, s.Q25, s.Q75, s.Q97_5 = nan, nan, nan, nan, nan
	}
	return s
}

// manyVariables is where summarising costs more than a visit to the workspace.
const manyVariables = 128

// summaries holds the statistics computed so far, by column.
type summaries struct {
	mu       sync.Mutex
	byColumn map[int]*diag.Summary

	bulk   sync.Mutex
	loaded bool // guarded by bulk
}

// find puts what is known of the variables in result, and returns the positions of the rest.
func (s *summaries) find(variables []Variable, result []diag.Summary) (missing []int) {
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
func (s *summaries) encode(end int) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	content := make([]byte, 0, len(s.byColumn)*binary.Size(storedSummary{}))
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
