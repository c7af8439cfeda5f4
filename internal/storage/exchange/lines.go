package exchange

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"unsafe"

	"github.com/mixwell/mixwell/internal/model/table"
)

// Limits on what is read.
const (
	// MaxLine is the most bytes in a line, which holds a million variables.
	MaxLine = 64 << 20
	// MaxExpansion is how many times its own size a compressed file may unpack
	// to, once that is past freeExpansion bytes. Draws compress about threefold.
	MaxExpansion  = 200
	freeExpansion = 256 << 20
)

// File is a file to import.
type File struct {
	Name    string
	Content *io.SectionReader
}

func (f File) startsWith(magic string) bool {
	start := make([]byte, len(magic))
	n, _ := f.Content.ReadAt(start, 0) // a file that cannot be read fails when it is parsed
	return string(start[:n]) == magic
}

// foreign names the format of a file that cannot be imported, if it is known.
func (f File) foreign() error {
	start := make([]byte, 1<<12)
	n, _ := f.Content.ReadAt(start, 0) // as in startsWith
	return inFile(f.Name, table.Foreign(start[:n]))
}

func (f File) mostUnpacked() int64 { return max(MaxExpansion*f.Content.Size(), freeExpansion) }

func (f File) tooPacked() error {
	return fmt.Errorf("it unpacks to more than %d MB, and the limit is %d times its size: unpack it first", f.mostUnpacked()>>20, MaxExpansion)
}

// lines reads the file from its start, unpacking it if it is compressed.
func (f File) lines() (*lines, error) {
	source, packed, err := table.Unpacked(f.Content)
	if err != nil {
		return nil, err
	}
	if packed {
		source = &table.Bounded{Source: source, Left: f.mostUnpacked(), Excess: f.tooPacked()}
	}
	return newLines(table.WithoutBOM(source)), nil
}

// lines yields the lines of a text that are not blank, without the commas that
// a spreadsheet pads them with.
type lines struct {
	scanner *bufio.Scanner
	number  int
	// unended is set if the current line is the last and has no line end.
	unended bool
}

func newLines(source io.Reader) *lines {
	l := &lines{scanner: bufio.NewScanner(source)}
	l.scanner.Buffer(make([]byte, 1<<16), MaxLine)
	searched := 0 // so that a long line is searched once, however it arrives
	l.scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		end := bytes.IndexByte(data[searched:], '\n')
		if end >= 0 {
			end, searched = end+searched, 0
			return end + 1, data[:end], nil
		}
		searched = len(data)
		if !atEOF || len(data) == 0 {
			return 0, nil, nil
		}
		l.unended, searched = true, 0
		return len(data), data, nil
	})
	return l
}

// next returns the next line, which is valid until the next call, or nil at the end.
func (l *lines) next() []byte {
	for l.scanner.Scan() {
		l.number++
		line := bytes.TrimRight(bytes.TrimSpace(l.scanner.Bytes()), ",")
		if len(line) > 0 {
			return line
		}
	}
	return nil
}

func (l *lines) err() error {
	if errors.Is(l.scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d is longer than %d MB, which is the limit", l.number+1, MaxLine>>20)
	}
	return l.scanner.Err()
}

// parseRow reads a line of numbers with commas between them, one for each name.
func parseRow(line []byte, row []float64, names []string) error {
	rest := line
	for i := range row {
		x, size, ok := plainNumber(rest)
		if !ok {
			size = bytes.IndexByte(rest, ',')
			if size < 0 {
				size = len(rest)
			}
			cell := rest[:size]
			if size > 0 && (cell[0] < '-' || cell[size-1] < '-') {
				cell = bytes.Trim(cell, "\" \t")
			}
			x, ok = table.ParseNumber(unsafe.String(unsafe.SliceData(cell), len(cell)))
			// The text is a view and not a copy, since the parser does not keep it.
			if !ok && string(cell) != "NA" {
				return fmt.Errorf("%s is %.40q, which is not a number", names[i], cell)
			}
		}
		row[i] = x
		if (size == len(rest)) != (i == len(row)-1) {
			return fmt.Errorf("it has %d values, but the header names %d", bytes.Count(line, []byte{','})+1, len(row))
		}
		rest = rest[min(size+1, len(rest)):]
	}
	return nil
}

// exactDigits is how many decimal digits a float64 always holds exactly.
const exactDigits = 15

// plainNumber reads a cell such as -12.345 from the start of text, and returns
// its size. With few enough digits, both the digits and the power of ten are
// exact, so one division rounds correctly (Clinger 1990). Most cells of a
// CmdStan file are like that, and take a third of the time of strconv.
func plainNumber(text []byte) (x float64, size int, ok bool) {
	if len(text) > 0 && text[0] == '-' {
		size = 1
	}
	negative, point, digits, whole := size == 1, -1, 0, int64(0)
	for ; size < len(text); size++ {
		digit := text[size] - '0'
		if digit <= 9 {
			whole = 10*whole + int64(digit)
			digits++
		} else if text[size] == '.' && point < 0 {
			point = digits
		} else {
			break
		}
	}
	if digits == 0 || digits > exactDigits || size < len(text) && text[size] != ',' {
		return 0, 0, false
	}
	x = float64(whole)
	if point >= 0 {
		x /= math.Pow10(digits - point)
	}
	if negative {
		x = -x
	}
	return x, size, true
}
