package workflow

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/model/regress"
	"github.com/mixwell/mixwell/internal/stats/draws"
	"github.com/mixwell/mixwell/internal/storage/exchange"
)

// RowDraws holds the draws of y_expected, y_rep or log_lik for new rows.
type RowDraws struct {
	Name string
	// Values has each row's draws, chain after chain. A row that lacks a value that they need is all NaN.
	Values [][]float64
	Chains int
	Notes  []string
}

// PredictDraws computes, for new rows, an array that a formula fit has for its own.
// They are the draws that [Predict] summarises.
func PredictDraws(ctx context.Context, f *fitcore.Fit, t *fitcore.Table, name string) (*RowDraws, error) {
	posterior, err := contents.Of(f).Posterior(ctx)
	if err != nil {
		return nil, err
	}
	arrays, read := posterior.Arrays(), posterior.NewRows
	place := slices.IndexFunc(arrays, func(a regress.Array) bool { return a.Name == name })
	if place < 0 {
		return nil, fmt.Errorf("new rows have no %q: choose from %s", name, strings.Join(lists.Map(arrays, func(a regress.Array) string { return a.Name }), ", "))
	}
	fill := arrays[place].Fill
	if name == regress.LogLikName {
		read = posterior.ObservedRows
	}
	if t.Rows*posterior.Size > fitcore.MaxValues/8 {
		return nil, fmt.Errorf("%d rows would have more than %d values, which is the limit: give fewer at a time", t.Rows, fitcore.MaxValues/8)
	}
	rows, err := read(t)
	if err == nil {
		err = posterior.RequireGroups(rows)
	}
	if err != nil {
		return nil, err
	}
	result := &RowDraws{Name: name, Values: make([][]float64, t.Rows), Chains: f.Chains(), Notes: slices.Concat(t.Notes, rows.Notes)}
	for i := range result.Values {
		result.Values[i] = slices.Repeat([]float64{math.NaN()}, posterior.Size)
	}
	predictor := posterior.Predictor(ctx, rows, f.Settings.Seed)
	for _, row := range rows.TimeOrder() {
		if err := fill(predictor, row, result.Values[rows.Source[row]]); err != nil {
			return nil, err
		}
	}
	return result, nil
}

// Export writes the draws as a table, in [fitcore.CSV] or [fitcore.Parquet].
func (d *RowDraws) Export(w io.Writer, format fitcore.ExportFormat) error {
	length := len(d.Values[0]) / d.Chains
	source := exchange.Source{Lengths: slices.Repeat([]int{length}, d.Chains)}
	for i := range d.Values {
		source.Names = append(source.Names, draws.Element(d.Name, i+1))
	}
	source.Rows = func(chain int, visit func([]float64) error) (err error) {
		row := make([]float64, len(d.Values))
		for draw := chain * length; draw < (chain+1)*length && err == nil; draw++ {
			for i, values := range d.Values {
				row[i] = values[draw]
			}
			err = visit(row)
		}
		return err
	}
	switch format {
	case fitcore.CSV:
		return exchange.WriteCSV(w, source)
	case fitcore.Parquet:
		return exchange.WriteParquet(w, source)
	}
	return fmt.Errorf("the draws of new rows are written as csv or parquet, not as %s", format)
}

// Contents is what a fit holds besides its stored draws.
type Contents struct {
	// Computed names the arrays that are computed on demand.
	Computed []string   `json:"computed"`
	Observed []Observed `json:"observed"`
}

// Observed holds the data that a variable predicts, with the last index running fastest.
type Observed struct {
	Pair
	Values []fitcore.Number `json:"values"`
}

// ContentsOf is for programs that take a whole fit to another tool.
func ContentsOf(ctx context.Context, f *fitcore.Fit) (*Contents, error) {
	inside := contents.Of(f)
	set, err := inside.Data(ctx)
	if err != nil {
		return nil, err
	}
	result := &Contents{Computed: []string{}, Observed: []Observed{}}
	for _, base := range inside.Bases() {
		if inside.Computes(base) {
			result.Computed = append(result.Computed, base)
		}
	}
	pairs, err := Pairs(ctx, f)
	for _, pair := range pairs {
		variables, err := f.Select(pair.Predicted)
		if err == nil && len(variables) == len(set[pair.Observed].Reals) {
			result.Observed = append(result.Observed, Observed{pair, draws.Numbers(set[pair.Observed].Reals)})
		}
	}
	return result, err
}
