package data

import (
	"math"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/mixwell/mixwell/internal/base/source"
)

// MaxDepth is how deep the arrays and tuples of a file may nest.
const MaxDepth = 64

// Read parses a file of Stan JSON or in R's dump format. Its error is a
// *source.Error unless the bytes are not text.
func Read(name string, content []byte) (Set, error) {
	file, err := source.Decode(name, content)
	if err != nil {
		return nil, err
	}
	c := &cursor{file: file, text: file.Text, set: Set{}}
	first := c.peek()
	switch {
	case c.atEnd():
	case first == '{' || first == '[' || strings.EqualFold(filepath.Ext(name), ".json"):
		jsonReader{c}.read()
	default:
		c.comments = true
		(&dumpReader{cursor: c}).read()
	}
	if c.err != nil {
		return nil, c.err
	}
	return c.set, nil
}

// cursor is a place in a data file. The first error moves it to the end, so
// that every loop of a reader stops without checking for one.
type cursor struct {
	file     *source.File
	text     string
	at       int
	comments bool   // # starts one
	variable string // being read
	set      Set
	err      *source.Error
}

// fail reports an error that starts at byte start, unless there is one already.
func (c *cursor) fail(start int, format string, args ...any) source.Reported {
	e := source.Errorf(source.Span{File: c.file, Start: start, End: c.at}, format, args...)
	if c.variable != "" {
		e.Message = "in " + strconv.Quote(c.variable) + ": " + e.Message
	}
	if c.err == nil {
		c.err = e
	}
	c.at = len(c.text)
	return source.Reported{Err: e}
}

func (c *cursor) unexpected(wanted string) source.Reported {
	if c.atEnd() {
		e := c.fail(len(strings.TrimSpace(c.text)), "expected %s, but the file ends", wanted)
		e.WithHint("it may have been cut short")
		return e
	}
	return c.fail(c.at, "expected %s", wanted)
}

// peek skips white space and returns the next byte, or 0 at the end.
func (c *cursor) peek() byte {
	for ; c.at < len(c.text); c.at++ {
		b := c.text[c.at]
		switch {
		case b == '#' && c.comments:
			for c.at+1 < len(c.text) && c.text[c.at+1] != '\n' && c.text[c.at+1] != '\r' {
				c.at++
			}
		case b != ' ' && b != '\n' && b != '\r' && b != '\t':
			return b
		}
	}
	return 0
}

func (c *cursor) atEnd() bool { return c.peek() == 0 && c.at == len(c.text) }

func (c *cursor) accept(b byte) bool {
	found := c.peek() == b
	if found {
		c.at++
	}
	return found
}

func (c *cursor) expect(b byte) {
	if !c.accept(b) {
		c.unexpected("`" + string(b) + "`")
	}
}

// list reads items separated by commas, up to and including closer, and counts them.
func (c *cursor) list(closer byte, item func()) (count int) {
	if c.accept(closer) {
		return 0
	}
	for more := true; more; more = c.accept(',') {
		if count > 0 && c.peek() == closer {
			c.fail(c.at, "a comma must be followed by another item").WithHint("remove the last comma")
		}
		item()
		count++
	}
	if !c.accept(closer) {
		c.unexpected("`,` or `" + string(closer) + "`")
	}
	return count
}

var wordBytes = func() (set [256]bool) {
	for _, b := range []byte("0123456789+-._abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ") {
		set[b] = true
	}
	return set
}()

// word reads a number or a bare name.
func (c *cursor) word() string {
	c.peek()
	start, end := c.at, c.at
	for end < len(c.text) && wordBytes[c.text[end]] {
		end++
	}
	c.at = end
	return c.text[start:end]
}

// quoted reads a string that starts at the cursor, and returns it with its quotes.
func (c *cursor) quoted() string {
	start := c.at
	for c.at++; c.at < len(c.text); c.at++ {
		switch c.text[c.at] {
		case '\\':
			c.at++
		case c.text[start]:
			c.at++
			return c.text[start:c.at]
		}
	}
	c.fail(start, "this string is never closed")
	return `""`
}

// number converts the text that was read from byte start on.
func (c *cursor) number(start int, text string) float64 {
	if x, err := strconv.ParseFloat(text, 64); err == nil || math.IsInf(x, 0) {
		return x
	}
	switch strings.ToLower(text) {
	case "true":
		return 1
	case "false":
		return 0
	case "":
		c.unexpected("a number")
	case "null", "na", "na_integer_", "na_real_", "none":
		c.fail(start, "a value is missing").WithHint("Stan data has no missing values; leave out those cases, or model them as parameters")
	default:
		c.fail(start, "this is not a number").WithHint("Stan data is numbers only; code categories as 1, 2, 3 and so on")
	}
	return 0
}

// begin starts reading the variable whose name was read from byte start on.
func (c *cursor) begin(start int, name string) {
	if _, taken := c.set[name]; taken {
		c.fail(start, "%q is given twice", name)
	}
	c.variable = name
}

func (c *cursor) end(v Value) {
	c.set[c.variable], c.variable = v, ""
}
