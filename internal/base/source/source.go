// Package source locates things in text that a user wrote (Stan programs,
// formulas, data files) and reports errors there.
package source

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// File is a named text.
type File struct {
	Name, Text string
}

// Decode returns the file whose bytes are content: UTF-8, or whatever its byte order mark says.
func Decode(name string, content []byte) (*File, error) {
	var text strings.Builder
	text.Grow(len(content))
	_, err := io.Copy(&text, transform.NewReader(bytes.NewReader(content), unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, fmt.Errorf("read %s as text: %w", name, err)
	}
	return &File{Name: name, Text: text.String()}, nil
}

// Span is the bytes [Start, End) of a file. The zero Span is nowhere.
type Span struct {
	File       *File
	Start, End int
}

// To returns the span from the start of s to the end of last. Where last lies
// in another file, as it may after an #include, it returns s.
func (s Span) To(last Span) Span {
	if s.File == last.File && last.End > s.End {
		s.End = last.End
	}
	return s
}

// Text returns the text that s covers.
func (s Span) Text() string {
	if s.File == nil {
		return ""
	}
	return s.File.Text[len(s.before()):max(len(s.before()), min(s.End, len(s.File.Text)))]
}

// Line returns the line on which s starts, counting from 1.
func (s Span) Line() int { return 1 + strings.Count(s.before(), "\n") }

// Column returns the character of its line at which s starts, counting from 1.
func (s Span) Column() int { return 1 + utf8.RuneCountInString(s.linePrefix()) }

// String returns "name:line:column", or "" for the zero Span.
func (s Span) String() string {
	if s.File == nil {
		return ""
	}
	return fmt.Sprintf("%s:%d:%d", s.File.Name, s.Line(), s.Column())
}

func (s Span) before() string {
	if s.File == nil {
		return ""
	}
	return s.File.Text[:max(0, min(s.Start, len(s.File.Text)))]
}

func (s Span) linePrefix() string {
	before := s.before()
	return before[strings.LastIndexByte(before, '\n')+1:]
}

// excerptMargin is how many bytes an excerpt shows on each side of a span's
// start. A data file may be one line of 100 MB.
const excerptMargin = 100

// excerpt returns the line on which s starts and a second line that underlines s.
func (s Span) excerpt() string {
	prefix := s.linePrefix()
	if len(prefix) > excerptMargin {
		prefix = "…" + prefix[len(prefix)-excerptMargin:]
	}
	rest, _, _ := strings.Cut(s.File.Text[len(s.before()):], "\n")
	rest = strings.TrimSuffix(rest, "\r")
	marked := max(0, min(s.End-s.Start, len(rest), excerptMargin))
	width := max(1, utf8.RuneCountInString(printable(rest[:marked])))
	if len(rest) > excerptMargin {
		rest = rest[:excerptMargin] + "…"
	}
	prefix = printable(prefix)
	indent := strings.Map(func(r rune) rune {
		if r == '\t' {
			return r
		}
		return ' '
	}, prefix)
	return prefix + printable(rest) + "\n" + indent + strings.Repeat("^", width)
}

// printable keeps a file's control characters from reaching the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\t' && (r < ' ' || (r >= 0x7f && r < 0xa0)) {
			return utf8.RuneError
		}
		return r
	}, strings.ToValidUTF8(text, "\uFFFD"))
}
