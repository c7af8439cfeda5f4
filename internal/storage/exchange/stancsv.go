package exchange

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc64"
	"io"
	"net/url"
	"strings"

	"github.com/mixwell/mixwell/internal/stats/draws"
)

// Settings in which an exported file has what CmdStan's cannot hold.
const (
	namesKey     = "mixwell_names"     // the exact names
	algorithmKey = "mixwell_algorithm" // where other readers need another method
	plannedKey   = "mixwell_planned"   // the num_samples of a run that did not finish
	warmupKey    = "mixwell_warmup"    // 0, where other readers need some
)

var (
	errNotStan    = errors.New("not a CmdStan file")
	errResaved    = errors.New("another program has changed its separators or line ends: import the file as CmdStan wrote it")
	warmupComment = []byte("Adaptation terminated")
	footerComment = []byte("Elapsed Time")
)

// digestedDraws is how many of a file's first draws tell it from a copy of another.
const digestedDraws = 8

// stanFile is one CSV file of CmdStan's or RStan's.
type stanFile struct {
	name      string
	lines     *lines
	config    config
	run       Run
	columns   []string
	variables []draws.Variable
	// padding is how many leading columns an export added to please other readers.
	padding int
	// warmupRows is how many of the rows are warm-up, and wanted how many follow.
	warmupRows, wanted int
	// following is set for a file that is read while it grows.
	following bool

	warmupDraws, draws int
	cutOff, footer     bool
	digest             uint64
}

// openStanFile reads up to the first row. It returns errNotStan for a table.
func openStanFile(file File) (*stanFile, error) {
	lines, err := file.lines()
	if err != nil {
		return nil, err
	}
	f, err := readStanHeader(file.Name, lines)
	if err != nil || f.run.approximate() || f.run.Algorithm == "fixed_param" {
		return f, err
	}
	// Where warm-up really ends outranks what the settings say. Counting lines
	// up to there costs little next to parsing them.
	rows := 0
	for line := lines.next(); line != nil; line = lines.next() {
		if line[0] != '#' {
			rows++
		} else if bytes.Contains(line, warmupComment) {
			f.warmupRows = rows
			break
		}
	}
	f.lines, err = file.lines()
	if err != nil {
		return nil, err
	}
	for line := f.lines.next(); line != nil && line[0] == '#'; {
		line = f.lines.next()
	}
	return f, nil
}

func readStanHeader(name string, lines *lines) (*stanFile, error) {
	f := &stanFile{name: name, lines: lines, config: config{}}
	line := lines.next()
	for ; line != nil && line[0] == '#'; line = lines.next() {
		if bytes.Contains(line, []byte("\r#")) {
			return nil, errResaved
		}
		f.config.add(string(line))
	}
	if !f.config.isStan() && (lines.number <= 1 || !hasStanColumns(line)) {
		return nil, errNotStan
	}
	if err := lines.err(); err != nil {
		return nil, err
	}
	if line == nil || lines.unended {
		return nil, errors.New("it ends before the names of its columns: the run has only just begun, or failed to start")
	}
	if bytes.ContainsAny(line, ";\t") {
		return nil, errResaved
	}
	f.run, f.columns = f.config.run(), strings.Split(string(line), ",")
	f.warmupRows, f.wanted = f.config.expected()
	for i, column := range f.columns {
		f.columns[i] = strings.Trim(column, `" `)
		f.variables = append(f.variables, stanVariable(f.columns[i]))
	}
	exact := strings.Fields(f.config[namesKey])
	if len(exact) > 0 && len(exact) <= len(f.columns) {
		f.padding = len(f.columns) - len(exact)
		f.variables = f.variables[f.padding:]
		for i, escaped := range exact {
			if name, err := url.QueryUnescape(escaped); err == nil && name != f.variables[i].Name {
				f.variables[i] = Variable(name)
			}
		}
	}
	return f, nil
}

