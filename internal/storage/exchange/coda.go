package exchange

// CODA is what JAGS and BUGS write. An index file has a line for each variable: its name, and
// the first and last of its lines in each chain's file. Those hold an iteration and a value.

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mixwell/mixwell/internal/base/lazy"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

var (
	codaEntry = lazy.Regexp(`^"?([^\s"].*?)"?\s+(\d{1,9})\s+(\d{1,9})$`)
	codaValue = lazy.Regexp(`^\d+\s+(-?[\d.]+([eE][-+]?\d+)?|NA)$`)
)

// codaRange is the lines of a chain's file that hold a variable, counted from 0.
type codaRange struct{ start, end int }

// codaFiles sorts files into CODA's two kinds, by their first lines.
func codaFiles(files []File) (indexes, chains []File) {
	for _, file := range files {
		lines, err := file.lines()
		if err != nil {
			continue
		}
		first := lines.next()
		entry := codaEntry().FindSubmatch(first)
		if entry != nil && string(entry[2]) == "1" && first[0] != '#' {
			indexes = append(indexes, file)
		} else if codaValue().Match(first) {
			chains = append(chains, file)
		}
	}
	return indexes, chains
}

func readCODA(ctx context.Context, files, indexes, chains []File, sink Sink) (*Report, error) {
	switch {
	case len(indexes) == 0:
		return nil, fmt.Errorf("%s has no header, and looks like a chain in CODA format: give its index file too, such as CODAindex.txt", chains[0].Name)
	case len(indexes) > 1:
		return nil, fmt.Errorf("%s and %s are both CODA index files: give one, with the chains that it describes", indexes[0].Name, indexes[1].Name)
	case len(chains) == 0:
		return nil, fmt.Errorf("%s is a CODA index file: give the files of its chains too, such as CODAchain1.txt", indexes[0].Name)
	}
	for _, file := range files {
		if file != indexes[0] && !slices.Contains(chains, file) {
			return nil, fmt.Errorf("%s is not a chain in CODA format, whose lines hold an iteration and a value: import it separately", file.Name)
		}
	}
	variables, ranges, err := readCODAIndex(indexes[0])
	if err == nil {
		err = sink.Declare(ctx, variables)
	}
	if err != nil {
		return nil, inFile(indexes[0].Name, err)
	}
	report := &Report{}
	for number, file := range chains {
		chain, err := readCODAChain(file, ranges[len(ranges)-1].end)
		if err == nil {
			err = chain.align(variables, ranges)
		}
		if err == nil {
			err = chain.write(ctx, sink, number)
		}
		if err != nil {
			return nil, inFile(file.Name, err)
		}
		if number == 0 && len(chain.values) > len(chain.lines)*len(chain.lines[0]) {
			report.notef("The variables were not all monitored for the same iterations; the %d that all have are used.", len(chain.lines[0]))
		}
	}
	return report, nil
}

func readCODAIndex(file File) (variables []draws.Variable, ranges []codaRange, err error) {
	lines, err := file.lines()
	if err != nil {
		return nil, nil, err
	}
	end := 0
	for line := lines.next(); line != nil; line = lines.next() {
		entry := codaEntry().FindStringSubmatch(table.Decode(string(line)))
		if entry == nil {
			return nil, nil, fmt.Errorf("line %d is %.60q, where a CODA index has a name, a first line and a last", lines.number, line)
		}
		first, _ := strconv.Atoi(entry[2]) // up to nine digits
		last, _ := strconv.Atoi(entry[3])
		if first <= end || last < first {
			return nil, nil, fmt.Errorf("line %d gives %s the lines %d to %d, which do not follow those before", lines.number, entry[1], first, last)
		}
		end = last
		if end > table.MaxCells {
			return nil, nil, fmt.Errorf("a chain has more than %d values, which is the limit: thin it", table.MaxCells)
		}
		variables, ranges = append(variables, Variable(strings.ReplaceAll(entry[1], ", ", ","))), append(ranges, codaRange{first - 1, last})
	}
	return variables, ranges, lines.err()
}

// codaChain is a chain's file, which is held whole, since it has one variable after another.
type codaChain struct {
	iterations []int32
	values     []float64
	// lines has, for each variable, the line of each draw.
	lines [][]int32
}

func readCODAChain(file File, length int) (*codaChain, error) {
	lines, err := file.lines()
	if err != nil {
		return nil, err
	}
	c := &codaChain{}
	for line := lines.next(); line != nil; line = lines.next() {
		gap := max(bytes.IndexAny(line, " \t"), 0)
		iteration, isNumber := table.ParseNumber(string(line[:gap]))
		text := string(bytes.TrimSpace(line[gap:]))
		value, ok := table.ParseNumber(text)
		if !isNumber || !(math.Abs(iteration) <= math.MaxInt32) || !ok && text != "NA" {
			return nil, fmt.Errorf("line %d is %.60q, where a CODA chain has an iteration and a value", lines.number, line)
		}
		c.iterations, c.values = append(c.iterations, int32(iteration)), append(c.values, value)
		if len(c.values) > length {
			return nil, fmt.Errorf("it has more than the %d lines that the index describes: give the index of the same run", length)
		}
	}
	if err := lines.err(); err != nil {
		return nil, err
	}
	if len(c.values) < length {
		return nil, fmt.Errorf("it has %d lines, but the index describes %d: it is cut short, or of another run", len(c.values), length)
	}
	return c, nil
}

// align finds the lines of the iterations that every variable has.
func (c *codaChain) align(variables []draws.Variable, ranges []codaRange) error {
	count := map[int32]int{}
	for i, r := range ranges {
		for line := r.start; line < r.end; line++ {
			if line > r.start && c.iterations[line] <= c.iterations[line-1] {
				return fmt.Errorf("the iterations start again in line %d, in the middle of %s: give the index of the same run", line+1, variables[i].Name)
			}
			count[c.iterations[line]]++
		}
	}
	c.lines = make([][]int32, len(ranges))
	for i, r := range ranges {
		for line := r.start; line < r.end; line++ {
			if count[c.iterations[line]] == len(ranges) {
				c.lines[i] = append(c.lines[i], int32(line))
			}
		}
	}
	if len(c.lines[0]) == 0 {
		return errors.New("no iteration has a value of every variable: monitor them together, or give the index of the same run")
	}
	return nil
}

func (c *codaChain) write(ctx context.Context, sink Sink, chain int) error {
	row := make([]float64, len(c.lines))
	out, err := sink.Chain(chain, false, len(row))
	for draw := 0; draw < len(c.lines[0]) && err == nil; draw++ {
		for i, lines := range c.lines {
			row[i] = c.values[lines[draw]]
		}
		err = out.Append(ctx, row)
	}
	if err != nil {
		return err
	}
	return out.Flush(ctx)
}
