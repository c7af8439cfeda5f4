package fitcore

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/stats/draws"
	"github.com/mixwell/mixwell/internal/storage/exchange"
)

// ExportFormat is a way to write a fit's draws. Each keeps every digit.
type ExportFormat string

// The formats of [Fit.Export].
const (
	StanCSV ExportFormat = "stan-csv" // CmdStan's, a file for each chain
	CSV     ExportFormat = "csv"      // one table, as R's posterior has it
	Parquet ExportFormat = "parquet"  // the same table
	// Bundle is the whole fit, with its inputs, warm-up, notes and pins. Package workspace writes it.
	Bundle ExportFormat = "bundle"
)

// Extension returns the usual ending of a file that [Fit.Export] writes.
func (e ExportFormat) Extension() string {
	return map[ExportFormat]string{StanCSV: ".zip", CSV: ".csv", Parquet: ".parquet", Bundle: ".mixwell"}[e]
}

// Export writes the draws after warm-up of the variables that the patterns
// select; with no pattern, of [contents.Fit.Stored]. [StanCSV] gives a zip archive of
// the files of [Fit.ExportChain].
func (f *Fit) Export(ctx context.Context, w io.Writer, format ExportFormat, patterns ...string) error {
	source, err := f.exportSource(ctx, patterns)
	if err != nil {
		return err
	}
	switch format {
	case CSV:
		return exchange.WriteCSV(w, source)
	case Parquet:
		return exchange.WriteParquet(w, source)
	case Bundle:
		return errors.New("a bundle is of a fit in a workspace: write it with workspace.Export")
	case StanCSV:
		archive := zip.NewWriter(w)
		for chain := range f.Chains() {
			file, err := archive.CreateHeader(&zip.FileHeader{Name: f.ChainFileName(chain), Modified: f.Created})
			if err == nil {
				err = exchange.WriteStanCSV(file, source, chain)
			}
			if err != nil {
				return err
			}
		}
		return archive.Close()
	}
	return fmt.Errorf("there is no format %q: choose stan-csv, csv, parquet or bundle", format)
}

// ExportChain writes one chain, counted from 0, as a CSV file of CmdStan's.
func (f *Fit) ExportChain(ctx context.Context, w io.Writer, chain int, patterns ...string) error {
	source, err := f.exportSource(ctx, patterns)
	if err != nil {
		return err
	}
	if chain < 0 || chain >= f.Chains() {
		return fmt.Errorf("there is no chain %d, only %d", chain+1, f.Chains())
	}
	return exchange.WriteStanCSV(w, source, chain)
}

// ChainFileName returns a name for the file of [Fit.ExportChain]. Those of one
// fit sort in the order of their chains.
func (f *Fit) ChainFileName(chain int) string {
	return fmt.Sprintf("%s_%0*d.csv", f.Name, len(fmt.Sprint(f.Chains())), chain+1)
}

func (f *Fit) exportSource(ctx context.Context, patterns []string) (source exchange.Source, err error) {
	if err := contents.Of(f).NeedDraws(); err != nil {
		return source, err
	}
	s := f.Settings
	source = exchange.Source{Names: draws.Names(contents.Of(f).Stored()), Lengths: contents.Of(f).Lengths(), Run: exchange.Run{
		Model: f.Name, Algorithm: string(s.Algorithm), Warmup: s.Warmup, Draws: s.Draws, Thin: s.Thin,
		MaxDepth: s.MaxDepth, Seed: s.Seed, AdaptDelta: s.AdaptDelta,
	}}
	source.Rows = func(chain int, visit func([]float64) error) error {
		return contents.Of(f).Phase(false).Rows(ctx, chain, visit)
	}
	if !slices.ContainsFunc(patterns, func(p string) bool { return p != "" }) {
		return source, nil
	}
	variables, err := f.Select(patterns...)
	if err != nil {
		return source, err
	}
	values := len(variables) * slices.Max(source.Lengths)
	if values > MaxValues/8 {
		return source, fmt.Errorf("the selection has %d values in a chain, and the limit is %d: select fewer variables", values, MaxValues/8)
	}
	source.Names = draws.Names(variables)
	source.Rows = func(chain int, visit func([]float64) error) error {
		return contents.Of(f).RowsOf(ctx, variables, chain, visit)
	}
	return source, nil
}
