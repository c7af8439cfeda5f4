package table

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var (
	errTooLarge = fmt.Errorf("the table is larger than %d GB, which is the limit", MaxBytes>>30)
	errLongRow  = fmt.Errorf("a row is longer than %d MB, which is the limit; look for a quote that is not closed", maxRowSize>>20)
)

// readDelimited reads text with the separator that splits its first rows most
// evenly. Ties go to the rarer character: "1,5;2,5" has decimal commas.
func readDelimited(open opener, size int64, choices Choices) (*Table, error) {
	best, bestScore := delimitedGrid(open, '\t', choices.Released), 0
	for _, separator := range "\t;|, " {
		if separator == ' ' && bestScore > 0 {
			break
		}
		g := delimitedGrid(open, separator, choices.Released)
		// A wrong separator often fails to parse; the rows before that still count.
		sample, _ := g.sample()
		score := evenness(sample, choices.Released)
		if score > bestScore {
			best, bestScore = g, score
		}
	}
	start, err := open.start()
	if err != nil {
		return nil, err
	}
	best.size, best.quoted = size, bytes.HasPrefix(start, []byte(`"`))
	return best.table(choices)
}

// evenness scores a way of splitting rows by how many have the header's number
// of cells (or one more, for row names). It is 0 for a single column.
func evenness(sample []record, released bool) int {
	if len(sample) == 0 {
		return 0
	}
	rows := sample[findHeader(sample, released):]
	width, even := len(rows[0].cells), 0
	if width == 1 {
		return 0
	}
	for _, r := range rows {
		extra := len(r.cells) - width
		if extra == 0 || extra == 1 {
			even++
		}
	}
	if 2*even <= len(rows) {
		return 1
	}
	return even + 1
}

const collectEvery = 64 << 20 // bytes of text

func delimitedGrid(open opener, separator rune, released bool) grid {
	scan := func(visit func([]string, int) error) error {
		raw, err := open()
		if err != nil {
			return err
		}
		text := &lineEnds{source: limited(WithoutBOM(raw))}
		reader := csv.NewReader(bufio.NewReaderSize(text, 1<<16))
		reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = separator, -1, true
		reader.TrimLeadingSpace = separator != '\t' // it would swallow empty cells between tabs
		hidden := 0                                 // lines that a spreadsheet gives no row
		for collected := int64(0); ; {
			// Every row becomes garbage. Left alone, that would pile up to the size of
			// the table; collecting it is cheap, since columns hold no pointers.
			if reader.InputOffset() > collected+collectEvery {
				runtime.GC()
				collected = reader.InputOffset()
			}
			text.rowSize = 0
			cells, err := reader.Read()
			var syntax *csv.ParseError
			switch {
			case errors.Is(err, io.EOF):
				return nil
			case errors.As(err, &syntax):
				return fmt.Errorf("row %d has a stray or unclosed quote; a cell that holds a quote must be in quotes, with its own doubled", syntax.StartLine-hidden)
			case err != nil:
				return err
			}
			line, _ := reader.FieldPos(0)
			if line == 1 && strings.HasPrefix(cells[0], "sep=") { // Excel's hint
				hidden++
				continue
			}
			row := line - hidden
			lastLine, _ := reader.FieldPos(len(cells) - 1)
			if !released {
				hidden += lastLine - line + strings.Count(cells[len(cells)-1], "\n")
			}
			if err := visit(cells, row); err != nil {
				return err
			}
		}
	}
	return grid{scan: scan, separator: separator}
}

// WithoutBOM drops a byte-order mark, and turns the UTF-16 that one announces into UTF-8.
func WithoutBOM(text io.Reader) io.Reader {
	return transform.NewReader(bufio.NewReaderSize(text, 1<<16), unicode.BOMOverride(transform.Nop))
}

// Bounded is a reader that fails with Excess once it has given more than Left bytes.
type Bounded struct {
	Source io.Reader
	Left   int64
	Excess error
}

func limited(source io.Reader) io.Reader { return &Bounded{source, MaxBytes, errTooLarge} }

func (r *Bounded) Read(p []byte) (int, error) {
	n, err := r.Source.Read(p)
	r.Left -= int64(n)
	if r.Left < 0 {
		return 0, r.Excess
	}
	return n, err
}

// lineEnds turns CR and CRLF into LF, and bounds the size of a row.
type lineEnds struct {
	source  io.Reader
	afterCR bool
	rowSize int
}

func (r *lineEnds) Read(p []byte) (int, error) {
	n, err := r.source.Read(p)
	r.rowSize += n
	if r.rowSize > maxRowSize {
		return 0, errLongRow
	}
	if !r.afterCR && bytes.IndexByte(p[:n], '\r') < 0 {
		return n, err
	}
	kept := 0
	for _, c := range p[:n] {
		skip := c == '\n' && r.afterCR
		r.afterCR = c == '\r'
		if r.afterCR {
			c = '\n'
		}
		if !skip {
			p[kept] = c
			kept++
		}
	}
	return kept, err
}
