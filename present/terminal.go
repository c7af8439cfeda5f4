package present

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"

	"github.com/mixwell/mixwell/internal/storage/exchange"
)

// Printable keeps text from files from steering a terminal. It keeps the allowed control characters.
func Printable(text, allowed string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && !strings.ContainsRune(allowed, r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Remarks returns the lines for standard error.
func (r Result) Remarks() (lines []string) {
	for _, warning := range r.Warnings {
		lines = append(lines, "warning: "+warning)
	}
	for _, note := range r.Notes {
		lines = append(lines, "note: "+note)
	}
	return lines
}

// WriteExact writes the table as CSV for a script: under its keys, with every digit.
func (t Table) WriteExact(w io.Writer) error {
	t = t.keyed()
	out, line := csv.NewWriter(w), make([]string, len(t.Columns))
	for i, column := range t.Columns {
		line[i] = exchange.Inert(column.Key)
	}
	err := out.Write(line)
	for i := 0; i < t.Len() && err == nil; i++ {
		for column, cell := range t.at(i) {
			line[column] = cell.exact()
		}
		err = out.Write(line)
	}
	out.Flush()
	return out.Error()
}

// WriteText writes the result for a terminal: the table, and then its sentences.
func (r Result) WriteText(w io.Writer) error {
	out, sentences := bufio.NewWriter(w), r.Reading
	if r.Headline != "" {
		sentences = append([]string{r.Headline}, sentences...)
	}
	if r.Len() > 0 {
		r.keyed().writeAligned(out)
	}
	if r.Len() > 0 && len(sentences) > 0 {
		fmt.Fprintln(out)
	}
	for _, sentence := range sentences {
		fmt.Fprintln(out, Printable(sentence, "\n\t"))
	}
	return out.Flush()
}

// writeAligned passes over the rows twice, so that a long table is never held whole.
func (t Table) writeAligned(out io.Writer) {
	layouts, widths := make([]layout, len(t.Columns)), make([]int, len(t.Columns))
	for i := range t.Len() {
		for column, cell := range t.at(i) {
			layouts[column].admit(cell)
			text, decimals := cell.inTerminal()
			widths[column] = max(widths[column], runewidth.StringWidth(text)-decimals)
		}
	}
	line := make([]string, len(t.Columns))
	write := func() {
		for column, text := range line {
			fill := runewidth.FillRight
			if layouts[column].figures {
				fill = runewidth.FillLeft
			}
			line[column] = fill(text, widths[column])
		}
		fmt.Fprintln(out, strings.TrimRight(strings.Join(line, "  "), " "))
	}
	for i, column := range t.Columns {
		line[i] = Printable(column.Key, "")
		widths[i] = max(widths[i]+layouts[i].decimals, runewidth.StringWidth(line[i]))
	}
	write()
	for i := range t.Len() {
		for column, cell := range t.at(i) {
			text, decimals := cell.inTerminal()
			line[column] = text + strings.Repeat(" ", layouts[column].decimals-decimals)
		}
		write()
	}
}

func (c Cell) inTerminal() (text string, decimals int) {
	if c.kind == number {
		return cmp.Or(c.Text, "-"), decimalsOf(c.Text)
	}
	return Printable(c.Text, ""), 0
}
