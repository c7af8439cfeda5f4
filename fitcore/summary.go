package fitcore

import (
	"context"
	"slices"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/stats/diag"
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
	// Interval is set when one of another level than 0.95 was asked for.
	Interval *Interval `json:"interval,omitempty"`
}

// Summarize describes a quantity that was computed from the fit's draws, a slice per chain.
func (f *Fit) Summarize(name string, chains [][]float64) VariableSummary {
	return named(name, contents.Of(f).Summarize(chains))
}

func named(name string, s diag.Summary) VariableSummary {
	return VariableSummary{
		name, Number(s.Mean), Number(s.SD), Number(s.Median), Number(s.MAD),
		Number(s.Q2_5), Number(s.Q25), Number(s.Q75), Number(s.Q97_5),
		Number(s.Rhat), Number(s.ESSBulk), Number(s.ESSTail), Number(s.MCSEMean), Number(s.MCSESD), nil,
	}
}

// Summary summarises the variables that the patterns select; with no pattern,
// [Fit.Parameters] and lp__.
func (f *Fit) Summary(ctx context.Context, patterns ...string) (*Summary, error) {
	if err := contents.Of(f).NeedDraws(); err != nil {
		return nil, err
	}
	variables, err := f.Select(patterns...)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(patterns, func(p string) bool { return p != "" }) {
		variables = contents.Of(f).WithLogDensity(variables)
	}
	return f.SummaryOf(ctx, variables)
}

// SummaryAll is the default summary with group effects and generated quantities.
func (f *Fit) SummaryAll(ctx context.Context) (*Summary, error) {
	c := contents.Of(f)
	summary, err := f.SummaryOf(ctx, lists.Filter(c.Stored(), func(v Variable) bool { return v.Block != Sampler }))
	if err != nil {
		return nil, err
	}
	last, err := f.SummaryOf(ctx, c.WithLogDensity(slices.Clip(c.Asked())))
	if err != nil {
		return nil, err
	}
	// Arrays with an element for each row may dwarf the fit, so they are neither listed whole nor kept.
	rows := slices.Grow(summary.Variables, c.Computed()+len(last.Variables))
	for batch := range c.ComputedBatches() {
		room := rows[len(rows):][:len(batch)]
		err := c.ScanUncut(ctx, batch, func(i int, chains [][]float64) error {
			room[i] = f.Summarize(batch[i].Name, chains)
			return nil
		})
		if err != nil {
			return nil, err
		}
		rows = rows[:len(rows)+len(batch)]
	}
	return &Summary{append(rows, last.Variables...)}, nil
}

// SummaryOf summarises the given variables.
func (f *Fit) SummaryOf(ctx context.Context, variables []Variable) (*Summary, error) {
	statistics, err := contents.Of(f).Statistics(ctx, variables)
	if err != nil {
		return nil, err
	}
	rows := make([]VariableSummary, len(variables))
	for i, v := range variables {
		rows[i] = named(v.Name, statistics[i])
	}
	return &Summary{rows}, nil
}

// Interval is a central posterior interval.
type Interval struct {
	Level Number `json:"level"`
	Lower Number `json:"lower"`
	Upper Number `json:"upper"`
}
