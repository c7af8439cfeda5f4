package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/fit/target"
)

// Column is the draws of one variable, a slice per chain.
type Column struct {
	Name   string
	Chains [][]float64
	// Warmup is optional, but all columns must have it or none.
	Warmup [][]float64
}

// AddDraws makes a fit of draws that are already in memory. Names that end in
// __ are the sampler's, and all others count as parameters. The request gives
// the name, and perhaps a program, data, known values and settings to keep.
func (ws *Workspace) AddDraws(ctx context.Context, r fitcore.Request, columns ...Column) (*fitcore.Fit, error) {
	if len(columns) == 0 {
		return nil, errors.New("there are no variables to add")
	}
	names := make([]string, len(columns))
	sameLength := func(a, b []float64) bool { return len(a) == len(b) }
	for i, c := range columns {
		if !slices.EqualFunc(c.Chains, columns[0].Chains, sameLength) || !slices.EqualFunc(c.Warmup, columns[0].Warmup, sameLength) {
			return nil, fmt.Errorf("%s and %s differ in their numbers of chains or draws", columns[0].Name, c.Name)
		}
		names[i] = c.Name
	}
	var err error
	r.Name, err = ws.chooseName(ctx, r, "draws")
	if err != nil {
		return nil, err
	}
	return ws.create(ctx, creation{request: r, details: importDetails(r, "draws"), hidden: true, work: func(ctx context.Context, rec *recorder) error {
		variables, err := target.NamedVariables(names)
		if err == nil {
			err = contents.Declare(ctx, rec, nil, variables)
		}
		if err == nil {
			err = appendColumns(ctx, rec, true, columns, func(c *Column) [][]float64 { return c.Warmup })
		}
		if err == nil {
			err = appendColumns(ctx, rec, false, columns, func(c *Column) [][]float64 { return c.Chains })
		}
		return err
	}})
}

func appendColumns(ctx context.Context, rec *recorder, warmup bool, columns []Column, chainsOf func(*Column) [][]float64) error {
	row := make([]float64, len(columns))
	for chain, first := range chainsOf(&columns[0]) {
		out := rec.Appender(warmup, chain, len(row))
		for draw := range first {
			for i := range columns {
				row[i] = chainsOf(&columns[i])[chain][draw]
			}
			if err := out.Append(ctx, row); err != nil {
				return err
			}
		}
		if err := out.Flush(ctx); err != nil {
			return err
		}
	}
	return nil
}
