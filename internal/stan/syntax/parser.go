package syntax

import (
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/source"
)

// Limits on a program. They bound the memory and the stack of every later pass.
const (
	MaxProgramBytes = 4 << 20 // with all that it includes
	MaxNesting      = 1000    // of brackets, blocks and else-ifs
	MaxOperators    = 20000   // in one statement
	MaxErrors       = 100     // after which a run stops looking

	includeCost = 1 << 10 // charged per file, so that empty files cannot be included without end
)

// Include returns the file that an #include names.
type Include func(name string) (*source.File, error)

// Parse returns the tree of a program, or source.Errors with all its syntax
// errors. A nil include refuses #include.
func Parse(file *source.File, include Include) (*Program, error) {
	p := &parser{include: include, program: &Program{}}
	p.run(file, p.parseProgram)
	if len(p.errs) > 0 {
		return nil, p.errs
	}
	return p.program, nil
}

type parser struct {
	include Include
	size    int
	tokens  []token
	pos     int
	program *Program
	errs    source.Errors
	// nameLength is set for a lone expression.
	nameLength func(rest string) int

	nesting, operators int
	jacobianDeclared   bool // the word is the user's variable, as it could be before Stan 2.38
}

// A syntax error unwinds the parser with one of these panics.
type (
	abandoned struct{} // to the start of the next statement
	stopped   struct{} // out of Parse
)

// recovering runs parse and reports whether it unwound with a Signal.
func recovering[Signal any](parse func()) (unwound bool) {
	defer func() {
		if r := recover(); r != nil {
			_, unwound = r.(Signal)
			if !unwound {
				panic(r)
			}
		}
	}()
	parse()
	return false
}

func (p *parser) report(e *source.Error) {
	n := len(p.errs)
	if n > 0 && p.errs[n-1].Span == e.Span {
		return
	}
	p.errs = append(p.errs, e)
	if len(p.errs) >= MaxErrors {
		panic(stopped{})
	}
}

func (p *parser) fail(e *source.Error) {
	p.report(e)
	panic(abandoned{})
}

func (p *parser) stop(e *source.Error) {
	p.report(e)
	panic(stopped{})
}

func (p *parser) old(span source.Span, form, today string) { p.program.NoteOld(span, form, today) }

// nest counts one level of recursion, until the function that it returns is called.
func (p *parser) nest() (leave func()) {
	p.nesting++
	if p.nesting > MaxNesting {
		p.stop(source.Errorf(p.peek(0).span, "the program nests more than %d levels deep", MaxNesting))
	}
	return func() { p.nesting-- }
}

func (p *parser) peek(ahead int) token { return p.tokens[min(p.pos+ahead, len(p.tokens)-1)] }

func (p *parser) previous() token { return p.tokens[max(p.pos-1, 0)] }

func (p *parser) next() token {
	t := p.peek(0)
	if t.kind != tokEOF {
		p.pos++
	}
	return t
}

// sees reports whether the coming tokens are texts.
func (p *parser) sees(texts ...string) bool {
	for i, text := range texts {
		if p.peek(i).text != text {
			return false
		}
	}
	return true
}

func (p *parser) accept(texts ...string) bool {
	found := p.sees(texts...)
	if found {
		p.pos += len(texts)
	}
	return found
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.fail(p.unexpected("`" + text + "`"))
	}
}

func (p *parser) unexpected(wanted string) *source.Error {
	found := p.peek(0).describe()
	if p.nameLength != nil && p.peek(0).kind == tokEOF {
		found = "nothing more"
	}
	return source.Errorf(p.peek(0).span, "expected %s, but found %s", wanted, found)
}

// since returns the span from start to the last token taken.
func (p *parser) since(start source.Span) source.Span { return start.To(p.previous().span) }

// endStatement takes a semicolon. One missing at the end of a line is reported
// there, and parsing goes on as if it were present.
func (p *parser) endStatement() {
	if p.accept(";") {
		return
	}
	last := p.previous().span
	if !p.sees("}") && last.Line() == p.peek(0).span.Line() {
		p.fail(p.unexpected("`;`"))
	}
	last.Start = last.End
	p.report(source.Errorf(last, "a `;` is missing here"))
}

// commaList parses items up to and including closer.
func (p *parser) commaList(closer string, item func()) {
	for !p.accept(closer) {
		item()
		if !p.accept(",") && !p.sees(closer) {
			p.fail(p.unexpected("`,` or `" + closer + "`"))
		}
	}
}

// braces parses { item item ... }, and goes on after an item with an error.
func (p *parser) braces(item func()) {
	open := p.peek(0).span
	p.expect("{")
	for !p.accept("}") {
		_, opensBlock := p.blockHead()
		if opensBlock || p.peek(0).kind == tokEOF {
			p.stop(source.Errorf(open, "this `{` is never closed").WithHint("add the matching `}`"))
		}
		start := p.pos
		if recovering[abandoned](item) {
			p.skipStatement(start)
		}
	}
}

// skipStatement moves past the broken statement that begins at token start.
func (p *parser) skipStatement(start int) {
	failedAt, depth := p.pos, 0
	for p.pos = start; p.peek(0).kind != tokEOF && (depth > 0 || !p.sees("}")); {
		text := p.next().text
		switch text {
		case "{":
			depth++
		case "}":
			depth--
		}
		ends := text == ";" || (text == "}" && p.peek(0).kind == tokName)
		if ends && depth == 0 && p.pos > failedAt && !p.sees("else") {
			return
		}
	}
}

// blockHead reports which block the coming tokens open.
func (p *parser) blockHead() (BlockKind, bool) {
	k := slices.IndexFunc(blockNames[:], func(name string) bool {
		return strings.HasPrefix(name, p.peek(0).text) && p.sees(append(strings.Fields(name), "{")...)
	})
	return BlockKind(k), k >= 0
}

func (p *parser) parseProgram() {
	for earliest := Functions; p.peek(0).kind != tokEOF; {
		start := p.peek(0).span
		block, ok := p.blockHead()
		if !ok {
			p.stop(p.notABlock())
		}
		p.accept(strings.Fields(block.String())...)
		if block < earliest {
			p.report(source.Errorf(p.since(start), "the %s block is repeated or out of order", block).
				WithHint("the order is %s", strings.Join(blockNames[:], ", ")))
		}
		earliest = block + 1
		open := p.peek(0).span
		if block == Functions {
			p.braces(p.parseFunction)
		} else {
			p.program.Blocks[block] = p.parseStatements()
		}
		body := p.since(open)
		body.Start, body.End = open.End, max(open.End, body.End-1)
		p.program.Spans[block], p.program.Bodies[block] = p.since(start), body
	}
}

func (p *parser) notABlock() *source.Error {
	e := p.unexpected("a block, such as `data {` or `model {`")
	name := p.peek(0).text
	if name == "}" {
		return e.WithHint("there is one `}` too many")
	}
	if p.peek(1).kind == tokName {
		name += " " + p.peek(1).text
	}
	return e.Suggest(name, blockNames[:])
}
