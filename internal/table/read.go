package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// Limits on what is read, so that a small compressed file cannot exhaust memory.
const (
	MaxBytes   = 2 << 30     // of text, after decompression
	MaxCells   = 100_000_000 // rows times columns
	MaxColumns = 1_000_000
	maxRowSize = 32 << 20
)

// sampleRows is how many rows decide the separator and the header.
const sampleRows = 60

var errTooManyCells = fmt.Errorf("the table has more than %d cells or %d columns, which is the limit", MaxCells, MaxColumns)

// ReadFile is ReadSheet without holding the file's text in memory.
func ReadFile(path, sheet string) (*Table, error) { return ReadFileWith(path, Choices{Sheet: sheet}) }

// ReadFileWith is ReadWith without holding the file's text in memory.
func ReadFileWith(path string, choices Choices) (*Table, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Mode().IsRegular() {
		return readNamed(path, io.NewSectionReader(file, 0, info.Size()), choices)
	}
	content, err := io.ReadAll(&boundedReader{source: file})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return ReadWith(path, content, choices)
}

// Read reads a table, whose format it tells from the content. The name is for messages.
func Read(name string, content []byte) (*Table, error) { return ReadSheet(name, content, "") }

// ReadSheet is Read for the sheet of a workbook that has this name or number, unless that is empty.
func ReadSheet(name string, content []byte, sheet string) (*Table, error) {
	return ReadWith(name, content, Choices{Sheet: sheet})
}

// ReadWith is Read with the choices about the file. Those about its columns are for [Table.With].
func ReadWith(name string, content []byte, choices Choices) (*Table, error) {
	return readNamed(name, io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), choices)
}

// ReadSection is Read for a file that need not be in memory.
func ReadSection(name string, file *io.SectionReader) (*Table, error) {
	return readNamed(name, file, Choices{})
}

func readNamed(name string, file *io.SectionReader, choices Choices) (*Table, error) {
	t, err := read(file, choices)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return t, nil
}

