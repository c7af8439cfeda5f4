package table

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// sampleRows is how many rows decide the separator and the header.
const sampleRows = 60

// grid is a file of rows of text cells.
type grid struct {
	// scan calls visit for each row from the top, with the number that a spreadsheet shows
	// for it, until visit returns an error. The cells are valid only during the call.
	scan func(visit func(cells []string, line int) error) error
	// separator is 0 for a sheet, whose rows leave out their last cells when they are empty.
	separator rune
	// quoted means that the text starts with a quote.
	quoted bool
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
		sample = append(sample, record{slices.Clone(r.cells), r.line})
		if len(sample) == sampleRows {
			return errEnough
		}
		return nil
	})
	return sample, err
}

// layout is what a pass over a grid needs to know beforehand.
type layout struct {
	Choices
	header record
	names  []string
	// text marks the columns that turned out to hold words.
	text []bool
	// skipped says, by line, what each row is that is not data.
	skipped  map[int]string
	capacity int
}

func (g grid) table(choices Choices) (*Table, error) {
	sample, err := g.sample()
	if err != nil {
		return nil, err
	}
	if len(sample) == 0 {
		return nil, errors.New("the file is empty")
	}
	header := findHeader(sample, choices.Released)
	body := sample[header+1:]
	l := &layout{Choices: choices, header: sample[header], skipped: map[int]string{}}
	l.names, err = g.columnNames(l.header, body, choices.Released)
	if err != nil {
		return nil, err
	}
	l.capacity = g.estimateRows(body)
	t := &Table{}
	if header > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("Row %d names the columns; the rows above it were skipped.", l.header.line))
	}
	findSkipped := releasedTotal
	if !choices.Released {
		findSkipped = notData
		maps.Copy(l.skipped, unitRows(body))
	}
	d, err := g.draft(l)
	if err != nil {
		return nil, err
	}
	skipped, doubts, err := findSkipped(d)
	if err != nil {
		return nil, err
	}
	maps.Copy(l.skipped, skipped)
	if len(skipped) > 0 {
		d, err = g.draft(l)
		if err != nil {
			return nil, err
		}
	}
	if err := d.checkWidths(g.separator); err != nil {
		return nil, err
	}
	t.Rows, t.Blank, t.Notes = d.rows, d.blank, slices.Concat(t.Notes, describeSkipped(l.skipped), doubts)
	t.addColumns(d, g.separator)
	return t, nil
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

// draft is one reading of a grid's rows, whose columns have no final type yet.
type draft struct {
	*layout
	builders []*builder
	rows     int
	lines    lines
	blank    []int
	// named is how many cells a row needs, and uneven has the number of cells of
	// the rows that have too few or too many. Only a footnote may.
	named  int
	uneven map[int]int
}

// mostNotes is how many rows of notes may follow a table.
const mostNotes = 100

// draft reads the rows, and once more if some column has words after numbers.
func (g grid) draft(l *layout) (*draft, error) {
	l.text = make([]bool, len(l.names))
	for {
		d, err := g.pass(l)
		if err != nil {
			return nil, err
		}
		again := false
		for i, b := range d.builders {
			l.text[i], again = l.text[i] || b.spoiled, again || b.spoiled
		}
		l.capacity = d.rows
		if !again {
			for _, b := range d.builders {
				b.close(d.lines)
			}
			return d, nil
		}
	}
}

func (g grid) pass(l *layout) (*draft, error) {
	d := &draft{layout: l, builders: make([]*builder, len(l.names)), uneven: map[int]int{}}
	for i, name := range l.names {
		d.builders[i] = newBuilder(name, min(l.capacity, MaxCells/len(l.names)), l.text[i])
		if name != "" {
			d.named = i + 1
		}
	}
	last, blank := l.header.line, 0
	err := g.records(func(r record) error {
		if r.line <= l.header.line {
			return nil
		}
		for last++; last < r.line; last++ {
			if d.rows > 0 && !l.NewRows {
				d.blank = append(d.blank, last)
			}
		}
		if !l.Released && r.repeats(l.header) {
			l.skipped[r.line] = repeatedHeader
		}
		if len(l.skipped) > 0 && l.skipped[r.line] != "" {
			return nil
		}
		blank = len(d.blank)
		for l.NewRows && l.header.line+1+d.rows < r.line {
			if err := d.add(record{line: l.header.line + 1 + d.rows}); err != nil {
				return err
			}
		}
		if len(r.cells) < d.named && g.separator != 0 || len(r.cells) > len(l.names) && (record{cells: r.cells[len(l.names):]}).filled() > 0 {
			d.uneven[d.rows] = len(r.cells)
			if len(d.uneven) > mostNotes {
				d.lines = d.lines.add(d.rows, r.line)
				return d.checkWidths(0)
			}
		}
		return d.add(r)
	})
	d.blank = d.blank[:blank]
	if err == nil && d.rows == 0 {
		err = errNoRows
	}
	return d, err
}

func (d *draft) add(r record) error {
	if (d.rows+1)*len(d.builders) > MaxCells {
		return errTooManyCells
	}
	for i, b := range d.builders {
		b.add(r.cell(i))
	}
	d.lines = d.lines.add(d.rows, r.line)
	d.rows++
	return nil
}

// checkWidths refuses a row whose cells may lie under the wrong names.
func (d *draft) checkWidths(separator rune) error {
	if len(d.uneven) > 0 {
		row := slices.Min(slices.Collect(maps.Keys(d.uneven)))
		return unevenRow(d.lines.at(row), d.uneven[row], d.header.line, d.named)
	}
	if d.Released || separator != ',' || d.named == len(d.builders) {
		return nil
	}
	// A comma in a number pushes the last cell into a column without a name.
	spill := &d.builders[d.named].column
	for row := 0; row < d.rows && spill.Kind == Number; row++ {
		if !spill.Missing(row) && slices.ContainsFunc(d.builders[1:d.named+1], func(b *builder) bool { return threeDigits(b.column.Spelling(row)) }) {
			return unevenRow(d.lines.at(row), d.named+1, d.header.line, d.named)
		}
	}
	return nil
}

func threeDigits(cell string) bool { return len(leading(cell, isDigit)) == 3 }

func unevenRow(line, cells, headerLine, names int) error {
	return fmt.Errorf("row %d has %d cells, but the header in row %d has %d; look for a comma in a number, a stray separator or quote, or a column without a name",
		line, cells, headerLine, names)
}

func (t *Table) addColumns(d *draft, separator rune) {
	marks := findMarks(d.builders, separator)
	for i, b := range d.builders {
		switch {
		case b.column.Name != "" && d.Released:
			t.Columns = append(t.Columns, b.finishAsReleased(releasedDecimalComma(d.builders, separator)))
		case b.column.Name != "":
			t.Columns = append(t.Columns, b.finish(marks))
		case b.seen || b.index != nil:
			t.Notes = append(t.Notes, fmt.Sprintf("Column %d has no name and was left out.", i+1))
		}
	}
}
