package plots

import (
	"bufio"
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/chart"
	"github.com/mixwell/mixwell/internal/storage/exchange"
	"github.com/mixwell/mixwell/present"
)

// Figure is a finished plot, ready to be written in any format.
type Figure struct {
	Kind  Kind
	Title string
	Alt   string // what the figure shows, for those who cannot see it
	// Page counts from 1. There are several when the variables do not fit one figure.
	Page, Pages int
	// Marked counts the draws that the brushes mark. It is nil if the figure shows no brush.
	Marked *int

	chart   chart.Figure
	columns []string
	blocks  []block
}

// block is rows of a figure's numbers: some cells of text that they share,
// then one value of each column.
type block struct {
	keys    []string
	columns [][]float64
}

// Panels returns the figure's panels, row by row. What is added to them, and any
// change to their titles, axes or legends, appears in all that Write then draws.
// A variable on a row of its own, as in a violin plot, lies at y = 0, 1, … from the top.
func (f *Figure) Panels() []*plot.Plot { return f.chart.Plots() }

var contentTypes = map[string]string{
	"svg": "image/svg+xml", "png": "image/png", "pdf": "application/pdf", "csv": "text/csv; charset=utf-8",
}

// ContentType returns the media type of a format that Write knows, or "".
func ContentType(format string) string { return contentTypes[format] }

// Write writes the figure as "svg", "png" or "pdf", or its numbers as "csv".
func (f *Figure) Write(w io.Writer, format string) error {
	if ContentType(format) == "" {
		return fmt.Errorf("cannot write a figure as %.20q: use svg, png, pdf or csv", format)
	}
	if format == "csv" {
		return f.writeCSV(w)
	}
	buffered := bufio.NewWriter(w)
	if err := f.chart.Write(buffered, format); err != nil {
		return err
	}
	return buffered.Flush()
}

func (f *Figure) writeCSV(w io.Writer) error {
	out := csv.NewWriter(w)
	if err := out.Write(lists.Map(f.columns, exchange.Inert)); err != nil {
		return err
	}
	for _, b := range f.blocks {
		keys := lists.Map(b.keys, exchange.Inert)
		for i := range b.columns[0] {
			row := keys
			for _, column := range b.columns {
				row = append(row, strconv.FormatFloat(column[i], 'g', -1, 64))
			}
			if err := out.Write(row); err != nil {
				return err
			}
		}
	}
	out.Flush()
	return out.Error()
}

// sheet is a figure in the making.
type sheet struct {
	ctx context.Context
	Options
	kind  Kind
	fig   *chart.Figure
	out   *Figure
	facts []string
	// coloured lists the labels that toneOf has given a colour.
	coloured []string
	// rowNumbers holds each observation's row in the user's data, once numberRows has run.
	rowNumbers []float64
}

func newSheet(ctx context.Context, kind Kind, options Options) *sheet {
	out := &Figure{Kind: kind, Page: 1, Pages: 1, chart: chart.Figure{Title: kind.Title}}
	return &sheet{ctx: ctx, Options: options, kind: kind, fig: &out.chart, out: out}
}

// panel adds a panel. The pointer is good until the next one is added.
func (s *sheet) panel(p chart.Panel) *chart.Panel {
	s.fig.Panels = append(s.fig.Panels, p)
	return &s.fig.Panels[len(s.fig.Panels)-1]
}

// axes labels the horizontal and the vertical axis of the whole figure.
func (s *sheet) axes(x, y string) { s.fig.XLabel, s.fig.YLabel = x, y }

// key adds an entry to the legend, once.
func (s *sheet) key(shape chart.Shape, style chart.Style, label string) {
	if !slices.ContainsFunc(s.fig.Legend, func(k chart.Key) bool { return k.Label == label }) {
		s.fig.Legend = append(s.fig.Legend, chart.Key{Label: label, Shape: shape, Style: style})
	}
}

// note adds a sentence below the figure, once.
func (s *sheet) note(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if text != "" && !slices.Contains(s.fig.Notes, text) {
		s.fig.Notes = append(s.fig.Notes, text)
	}
}

// fact adds a clause to the text alternative.
func (s *sheet) fact(format string, args ...any) {
	s.facts = append(s.facts, fmt.Sprintf(format, args...))
}

// header names the columns of the figure's numbers.
func (s *sheet) header(columns ...string) { s.out.columns = columns }

// rows adds to the figure's numbers one row for each value of the columns, which it keeps.
func (s *sheet) rows(keys []string, columns ...[]float64) {
	s.out.blocks = append(s.out.blocks, block{keys, columns})
}

// row adds one row to the figure's numbers.
func (s *sheet) row(key string, values ...float64) {
	s.rows([]string{key}, slices.Collect(slices.Chunk(values, 1))...)
}

// pageOf returns the items on the page that the options ask for, and notes if there are others.
func pageOf[T any](s *sheet, items []T, size int, noun string) []T {
	s.out.Pages = max((len(items)+size-1)/size, 1)
	s.out.Page = min(max(s.Page, 1), s.out.Pages)
	first := (s.out.Page - 1) * size
	last := min(first+size, len(items))
	if s.out.Pages > 1 {
		s.note("Showing %s to %s of %s (page %d of %s).", present.Thousands(first+1), present.Thousands(last), present.Count(len(items), noun), s.out.Page, present.Thousands(s.out.Pages))
	}
	return items[first:last]
}

// finish applies the user's choice of appearance and writes the text alternative.
func (s *sheet) finish() *Figure {
	f, out := s.fig, s.out
	out.Title = f.Title
	if s.Title == "-" {
		f.Title = ""
	} else if s.Title != "" {
		f.Title, out.Title = s.Title, s.Title
	}
	var xs, ys []*string
	for i := range f.Panels {
		xs, ys = append(xs, &f.Panels[i].X.Label), append(ys, &f.Panels[i].Y.Label)
	}
	relabelAxis(s.XLabel, &f.XLabel, xs)
	relabelAxis(s.YLabel, &f.YLabel, ys)
	f.Width, f.Height, f.Theme = float64(s.Width), float64(s.Height), themes[s.Theme]

	sentences := slices.Concat([]string{out.Title, f.Subtitle, listed(s.facts, "; ")}, f.Notes)
	sentences = slices.DeleteFunc(sentences, func(text string) bool { return text == "" })
	out.Alt = strings.Join(lists.Map(sentences, func(text string) string { return strings.TrimSuffix(text, ".") + "." }), " ")
	f.Alt = out.Alt
	f.Plots() // made now, so that writing changes nothing
	return out
}

// relabelAxis puts the user's label in place of the only one that the panels have, or else of the whole figure's.
func relabelAxis(label string, whole *string, panels []*string) {
	panels = slices.DeleteFunc(panels, func(own *string) bool { return *own == "" })
	if label != "" && len(panels) == 1 {
		*whole, *panels[0] = "", label
	} else if label != "" {
		*whole = label
	}
}
