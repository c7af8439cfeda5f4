package types

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// A pattern stands for a set of types. Exactly one of kind, variable and
// options is set. A tuple's slots and a function's parameters are its parts.
type pattern struct {
	depth    int
	data     bool
	kind     Kind
	variable string
	options  []*pattern
	plural   bool // options are a shorthand: one item first, then its containers
	parts    []*pattern
	variadic bool
	result   *pattern
}

// template is a parsed Overload.Signature.
type template struct {
	*pattern
	where map[string]*pattern
}

var plurals = map[string]string{
	"ints":        "int | array[] int",
	"reals":       "real | array[] real | vector | row_vector",
	"vectors":     "vector | array[] vector | row_vector | array[] row_vector",
	"row_vectors": "row_vector | array[] row_vector",
}

var (
	signatureToken = regexp.MustCompile(`\w+|=>|\.\.\.|\[,*\]|\S`)
	templates      sync.Map // signature text to *template; parsed on first use, so that start-up stays quick
)

func parseTemplate(text string) (*template, error) {
	if cached, ok := templates.Load(text); ok {
		return cached.(*template), nil
	}
	p := newPatternParser(text)
	t := &template{pattern: p.single(), where: map[string]*pattern{}}
	for more := p.accept("where"); more; more = p.accept(",") {
		name := p.next()
		p.expect("=")
		t.where[name] = p.union()
	}
	if p.failed || len(p.tokens) > 0 || t.kind != Function {
		return nil, fmt.Errorf("malformed signature %q", text)
	}
	templates.Store(text, t)
	return t, nil
}

type patternParser struct {
	tokens []string
	failed bool
}

func newPatternParser(text string) *patternParser {
	return &patternParser{tokens: signatureToken.FindAllString(text, -1)}
}

func (p *patternParser) next() string {
	if p.failed || len(p.tokens) == 0 {
		p.failed = true
		return ""
	}
	token := p.tokens[0]
	p.tokens = p.tokens[1:]
	return token
}

func (p *patternParser) accept(token string) bool {
	return !p.failed && len(p.tokens) > 0 && p.tokens[0] == token && p.next() != ""
}

func (p *patternParser) expect(token string) {
	if !p.accept(token) {
		p.failed = true
	}
}

func (p *patternParser) union() *pattern {
	options := []*pattern{p.single()}
	for p.accept("|") {
		options = append(options, p.single())
	}
	if len(options) == 1 {
		return options[0]
	}
	return &pattern{options: options}
}

func (p *patternParser) single() *pattern {
	token := p.next()
	if kind, ok := KindNamed(token); ok {
		return &pattern{kind: kind}
	}
	switch {
	case token == "void":
		return &pattern{kind: Void}
	case token == "array":
		brackets := p.next()
		item := p.single()
		item.depth += len(brackets) - 1
		p.failed = p.failed || !strings.HasPrefix(brackets, "[")
		return item
	case token == "tuple":
		p.expect("(")
		return p.list(Tuple)
	case token == "(":
		function := p.list(Function)
		p.expect("=>")
		function.result = p.single()
		return function
	case plurals[token] != "":
		plural := newPatternParser(plurals[token]).union()
		plural.plural = true
		return plural
	case len(token) == 1 && token >= "A" && token <= "Z":
		return &pattern{variable: token}
	}
	p.failed = true
	return &pattern{}
}

// list parses up to and including the closing parenthesis.
func (p *patternParser) list(kind Kind) *pattern {
	list := &pattern{kind: kind}
	if p.accept(")") {
		return list
	}
	for more := true; more; more = p.accept(",") {
		list.variadic = p.accept("...")
		if list.variadic {
			break
		}
		data := p.accept("data")
		part := p.union()
		part.data = data
		list.parts = append(list.parts, part)
	}
	p.expect(")")
	return list
}
