package syntax

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mixwell/mixwell/internal/base/source"
)

type tokenKind int

const (
	tokEOF tokenKind = iota
	tokName
	tokNumber
	tokString
	tokSymbol
)

type token struct {
	kind tokenKind
	text string
	span source.Span
}

func (t token) describe() string {
	if t.kind == tokEOF {
		return "the end of the program"
	}
	return "`" + t.text + "`"
}

// Longer symbols come first, so that the longest match wins. The old `<-` is
// not among them, because x<-1 compares x with -1 inside an expression.
var symbols = strings.Fields(`%/% .*= ./= .* ./ .^ += -= *= /= == != <= >= && ||
	{ } ( ) [ ] < > , ; | + - * / % ^ ' \ ! ? : = ~`)

// scanner cuts one file into tokens, which it adds to the parser's.
type scanner struct {
	*parser
	file      *source.File
	at        int
	including []string // the files whose #include led here
}

func (s *scanner) scanFile() {
	s.size += len(s.file.Text) + includeCost
	if s.size > MaxProgramBytes {
		s.stop(source.Errorf(s.spanFrom(0), "the program is longer than %d MB", MaxProgramBytes>>20).
			WithHint("give large constants as data"))
	}
	if strings.ContainsRune(s.file.Text, 0) {
		s.stop(source.Errorf(s.spanFrom(0), "the file is not UTF-8 text").WithHint("save it as plain text in UTF-8"))
	}
	s.accept("\uFEFF")
	for s.at < len(s.file.Text) {
		s.scanToken()
	}
}

func (s *scanner) scanToken() {
	start, c := s.at, s.file.Text[s.at]
	switch {
	case strings.IndexByte(" \t\r\n\f\v", c) >= 0:
		s.at++
	case c >= utf8.RuneSelf && s.accept("\u00A0"): // the space that text copied from a web page has
	case s.acceptGivenName():
		s.emit(tokName, start)
	case s.accept("//"):
		s.skipUntil("\r\n")
	case s.accept("/*"):
		length := strings.Index(s.rest(), "*/")
		if length < 0 {
			s.stop(source.Errorf(s.spanFrom(start), "this comment is never closed").WithHint("end it with */"))
		}
		s.at += length + len("*/")
	case s.accept("#include") && !isNameByte(s.byteAt(0)):
		s.scanInclude(start)
	case c == '#':
		s.skipUntil("\r\n")
		s.old(s.spanFrom(start), "#", "//")
	case c == '"':
		s.at++
		s.skipUntil("\"\r\n")
		if !s.accept(`"`) {
			s.report(source.Errorf(s.spanFrom(start), "this string is not closed on its line"))
			return
		}
		s.emit(tokString, start)
	case isDigit(c) || (c == '.' && isDigit(s.byteAt(1))):
		s.scanNumber()
		s.emit(tokNumber, start)
	case isNameByte(c) && c != '_':
		s.skipWhile(isNameByte)
		s.emit(tokName, start)
	case slices.ContainsFunc(symbols, s.accept):
		s.emit(tokSymbol, start)
	default:
		s.badCharacter()
	}
}

func (s *scanner) badCharacter() {
	start := s.at
	r, size := utf8.DecodeRuneInString(s.rest())
	s.at += size
	e := source.Errorf(s.spanFrom(start), "the character %q (%U) cannot be used here", r, r)
	switch {
	case r >= utf8.RuneSelf:
		e.Hint = "outside comments and strings, a program is plain ASCII; retype what was pasted from a formatted page"
	case r == '_' || r == '.':
		e.Hint = "a name is a letter followed by letters, digits and underscores"
	case r == '&':
		e.Hint = "write && for \"and\""
	}
	s.report(e)
}

func (s *scanner) scanNumber() {
	digits := func() { s.skipWhile(func(c byte) bool { return isDigit(c) || (c == '_' && isDigit(s.byteAt(1))) }) }
	digits()
	if s.accept(".") {
		digits()
	}
	c, sign := s.byteAt(0), s.byteAt(1)
	if c == 'e' || c == 'E' {
		if isDigit(sign) || ((sign == '+' || sign == '-') && isDigit(s.byteAt(2))) {
			s.at += 2
			digits()
		}
	}
	if !isNameByte(s.byteAt(1)) {
		s.accept("i")
	}
}

func (s *scanner) scanInclude(start int) {
	s.skipWhile(func(c byte) bool { return c == ' ' || c == '\t' })
	closer := " \t"
	switch {
	case s.accept(`"`):
		closer = `"`
	case s.accept("<"):
		closer = ">"
	}
	nameStart := s.at
	s.skipUntil(closer + "\r\n")
	name := s.file.Text[nameStart:s.at]
	s.accept(closer)
	span := s.spanFrom(start)
	switch {
	case s.include == nil:
		s.stop(source.Errorf(span, "#include works only in programs given on the command line").
			WithHint("paste the text of %q here", name))
	case slices.Contains(s.including, name):
		s.stop(source.Errorf(span, "%q includes itself", name))
	}
	file, err := s.include(name)
	if err != nil {
		s.stop(source.Errorf(span, "cannot include %q: %v", name, err))
	}
	(&scanner{parser: s.parser, file: file, including: append(s.including, name)}).scanFile()
}

func (s *scanner) emit(kind tokenKind, start int) {
	s.tokens = append(s.tokens, token{kind, s.file.Text[start:s.at], s.spanFrom(start)})
}

func (s *scanner) spanFrom(start int) source.Span {
	return source.Span{File: s.file, Start: start, End: s.at}
}

func (s *scanner) rest() string { return s.file.Text[s.at:] }

func (s *scanner) byteAt(ahead int) byte {
	if s.at+ahead >= len(s.file.Text) {
		return 0
	}
	return s.file.Text[s.at+ahead]
}

func (s *scanner) accept(text string) bool {
	found := strings.HasPrefix(s.rest(), text)
	if found {
		s.at += len(text)
	}
	return found
}

func (s *scanner) skipWhile(test func(byte) bool) {
	for s.at < len(s.file.Text) && test(s.file.Text[s.at]) {
		s.at++
	}
}

func (s *scanner) skipUntil(stops string) {
	s.skipWhile(func(c byte) bool { return strings.IndexByte(stops, c) < 0 })
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isNameByte(c byte) bool {
	return isDigit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z')
}