// hasStanColumns reports whether a header is the sampler's, and not that of a table of several chains.
func hasStanColumns(header []byte) bool {
	plan, err := planColumns(strings.Split(string(header), ","))
	return err == nil && plan.chain < 0 && bytes.HasPrefix(header, []byte(draws.LogDensity+",accept_stat__"))
}

func (f *stanFile) agrees(first *stanFile) error {
	if f.run.approximate() != first.run.approximate() {
		return fmt.Errorf("%s was made by %s and %s by %s: import them separately", f.name, f.run.Algorithm, first.name, first.run.Algorithm)
	}
	if err := sameColumns(f.name, f.columns, first.name, first.columns); err != nil {
		return err
	}
	return sameColumns(f.name, draws.Names(f.variables), first.name, draws.Names(first.variables))
}

func (f *stanFile) repeats(other *stanFile) bool { return f.draws > 0 && f.digest == other.digest }

func (f *stanFile) unfinished() bool { return f.cutOff || f.draws < f.wanted }

func (f *stanFile) shortfall() string {
	text := fmt.Sprintf("it has %d draws", f.draws)
	if f.wanted > 0 {
		text = fmt.Sprintf("it has %d of %d draws", f.draws, f.wanted)
	}
	if f.cutOff {
		text += "; its incomplete last line was dropped"
	}
	if f.draws == 0 {
		text += "; it is left out wherever another chain has draws"
	}
	return text + "."
}

// readChain passes the rows to the sink as one chain.
func (f *stanFile) readChain(ctx context.Context, sink Sink, chain int) error {
	warmup, sampling, err := chainAppenders(sink, chain, len(f.variables))
	if err != nil {
		return err
	}
	if err := f.readRows(ctx, warmup, sampling); err != nil {
		return inFile(f.name, err)
	}
	return errors.Join(warmup.Flush(ctx), sampling.Flush(ctx))
}

func chainAppenders(sink Sink, chain, width int) (warmup, sampling Appender, err error) {
	warmup, err = sink.Chain(chain, true, width)
	if err == nil {
		sampling, err = sink.Chain(chain, false, width)
	}
	return warmup, sampling, err
}

func (f *stanFile) readRows(ctx context.Context, warmup, sampling Appender) error {
	row, rows := make([]float64, len(f.columns)), 0
	for line := f.lines.next(); line != nil; line = f.lines.next() {
		if line[0] == '#' {
			f.footer = f.footer || bytes.Contains(line, footerComment)
			if f.footer && f.following {
				break
			}
			if f.following && bytes.Contains(line, warmupComment) {
				f.warmupRows = min(f.warmupRows, rows)
			}
			continue
		}
		f.cutOff = f.lines.unended
		if f.cutOff {
			break
		}
		if err := parseRow(line, row, f.columns); err != nil {
			return fmt.Errorf("line %d: %w", f.lines.number, err)
		}
		rows++
		if f.footer && f.draws > 0 {
			return fmt.Errorf("line %d follows the end of a run: import each chain from a file of its own", f.lines.number)
		}
		var err error
		switch {
		case rows <= f.warmupRows:
			f.warmupDraws++
			err = warmup.Append(ctx, row[f.padding:])
		case f.run.Algorithm == "optimize": // only the last iteration counts
		case f.run.Algorithm == "advi" && rows == 1: // the mean of the approximation, not a draw
		default:
			f.draws++
			if f.draws <= digestedDraws {
				f.digest = crc64.Update(f.digest, crc64.MakeTable(crc64.ECMA), line)
			}
			err = sampling.Append(ctx, row[f.padding:])
		}
		if err != nil {
			return err
		}
		if f.following && f.wanted > 0 && f.draws == f.wanted {
			break
		}
	}
	if err := f.lines.err(); errors.Is(err, io.ErrUnexpectedEOF) {
		f.cutOff = true // a gzip stream that was still being written
	} else if err != nil {
		return err
	}
	if f.run.Algorithm == "optimize" && rows > 0 {
		f.draws, f.digest = 1, crc64.Checksum([]byte(f.name), crc64.MakeTable(crc64.ECMA))
		return sampling.Append(ctx, row[f.padding:])
	}
	return nil
}
