package exchange

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

func readTables(ctx context.Context, files []File, sink Sink) (*Report, error) {
	report, chains := &Report{}, 0
	var first []string
	for _, file := range files {
		t, err := table.ReadSection(file.Name, file.Content)
		if err != nil {
			return nil, err
		}
		names := t.Names()
		for i := 0; i < len(names) && !file.startsWith("PAR1"); i++ {
			names[i] = fromInert(names[i])
		}
		plan, err := planColumns(names)
		if err != nil {
			return nil, inFile(file.Name, err)
		}
		names = draws.Names(plan.variables)
		if first != nil {
			err = sameColumns(file.Name, names, files[0].Name, first)
		} else {
			first, err = names, inFile(file.Name, sink.Declare(ctx, plan.variables))
		}
		if err != nil {
			return nil, err
		}
		added, err := plan.readTable(ctx, t, sink, chains)
		if err != nil {
			return nil, inFile(file.Name, err)
		}
		for _, note := range slices.Concat(t.Notes, plan.notes) {
			report.notef("%s: %s", file.Name, note)
		}
		chains += added
		if plan.chain < 0 && len(files) == 1 {
			report.notef("%s has no column .chain, so it is read as one chain.", file.Name)
		}
	}
	return report, nil
}

// readTable passes a table's chains to the sink, numbered from firstChain on,
// and returns how many there are.
func (p *columnPlan) readTable(ctx context.Context, t *table.Table, sink Sink, firstChain int) (int, error) {
	columns := make([][]float64, len(p.sources))
	for i, at := range p.sources {
		c := t.Columns[at]
		if c.Problem != "" {
			return 0, errors.New(c.Problem)
		}
		if c.Kind == table.Date {
			c = c.AsText()
		}
		if c.Kind == table.Text && len(c.Levels) > 0 {
			return 0, fmt.Errorf("column %s holds text, such as %.40q: a table of draws has a row for each draw and a column of numbers for each variable", c.Name, c.Levels[0])
		}
		columns[i] = c.AsNumber().Numbers
	}
	chains, err := p.chainRows(t)
	if err != nil {
		return 0, err
	}
	if p.joined {
		chains = withoutEmptyRows(chains, columns)
	}
	row := make([]float64, len(columns))
	for chain, rows := range chains {
		out, err := sink.Chain(firstChain+chain, false, len(row))
		for n := 0; n < len(rows) && err == nil; n++ {
			for i, column := range columns {
				row[i] = column[rows[n]]
			}
			err = out.Append(ctx, row)
		}
		if err == nil {
			err = out.Flush(ctx)
		}
		if err != nil {
			return 0, err
		}
	}
	return len(chains), nil
}

// withoutEmptyRows drops the rows that have no value in any column, and the chains that have no others.
func withoutEmptyRows(chains [][]int, columns [][]float64) [][]int {
	for c := range chains {
		chains[c] = slices.DeleteFunc(chains[c], func(row int) bool {
			return !slices.ContainsFunc(columns, func(column []float64) bool { return !math.IsNaN(column[row]) })
		})
	}
	return slices.DeleteFunc(chains, func(rows []int) bool { return len(rows) == 0 })
}

// chainRows returns the rows of each chain, in the order of their iterations.
func (p *columnPlan) chainRows(t *table.Table) (chains [][]int, err error) {
	var keys [2][]float64
	for k, at := range []int{p.chain, p.iteration} {
		keys[k] = make([]float64, t.Rows)
		if at < 0 {
			continue
		}
		c := t.Columns[at]
		if c.Problem != "" {
			return nil, errors.New(c.Problem)
		}
		for row := range t.Rows {
			switch {
			case c.Missing(row):
				return nil, fmt.Errorf("row %d has no %s", t.Line(row), c.Name)
			case c.Kind != table.Text:
				keys[k][row] = c.Numbers[row]
			case k == 0:
				keys[k][row] = float64(c.Codes[row])
			default:
				return nil, fmt.Errorf("column %s holds text, such as %.40q, where it should number the draws", c.Name, c.Levels[0])
			}
		}
	}
	chain, iteration := keys[0], keys[1]
	order := lists.Indices(t.Rows)
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(chain[a], chain[b]), cmp.Compare(iteration[a], iteration[b]), a-b)
	})
	for n, row := range order {
		if n == 0 || chain[row] != chain[order[n-1]] {
			chains = append(chains, nil)
		} else if p.iteration >= 0 && iteration[row] == iteration[order[n-1]] {
			return nil, fmt.Errorf("rows %d and %d are the same %s of the same chain: each draw must have one row, and each chain its own number in .chain",
				t.Line(order[n-1]), t.Line(row), t.Columns[p.iteration].Name)
		}
		chains[len(chains)-1] = append(chains[len(chains)-1], row)
	}
	return chains, nil
}

// ErrNotPlain means that [ReadPlain] met something that only [Read] deals with.
// The sink has then been given draws that must be thrown away.
var ErrNotPlain = errors.New("not a plain table of draws")

// ReadPlain reads a table as programs write it: commas, numbers, and the chains
// one after another and each in order. It holds one row in memory, so it has no
// limit on the number of cells, and it is several times as fast as [Read].
func ReadPlain(ctx context.Context, file File, sink Sink) (*Report, error) {
	lines, err := file.lines()
	if err != nil {
		return nil, ErrNotPlain
	}
	header := lines.next()
	names, err := csv.NewReader(bytes.NewReader(header)).Read()
	if err != nil || bytes.ContainsRune(header, '\r') {
		return nil, ErrNotPlain
	}
	for i, name := range names {
		names[i] = fromInert(table.Decode(name))
	}
	plan, err := planColumns(names)
	if err != nil || plan.chain < 0 || plan.iteration < 0 || plan.joined {
		return nil, ErrNotPlain
	}
	if err := sink.Declare(ctx, plan.variables); err != nil {
		return nil, inFile(file.Name, err)
	}
	return &Report{Notes: plan.notes}, inFile(file.Name, plan.readPlainRows(ctx, lines, names, sink))
}

func (p *columnPlan) readPlainRows(ctx context.Context, lines *lines, names []string, sink Sink) (err error) {
	cells, row := make([]float64, len(names)), make([]float64, len(p.sources))
	var out Appender
	chains, chain, iteration := 0, math.Inf(-1), 0.0
	for line := lines.next(); line != nil; line = lines.next() {
		if parseRow(line, cells, names) != nil {
			return ErrNotPlain
		}
		if cells[p.chain] > chain {
			if out != nil {
				err = out.Flush(ctx)
			}
			if err == nil {
				out, err = sink.Chain(chains, false, len(row))
			}
			if err != nil {
				return err
			}
			chains, chain, iteration = chains+1, cells[p.chain], math.Inf(-1)
		}
		if out == nil || cells[p.chain] != chain || !(cells[p.iteration] > iteration) {
			return ErrNotPlain
		}
		iteration = cells[p.iteration]
		for i, at := range p.sources {
			row[i] = cells[at]
		}
		if err := out.Append(ctx, row); err != nil {
			return err
		}
	}
	if err := lines.err(); err != nil {
		return err
	}
	if out == nil {
		return ErrNotPlain
	}
	return out.Flush(ctx)
}
