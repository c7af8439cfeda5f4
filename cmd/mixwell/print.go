package main

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/storage/exchange"
)

// grid is a result as rows. A cell is a string, a fitcore.Number or float64, a
// fixed, or anything else that fmt prints.
type grid struct {
	columns []string
	rows    [][]any
	// stream, if not nil, makes the rows as they are printed, for a result that may be long.
	stream iter.Seq[[]any]
	// footer lines follow the table, and are left out of CSV.
	footer []string
}

func newGrid(columns ...string) *grid { return &grid{columns: columns} }

func (g *grid) add(cells ...any) { g.rows = append(g.rows, cells) }

// say adds a line below the table.
func (g *grid) say(format string, args ...any) {
	g.footer = append(g.footer, fmt.Sprintf(format, args...))
}

// fixed is a number that a table shows with so many decimals. CSV has every digit.
type fixed struct {
	value    fitcore.Number
	decimals int
}

// print writes a command's result: value as JSON, or g as a table or CSV.
func (a *app) print(value any, g *grid) error {
	out := bufio.NewWriter(a.stdout)
	var err error
	switch a.format {
	case "json":
		encoder := json.NewEncoder(out)
		encoder.SetEscapeHTML(false)
		err = encoder.Encode(value)
	case "csv":
		err = g.writeCSV(out)
	default:
		g.writeTable(out)
	}
	if err != nil {
		return err
	}
	return out.Flush()
}

// note tells the user something that is not part of the result.
func (a *app) note(format string, args ...any) {
	fmt.Fprintln(a.stderr, printable(fmt.Sprintf(format, args...), "\n\t"))
}

// printable keeps text from files from steering the terminal.
func printable(text, allowed string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && !strings.ContainsRune(allowed, r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func (g *grid) each() iter.Seq[[]any] {
	if g.stream != nil {
		return g.stream
	}
	return slices.Values(g.rows)
}

// lines gives the heading and then each row, in a slice that is reused.
func (g *grid) lines(format func(any) string) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		var line []string
		give := func(row []any) bool {
			line = line[:0]
			for _, cell := range row {
				line = append(line, format(cell))
			}
			return yield(line)
		}
		if give(cells(g.columns)) {
			g.each()(give)
		}
	}
}

func (g *grid) writeCSV(out io.Writer) error {
	w := csv.NewWriter(out)
	for line := range g.lines(exactCell) {
		if err := w.Write(line); err != nil {
			return err
		}
	}
	w.Flush()
	return w.Error()
}

// cells turns values of one type into the cells of a row.
func cells[T any](values []T) []any {
	row := make([]any, len(values))
	for i, value := range values {
		row[i] = value
	}
	return row
}

func (g *grid) writeTable(out *bufio.Writer) {
	var first []any
	for first = range g.each() {
		break
	}
	if first != nil {
		// The cells wait for their columns' widths in one text. They hold no tabs or line ends.
		var text strings.Builder
		widths := make([]int, len(g.columns))
		for line := range g.lines(shortCell) {
			for i, cell := range line {
				widths[i] = max(widths[i], runewidth.StringWidth(cell))
			}
			text.WriteString(strings.Join(line, "\t") + "\n")
		}
		for joined := range strings.Lines(text.String()) {
			line := strings.Split(strings.TrimSuffix(joined, "\n"), "\t")
			for i, cell := range line {
				if _, isText := first[i].(string); isText {
					line[i] = runewidth.FillRight(cell, widths[i])
				} else {
					line[i] = runewidth.FillLeft(cell, widths[i])
				}
			}
			fmt.Fprintln(out, strings.TrimRight(strings.Join(line, "  "), " "))
		}
		if len(g.footer) > 0 {
			fmt.Fprintln(out)
		}
	}
	for _, line := range g.footer {
		fmt.Fprintln(out, printable(line, "\n\t"))
	}
}

func exactCell(cell any) string {
	switch c := cell.(type) {
	case string:
		return exchange.Inert(c)
	case fixed:
		return exactCell(c.value)
	case float64:
		return exactCell(fitcore.Number(c))
	}
	return fmt.Sprint(cell)
}

func shortCell(cell any) string {
	switch c := cell.(type) {
	case string:
		return printable(c, "")
	case float64:
		return shortCell(fitcore.Number(c))
	case fitcore.Number:
		return shortCell(fixed{c, decimalsFor(float64(c), 4)})
	case fixed:
		x := float64(c.value)
		switch {
		case math.IsNaN(x):
			return "-"
		case math.IsInf(x, 0):
			return c.value.String()
		case x != 0 && (math.Abs(x) >= 1e12 || c.decimals > 7 && math.Abs(x) < 1e-3):
			return strconv.FormatFloat(x, 'e', 2, 64)
		}
		return strconv.FormatFloat(x, 'f', min(c.decimals, 16), 64)
	case bool:
		return map[bool]string{true: "yes", false: "no"}[c]
	}
	return printable(fmt.Sprint(cell), "")
}

// decimalsFor returns the decimals that show so many significant digits of x.
func decimalsFor(x float64, digits int) int {
	if x == 0 || math.IsNaN(x) || math.IsInf(x, 0) {
		return 0
	}
	return max(digits-1-int(math.Floor(math.Log10(math.Abs(x)))), 0)
}

// onScale formats values to the decimals that show three digits of their sd.
func onScale(sd fitcore.Number, values ...fitcore.Number) []any {
	row := cells(values)
	if sd > 0 && !math.IsInf(float64(sd), 0) {
		for i, value := range values {
			row[i] = fixed{value, decimalsFor(float64(sd), 3)}
		}
	}
	return row
}
