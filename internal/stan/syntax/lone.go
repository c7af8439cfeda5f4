package syntax

import (
	"strings"

	"github.com/mixwell/mixwell/internal/base/source"
)

// ParseExpr returns the tree of a file that is one expression and nothing else,
// or source.Errors. So that names can be more than Stan allows, nameLength is
// asked at each token how many bytes of the remaining text are a name, if any.
func ParseExpr(file *source.File, nameLength func(rest string) int) (Expr, error) {
	p := &parser{program: &Program{}, nameLength: nameLength}
	var e Expr
	p.run(file, func() {
		recovering[abandoned](func() {
			e = p.parseExpr()
			if p.peek(0).kind != tokEOF {
				p.fail(p.unexpected("an operator or the end of the expression"))
			}
		})
	})
	return e, p.errs.Err()
}

// run scans a file and, if that found no fault, calls parse on its tokens.
func (p *parser) run(file *source.File, parse func()) {
	recovering[stopped](func() {
		(&scanner{parser: p, file: file}).scanFile()
		if len(p.errs) == 0 {
			end := len(strings.TrimRight(file.Text, " \t\r\n"))
			p.tokens = append(p.tokens, token{span: source.Span{File: file, Start: end, End: end}})
			parse()
		}
	})
}

// acceptGivenName takes a name of the kind that only [ParseExpr] allows.
func (s *scanner) acceptGivenName() bool {
	if s.nameLength == nil {
		return false
	}
	length := s.nameLength(s.rest())
	s.at += length
	return length > 0
}
