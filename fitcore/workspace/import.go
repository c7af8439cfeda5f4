package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/fit/target"
	"github.com/mixwell/mixwell/internal/storage/exchange"
)

// ImportFile is a file to import: its Name, and its Content as an *io.SectionReader.
type ImportFile = exchange.File

// Import makes a fit of draws from elsewhere: the CSV files of one CmdStan run,
// the CODA files of a JAGS or BUGS run, tables of draws (CSV or Parquet, as R's
// posterior or ArviZ write them), or one bundle. Files may be gzipped or zipped.
// The request gives the name, and perhaps the program, data and known values.
// Nothing is kept of an import that fails.
func (ws *Workspace) Import(ctx context.Context, r fitcore.Request, files ...ImportFile) (*fitcore.Fit, error) {
	if len(files) == 0 {
		return nil, errors.New("there are no files to import")
	}
	for _, file := range files {
		bundle, err := target.Guard(func() (*exchange.Bundle, error) { return exchange.OpenBundle(file) })
		switch {
		case err != nil:
			return nil, err
		case bundle != nil && (len(files) > 1 || r.Program.Given() || r.Data.Given() || r.Truth.Given()):
			return nil, fmt.Errorf("%s is a bundle, which holds a whole fit: import it alone", file.Name)
		case bundle != nil:
			return ws.importBundle(ctx, r, file.Name, bundle)
		}
	}
	c, err := ws.planImport(ctx, r, files[0].Name)
	if err != nil {
		return nil, err
	}
	if len(files) > 1 {
		c.details.Title += fmt.Sprintf(" and %d more", len(files)-1)
	}
	files, err = exchange.Unzip(files)
	if err != nil {
		return nil, err
	}
	if len(files) == 1 {
		c.work = importWork(r.Settings, func(ctx context.Context, sink *importSink) (*exchange.Report, error) {
			return exchange.ReadPlain(ctx, files[0], sink)
		})
		if fit, err := ws.create(ctx, c); !errors.Is(err, exchange.ErrNotPlain) {
			return fit, err
		}
	}
	c.work = importWork(r.Settings, func(ctx context.Context, sink *importSink) (*exchange.Report, error) {
		return exchange.Read(ctx, files, sink)
	})
	return ws.create(ctx, c)
}

// planImport names an import, and checks the files that come with its draws.
func (ws *Workspace) planImport(ctx context.Context, r fitcore.Request, source string) (c creation, err error) {
	r.Name, err = ws.chooseName(ctx, r, source)
	if err != nil {
		return c, err
	}
	if _, err := target.Guard(func() (any, error) { return sourceOf(r).ReadData() }); err != nil {
		return c, err
	}
	return creation{request: r, details: importDetails(r, filepath.Base(source)), hidden: true}, nil
}

// WatchOptions steer [Workspace.ImportLive].
type WatchOptions struct {
	// Patience is how long the files may stay unchanged before the job counts
	// as dead, or 0 for an hour.
	Patience time.Duration
	// Poll is the time between looks at the files, or 0 for half a second.
	Poll     time.Duration
	Progress func(fitcore.Progress)
}

// ImportLive follows the CSV files that a CmdStan job writes into a folder. The
// fit is listed as running, and grows until every chain has ended. If the job
// dies or ctx ends first, the fit keeps what there is and is marked Unfinished.
func (ws *Workspace) ImportLive(ctx context.Context, r fitcore.Request, folder string, options WatchOptions) (*fitcore.Fit, error) {
	absolute, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	c, err := ws.planImport(ctx, r, absolute)
	if err != nil {
		return nil, err
	}
	stop := ctx.Done()
	c.hidden, c.progress = false, options.Progress
	c.work = importWork(r.Settings, func(ctx context.Context, sink *importSink) (*exchange.Report, error) {
		watch := &exchange.Watch{
			Folder: folder, Stop: stop, Progress: sink.progress,
			Poll: cmp.Or(options.Poll, 500*time.Millisecond), Patience: cmp.Or(options.Patience, time.Hour),
		}
		report, err := watch.Read(ctx, sink)
		return report, cmp.Or(err, ctx.Err())
	})
	return ws.create(context.WithoutCancel(ctx), c)
}

// importWork takes from given the sampler's limits, which a table of draws does not state.
func importWork(given fitcore.Settings, read func(context.Context, *importSink) (*exchange.Report, error)) func(context.Context, *recorder) error {
	return func(ctx context.Context, rec *recorder) error {
		sink := &importSink{rec: rec}
		report, err := read(ctx, sink)
		if err != nil {
			return err
		}
		rec.Update(func(d *fitcore.Details, _ *fitcore.Progress) {
			d.Notes, d.Unfinished = report.Notes, report.Unfinished
			d.Settings = fitcore.Settings{
				Algorithm: fitcore.Algorithm(report.Algorithm), Chains: int(sink.chains.Load()), Warmup: report.Warmup, Draws: report.Draws,
				Thin: report.Thin, Seed: report.Seed, AdaptDelta: cmp.Or(report.AdaptDelta, given.AdaptDelta), MaxDepth: cmp.Or(report.MaxDepth, given.MaxDepth),
			}
		})
		return nil
	}
}

// importSink records imported draws, within the limits of a fit.
type importSink struct {
	rec                  *recorder
	chains, rows, values atomic.Int64
}

func (s *importSink) Declare(ctx context.Context, variables []fitcore.Variable) error {
	if err := target.CheckVariables(variables); err != nil {
		return err
	}
	return contents.Declare(ctx, s.rec, nil, variables)
}

func (s *importSink) Chain(chain int, warmup bool, width int) (exchange.Appender, error) {
	if chain >= fitcore.MaxChains {
		return nil, fmt.Errorf("there are more than %d chains, which is the limit", fitcore.MaxChains)
	}
	if !warmup {
		s.chains.Add(1)
	}
	return limitedAppender{s.rec.Appender(warmup, chain, width), s}, nil
}

func (s *importSink) progress(chain, rows, total int, warmup bool) {
	s.rec.Update(func(_ *fitcore.Details, p *fitcore.Progress) {
		for len(p.Chains) <= chain {
			p.Chains = append(p.Chains, fitcore.ChainProgress{})
		}
		p.Chains[chain] = fitcore.ChainProgress{Iteration: rows, Total: max(total, rows), Warmup: warmup}
	})
}

type limitedAppender struct {
	fitcore.Appender
	sink *importSink
}

func (a limitedAppender) Append(ctx context.Context, row []float64) error {
	// Warm-up counts too, and may be as long as sampling.
	if a.sink.rows.Add(1) > 2*fitcore.MaxDraws || a.sink.values.Add(int64(len(row))) > 2*fitcore.MaxValues {
		return fmt.Errorf("there are more than %d draws or %d values, which is the limit: thin them", fitcore.MaxDraws, fitcore.MaxValues)
	}
	return a.Appender.Append(ctx, row)
}

func importDetails(r fitcore.Request, title string) fitcore.Details {
	d := r.Details()
	d.Origin, d.Title = fitcore.FromImport, title
	return d
}
