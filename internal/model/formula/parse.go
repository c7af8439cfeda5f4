package formula

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mixwell/mixwell/internal/base/lazy"
	"github.com/mixwell/mixwell/internal/base/source"
)

// Limits that keep a formula's recursion and expansion small.
const (
	maxLength = 50_000
	maxDepth  = 100
)

// R's binary operators, from the loosest to the tightest.
var precedence = map[string]int{
	"~": 1, "|": 2, "||": 2, "&": 3, "&&": 3,
	"==": 5, "!=": 5, "<": 5, ">": 5, "<=": 5, ">=": 5,
	"+": 6, "-": 6, "*": 7, "/": 7, "%in%": 8, "%%": 8, "%/%": 8, ":": 9, "^": 11,
}

var prefixPrecedence = map[string]int{"!": 4, "-": 10, "+": 10}

var (
	numberPattern = lazy.Regexp(`^(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?L?`)
	symbolPattern = lazy.Regexp(`^(%in%|%/%|%%|\|\||&&|\*\*|[=!<>]=|[-+*/^:|&<>!~=(),;])`)
)

type parser struct {
	file *source.File
	// token is a name, number or string, or else a symbol, held as an operator without operands.
	token    *expr
	previous *expr
	depth    int
	err      *source.Error
}

func (p *parser) fail(err *source.Error) *expr {
	if p.err == nil {
		p.err = err
	}
	end := len(p.file.Text)
	p.token = &expr{kind: operatorExpr, span: source.Span{File: p.file, Start: end, End: end}}
	return p.token
}

func (p *parser) at(symbol string) bool {
	return p.token.kind == operatorExpr && p.token.text == symbol
}

// next moves on by one token and returns the one that it leaves.
func (p *parser) next() *expr {
	left := p.token
	p.previous = left
	rest := strings.TrimLeftFunc(p.file.Text[left.span.End:], unicode.IsSpace)
	start := len(p.file.Text) - len(rest)
	token := &expr{kind: operatorExpr}
	length := nameLength(rest)
	switch {
	case rest == "":
	case length > 0:
		if after, ok := strings.CutPrefix(rest[length:], "::"); ok {
			length += 2 + nameLength(after)
		}
		token.kind, token.text = nameExpr, rest[:length]
	case strings.ContainsRune("`'\"", rune(rest[0])):
		token.kind = stringExpr
		if rest[0] == '`' {
			token.kind = nameExpr
		}
		token.text, length = unquote(rest)
		if length == 0 {
			p.fail(source.Errorf(source.Span{File: p.file, Start: start, End: len(p.file.Text)}, "the closing %c is missing", rest[0]))
			return left
		}
	case numberPattern().MatchString(rest):
		spelled := numberPattern().FindString(rest)
		token.kind, token.text, length = numberExpr, spelled, len(spelled)
		token.number, _ = strconv.ParseFloat(strings.TrimSuffix(spelled, "L"), 64) // too large is Inf, as in R
	case symbolPattern().MatchString(rest):
		token.text = symbolPattern().FindString(rest)
		length = len(token.text)
		if token.text == "**" {
			token.text = "^"
		}
	default:
		r, size := utf8.DecodeRuneInString(rest)
		p.fail(source.Errorf(source.Span{File: p.file, Start: start, End: start + size}, "%q has no meaning in a formula", r).WithHint(backtickHint))
		return left
	}
	token.span = source.Span{File: p.file, Start: start, End: start + length}
	p.token = token
	return left
}

const backtickHint = "join terms with +, and put a name that has spaces or signs in backticks: `body mass`"

// unquote returns the content and the length of the quoted text at the start
// of text. The length is 0 if the quote is not closed.
func unquote(text string) (string, int) {
	var content []byte
	for i := 1; i < len(text); i++ {
		c := text[i]
		if c == text[0] {
			return string(content), i + 1
		}
		if c == '\\' && i+1 < len(text) {
			i++
			c = text[i]
			switch c {
			case 'n':
				c = '\n'
			case 't':
				c = '\t'
			}
		}
		content = append(content, c)
	}
	return "", 0
}

