package exchange

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/mixwell/mixwell/internal/stats/draws"
)

// Sink takes the draws that are read.
type Sink interface {
	// Declare comes once, before any draws.
	Declare(ctx context.Context, variables []draws.Variable) error
	// Chain returns the appender for one phase of a chain, counted from 0.
	// Chains may be written from different goroutines.
	Chain(chain int, warmup bool, width int) (Appender, error)
}

// Appender takes the draws of one phase of one chain.
type Appender interface {
	Append(ctx context.Context, row []float64) error
	Flush(ctx context.Context) error
}

// Run is what files say about how their draws were made. What they do not say is zero.
type Run struct {
	Model string
	// Algorithm is nuts, hmc, fixed_param, optimize, laplace, pathfinder or advi.
	Algorithm                     string
	Warmup, Draws, Thin, MaxDepth int
	Seed                          uint64
	AdaptDelta                    float64
}

func (r Run) approximate() bool {
	return slices.Contains([]string{"optimize", "laplace", "pathfinder", "advi"}, r.Algorithm)
}

// Report is what reading found besides the draws.
type Report struct {
	Run
	Notes []string
	// Unfinished is set if a file ends before its run would have.
	Unfinished bool
}

func (r *Report) notef(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

func inFile(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", name, err)
}

// Read passes the draws of CmdStan files, CODA files or tables to the sink. Each
// CmdStan file is a chain; a table may hold several.
func Read(ctx context.Context, files []File, sink Sink) (*Report, error) {
	if len(files) == 0 {
		return nil, errors.New("there are no files to import")
	}
	indexes, chains := codaFiles(files)
	if indexes != nil || chains != nil {
		return readCODA(ctx, files, indexes, chains, sink)
	}
	var stan []*stanFile
	for i, file := range files {
		f, err := openStanFile(file)
		if err != nil && !errors.Is(err, errNotStan) {
			return nil, inFile(file.Name, err)
		}
		if i > 0 && (f != nil) != (stan != nil) {
			if err := errors.Join(files[0].foreign(), file.foreign()); err != nil {
				return nil, err
			}
			return nil, fmt.Errorf("%s and %s are of different kinds: one is CmdStan's and the other a table", files[0].Name, file.Name)
		}
		if f != nil {
			stan = append(stan, f)
		}
	}
	if stan == nil {
		return readTables(ctx, files, sink)
	}
	return readStanFiles(ctx, stan, sink)
}

func readStanFiles(ctx context.Context, files []*stanFile, sink Sink) (*Report, error) {
	first := files[0]
	for _, f := range files[1:] {
		if err := f.agrees(first); err != nil {
			return nil, err
		}
	}
	if err := sink.Declare(ctx, first.variables); err != nil {
		return nil, inFile(first.name, err)
	}
	var err error
	if first.run.approximate() {
		err = readPooled(ctx, files, sink)
	} else {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(runtime.GOMAXPROCS(0))
		for chain, f := range files {
			group.Go(func() error { return f.readChain(ctx, sink, chain) })
		}
		err = group.Wait()
	}
	if err != nil {
		return nil, err
	}
	return stanReport(files)
}

// readPooled puts approximate draws in one series, since they are not chains.
func readPooled(ctx context.Context, files []*stanFile, sink Sink) error {
	out, err := sink.Chain(0, false, len(files[0].variables))
	for i := 0; i < len(files) && err == nil; i++ {
		err = inFile(files[i].name, files[i].readRows(ctx, nil, out))
	}
	if err != nil {
		return err
	}
	return out.Flush(ctx)
}

func stanReport(files []*stanFile) (*Report, error) {
	first := files[0]
	report := &Report{Run: first.run}
	if !slices.ContainsFunc(files, func(f *stanFile) bool { return f.draws+f.warmupDraws > 0 }) {
		return nil, fmt.Errorf("%s has no draws: its run has only just begun, or is still in a warm-up that it does not save", first.name)
	}
	for i, f := range files {
		differences := f.config.differences(first.config)
		if differences != "" {
			report.notef("The settings of %s differ from those of %s: %s.", f.name, first.name, differences)
		}
		twin := slices.IndexFunc(files[:i], f.repeats)
		if twin >= 0 {
			report.notef("%s has the same draws as %s, which makes R-hat and ESS look better than they are.", f.name, files[twin].name)
		}
		if f.unfinished() {
			report.Unfinished = true
			report.notef("The run that wrote %s is unfinished: %s", f.name, f.shortfall())
		}
	}
	return report, nil
}

// sameColumns refuses a file whose columns differ from the first file's.
func sameColumns(name string, columns []string, firstName string, first []string) error {
	if slices.Equal(columns, first) {
		return nil
	}
	i := 0
	for i < min(len(columns), len(first)) && columns[i] == first[i] {
		i++
	}
	column := func(names []string) string {
		if i == len(names) {
			return "missing"
		}
		return fmt.Sprintf("%q", names[i])
	}
	return fmt.Errorf("the columns of %s differ from those of %s: number %d is %s in one and %s in the other; import them separately",
		name, firstName, i+1, column(columns), column(first))
}