func read(file *io.SectionReader, choices Choices) (*Table, error) {
	magic := make([]byte, 4)
	if _, err := file.ReadAt(magic, 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	fromStart := func() io.Reader { return io.NewSectionReader(file, 0, file.Size()) }
	switch start := string(magic); {
	case start == "PK\x03\x04":
		return readExcel(fromStart(), choices)
	case start == "\xd0\xcf\x11\xe0":
		return nil, errors.New("this is an old or password-protected Excel file; save it as .xlsx or CSV")
	case choices.Sheet != "":
		return nil, fmt.Errorf("the sheet %q was asked for, but this is not an Excel workbook", choices.Sheet)
	case start == "PAR1":
		return readParquet(file, choices.Released)
	case strings.HasPrefix(start, "\x1f\x8b"):
		return readDelimited(func() (io.Reader, error) { return gzip.NewReader(fromStart()) }, 0, choices)
	case file.Size() > MaxBytes:
		return nil, errTooLarge
	}
	return readDelimited(func() (io.Reader, error) { return fromStart(), nil }, file.Size(), choices)
}

// grid is a file of rows of text cells.
type grid struct {
	// scan calls visit for each row from the top, until visit returns an error.
	// The cells are valid only during the call.
	scan func(visit func(cells []string, line int) error) error
	// ragged means that a row may leave out its last cells when they are empty.
	ragged       bool
	decimalComma bool
	// size is the length of the text in bytes, or 0 if that is not known.
	size int64
}

var errEnough = errors.New("enough rows")

// records visits the rows that are not blank, with their cells trimmed.
func (g grid) records(visit func(record) error) error {
	err := g.scan(func(cells []string, line int) error {
		blank := true
		for i, cell := range cells {
			cells[i] = strings.TrimSpace(cell)
			blank = blank && cells[i] == ""
		}
		if blank {
			return nil
		}
		if len(cells) > MaxColumns {
			return errTooManyCells
		}
		return visit(record{cells, line})
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

func (g grid) sample() ([]record, error) {
	var sample []record
	err := g.records(func(r record) error {
		if sample = append(sample, record{slices.Clone(r.cells), r.line}); len(sample) == sampleRows {
			return errEnough
		}
		return nil
	})
	return sample, err
}

// layout is what a pass over a grid needs to know beforehand.
type layout struct {
	names      []string
	text       []bool
	headerLine int
	// endLine, if not 0, is the first line past the data.
	endLine   int
	capacity  int
	keepEmpty bool
}

func (g grid) table(choices Choices) (*Table, error) {
	sample, err := g.sample()
	if err != nil {
		return nil, err
	}
	if len(sample) == 0 {
		return nil, errors.New("the file is empty")
	}
	header := findHeader(sample)
	names, err := columnNames(sample[header], sample[header+1:], g.ragged)
	if err != nil {
		return nil, err
	}
	t := &Table{}
	if header > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("Line %d names the columns; the lines above it were skipped.", sample[header].line))
	}
	l := layout{keepEmpty: choices.NewRows, names: names, text: make([]bool, len(names)), headerLine: sample[header].line, capacity: g.estimateRows(sample[header+1:])}
	for {
		p, err := g.pass(l)
		if err != nil {
			return nil, err
		}
		l.capacity = p.rows
		if p.totals == 1 && p.totalLine == p.lastLine && p.rows > 1 && l.endLine == 0 {
			l.endLine = p.lastLine
			t.Notes = append(t.Notes, fmt.Sprintf("Line %d is a row of totals and was skipped.", p.lastLine))
			continue
		}
		again := false
		for i, b := range p.builders {
			l.text[i] = l.text[i] || b.spoiled
			again = again || b.spoiled
		}
		if !again {
			t.Rows, t.Blank = p.rows, p.blank
			for _, b := range p.builders {
				b.column.lines = p.lines
			}
			return t, t.addColumns(p.builders, g.decimalComma, choices.Released)
		}
	}
}

// estimateRows guesses a little high, so that columns seldom have to grow.
func (g grid) estimateRows(body []record) int {
	length := 0
	for _, r := range body {
		for _, cell := range r.cells {
			length += len(cell) + 1
		}
	}
	rows := int(1.05 * float64(g.size) * float64(len(body)) / float64(length))
	return min(rows, MaxCells/max(len(body[0].cells), 16))
}

// passResult is one reading of a grid's rows.
type passResult struct {
	builders                          []*builder
	blank                             []int
	lines                             lines
	rows, totals, totalLine, lastLine int
}

func (g grid) pass(l layout) (*passResult, error) {
	p := &passResult{builders: make([]*builder, len(l.names))}
	named := 0
	capacity := min(l.capacity, MaxCells/len(l.names))
	for i, name := range l.names {
		if p.builders[i] = newBuilder(name, capacity, l.text[i]); name != "" {
			named = i + 1
		}
	}
	return p, g.records(func(r record) error {
		switch {
		case r.line <= l.headerLine:
			return nil
		case r.line == l.endLine:
			return errEnough
		case len(r.cells) < named && !g.ragged, len(r.cells) > len(l.names) && (record{cells: r.cells[len(l.names):]}).filled() > 0:
			return fmt.Errorf("line %d has %d cells, but the header on line %d has %d; look for a stray separator or quote, or a note below the table",
				r.line, len(r.cells), l.headerLine, named)
		case (p.rows+1)*len(l.names) > MaxCells:
			return errTooManyCells
		}
		for line := p.lastLine + 1; p.rows > 0 && line < r.line && !l.keepEmpty; line++ {
			p.blank = append(p.blank, line)
		}
		for ; l.keepEmpty && l.headerLine+1+p.rows < r.line; p.rows++ {
			for _, b := range p.builders {
				b.add("")
			}
			p.lines = p.lines.add(p.rows, l.headerLine+1+p.rows)
		}
		for i, b := range p.builders {
			b.add(r.cell(i))
		}
		p.lines = p.lines.add(p.rows, r.line)
		if first := r.cells[slices.IndexFunc(r.cells, func(cell string) bool { return cell != "" })]; first[0] >= 'A' && totalLabel().MatchString(first) {
			p.totals, p.totalLine = p.totals+1, r.line
		}
		p.rows, p.lastLine = p.rows+1, r.line
		return nil
	})
}

func (t *Table) addColumns(builders []*builder, commaByDefault, released bool) error {
	comma, point := false, false
	for _, b := range builders {
		if b.index == nil {
			comma, point = comma || b.comma.decimal, point || b.point.decimal
		}
	}
	usesComma := slices.ContainsFunc(builders, func(b *builder) bool { return b.index == nil && b.comma.example != "" })
	for i, b := range builders {
		if b.column.Name == "" {
			if b.seen || b.index != nil {
				t.Notes = append(t.Notes, fmt.Sprintf("Column %d has no name and was left out.", i+1))
			}
			continue
		}
		c, err := b.finish(comma || commaByDefault && usesComma && !point, released)
		if err != nil {
			return err
		}
		t.Columns = append(t.Columns, c)
	}
	return nil
}