// expression parses operators that bind at least as tightly as minimum.
func (p *parser) expression(minimum int) *expr {
	p.depth++
	if p.depth > maxDepth {
		return p.fail(source.Errorf(p.token.span, "the formula is nested more than %d deep", maxDepth))
	}
	defer func() { p.depth-- }()
	left := p.operand()
	for p.token.kind == operatorExpr && precedence[p.token.text] >= max(minimum, 1) {
		operator := p.next()
		level := precedence[operator.text]
		if operator.text != "^" { // the only one that groups to the right
			level++
		}
		right := p.expression(level)
		left = &expr{kind: operatorExpr, text: operator.text, args: []*expr{left, right}, span: left.span.To(right.span)}
	}
	return left
}

func (p *parser) operand() *expr {
	if p.token.kind != operatorExpr {
		token := p.next()
		if token.kind == nameExpr && p.at("(") {
			return p.call(token)
		}
		return token
	}
	if level, ok := prefixPrecedence[p.token.text]; ok {
		operator := p.next()
		operand := p.expression(level)
		return &expr{kind: operatorExpr, text: operator.text, args: []*expr{operand}, span: operator.span.To(operand.span)}
	}
	if p.at("(") {
		open := p.next()
		inner := p.expression(0)
		return &expr{kind: bracketExpr, args: []*expr{inner}, span: open.span.To(p.close(open))}
	}
	if p.previous.text == "" {
		return p.fail(source.Errorf(p.token.span, "a formula starts with its response").WithHint("write it as y ~ x"))
	}
	return p.fail(source.Errorf(p.previous.span, "%q must be followed by a column or a value", p.previous.text))
}

func (p *parser) call(name *expr) *expr {
	call := &expr{kind: callExpr, text: name.text}
	open := p.next()
	for more := !p.at(")"); more; {
		arg := p.expression(0)
		if arg.kind == nameExpr && p.at("=") {
			p.next()
			label := arg.text
			arg = p.expression(0)
			arg.label = label
		}
		call.args = append(call.args, arg)
		more = p.at(",")
		if more {
			p.next()
		}
	}
	call.span = name.span.To(p.close(open))
	return call
}

func (p *parser) close(open *expr) source.Span {
	switch {
	case p.at(")"):
		return p.next().span
	case p.at(""):
		return p.fail(source.Errorf(open.span, `this bracket has no closing ")"`)).span
	}
	return p.unexpected().span
}

func (p *parser) unexpected() *expr {
	return p.fail(source.Errorf(p.token.span, "%q was not expected here", p.token.span.Text()).WithHint(backtickHint))
}

// parseList parses expressions that commas, semicolons or new lines separate. name is what errors call the text.
func parseList(name, text string) ([]*expr, error) {
	if len(text) > maxLength {
		return nil, source.Errorf(source.Span{}, "the %s is longer than %d characters", name, maxLength).WithHint(`"." stands for all other columns`)
	}
	file := &source.File{Name: name, Text: text}
	p := &parser{file: file, token: &expr{span: source.Span{File: file}}}
	p.next()
	var list []*expr
	for {
		e := p.expression(0)
		list = append(list, e)
		switch {
		case p.at(",") || p.at(";"):
			p.next()
		case p.at("=") && name == "formula" && !e.isBinary("~"):
			p.fail(needsTilde(e))
		case p.at("="):
			p.fail(source.Errorf(p.token.span, `"=" was not expected here`).WithHint("compare with ==, and give options inside bf(), as in bf(y ~ a * x, a ~ 1, nl = TRUE)"))
		case p.at(""):
		case p.token.kind != nameExpr || !strings.Contains(text[e.span.End:p.token.span.Start], "\n"):
			p.unexpected()
		}
		if p.err != nil {
			return nil, p.err
		}
		if p.at("") {
			return list, nil
		}
	}
}

func needsTilde(e *expr) *source.Error {
	return source.Errorf(e.span, `a formula needs a "~" between the response and the predictors`).WithHint("write it as y ~ x")
}
