package syntax

import (
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/source"
)

// keywords can name nothing. Words that Stan reserved later (array, lower,
// offset, tuple and others) are recognised by their context, because old
// programs use them as names.
var keywords = strings.Fields(`for in while if else return break continue target void
	int real vector row_vector matrix`)

var assignments = []string{"=", "+=", "-=", "*=", "/=", ".*=", "./="}

// parseStatements parses declarations and statements in braces.
func (p *parser) parseStatements() []Stmt {
	var stmts []Stmt
	p.braces(func() {
		p.operators = 0
		if p.seesDeclaration() {
			stmts = append(stmts, p.parseDeclarations()...)
		} else {
			stmts = append(stmts, p.parseStatement())
		}
	})
	return stmts
}

func (p *parser) stmtInfo(start source.Span) StmtInfo { return StmtInfo{p.since(start)} }

func (p *parser) parseStatement() Stmt {
	defer p.nest()()
	start := p.peek(0).span
	switch {
	case p.seesDeclaration():
		return &Block{StmtInfo{start}, p.parseDeclarations()}
	case p.sees("{") && !p.seesArrayOutcome():
		return &Block{StmtInfo{start}, p.parseStatements()}
	case p.sees("profile", "(") && p.peek(2).kind == tokString:
		p.pos += 3
		p.expect(")")
		return &Block{p.stmtInfo(start), p.parseStatements()}
	case p.accept(";"):
		return &Block{StmtInfo: StmtInfo{start}}
	case p.accept("if"):
		cond := p.parseParenthesized()
		s := &If{StmtInfo: p.stmtInfo(start), Cond: cond}
		s.Then = p.parseStatement()
		if p.accept("else") {
			s.Else = p.parseStatement()
		}
		return s
	case p.accept("while"):
		cond := p.parseParenthesized()
		return &While{p.stmtInfo(start), cond, p.parseStatement()}
	case p.accept("for"):
		return p.parseFor(start)
	}
	s := p.parseSimple(start)
	if _, prints := s.(*Print); prints && !p.sees(";") {
		p.old(p.since(start), "print(x) or reject(x) with no semicolon", "print(x);")
	} else {
		p.endStatement()
	}
	s.stmt().Span = p.since(start)
	return s
}

// seesArrayOutcome tells `{a, b} ~ ...` from a block.
func (p *parser) seesArrayOutcome() bool {
	const deepest = 8 // keeps the search short in a deep nest of blocks
	for ahead, depth := 0, 0; depth <= deepest; ahead++ {
		t := p.peek(ahead)
		switch {
		case t.text == ";" || t.kind == tokEOF:
			return false
		case t.text == "{":
			depth++
		case t.text == "}":
			depth--
			if depth == 0 {
				return p.peek(ahead+1).text == "~"
			}
		}
	}
	return false
}

func (p *parser) parseParenthesized() Expr {
	p.expect("(")
	e := p.parseExpr()
	if p.sees("=") {
		p.fail(p.unexpected("`)`").WithHint("write == to compare"))
	}
	p.expect(")")
	return e
}

func (p *parser) parseFor(start source.Span) Stmt {
	p.expect("(")
	variable := p.parseSymbol()
	p.expect("in")
	first := p.parseExpr()
	if p.accept(":") {
		last := p.parseExpr()
		p.expect(")")
		return &For{p.stmtInfo(start), variable, first, last, p.parseStatement()}
	}
	p.expect(")")
	return &Foreach{p.stmtInfo(start), variable, first, p.parseStatement()}
}

// parseSimple parses a statement that a semicolon ends, without the semicolon or a span.
func (p *parser) parseSimple(start source.Span) Stmt {
	word := p.peek(0).text
	switch {
	case p.accept("break"):
		return &Break{}
	case p.accept("continue"):
		return &Continue{}
	case p.accept("return"):
		var value Expr
		if !p.sees(";") {
			value = p.parseExpr()
		}
		return &Return{Value: value}
	case p.accept("target", "+="), !p.jacobianDeclared && p.accept("jacobian", "+="):
		return &Increment{Jacobian: word == "jacobian", Value: p.parseExpr()}
	case word == "target" && !p.sees("target", "("):
		p.fail(source.Errorf(start, "target can only be added to").WithHint("write target += ...;"))
	case p.accept("increment_log_prob"):
		p.old(start, "increment_log_prob(x)", "target += x")
		return &Increment{Value: p.parseParenthesized()}
	case slices.Contains([]PrintKind{PrintLine, Reject, FatalError}, PrintKind(word)) && p.accept(word, "("):
		return &Print{Kind: PrintKind(word), Args: p.parseExprs(")")}
	}
	return p.parseExprStatement(start)
}

// parseExprStatement parses the statements that begin with an expression.
func (p *parser) parseExprStatement(start source.Span) Stmt {
	left := p.parsePrefix()
	operator := p.peek(0)
	if p.accept("<", "-") {
		p.old(p.since(operator.span), "<-", "=")
		operator.text = "="
	} else if slices.Contains(assignments, operator.text) {
		p.next()
	}
	if slices.Contains(assignments, operator.text) {
		return &Assign{Target: left, Value: p.parseExpr(), Operator: strings.TrimSuffix(operator.text, "=")}
	}
	left = p.parseInfix(left, precConditional)
	if p.accept("~") {
		return p.parseTilde(start, left)
	}
	if call, ok := left.(*Call); ok && call.Operator == "" {
		return &CallStmt{Call: call}
	}
	root := Root(left)
	if root != nil && p.peek(0).kind == tokName {
		p.fail(source.Errorf(root.Span, "%q is not a type", root.Name).Suggest(root.Name, typeNames()))
	}
	p.fail(p.unexpected("`=` or `~`"))
	return nil
}

func (p *parser) parseTilde(start source.Span, y Expr) Stmt {
	if p.peek(0).kind != tokName {
		p.fail(p.unexpected("a distribution"))
	}
	density := p.parseCall(p.next())
	if density.Bar {
		p.report(source.Errorf(density.Span, "after ~, the arguments are separated by commas alone"))
	}
	density.Args, density.Bar = append([]Expr{y}, density.Args...), true
	density.Span = p.since(start)
	s := &Tilde{Family: density.Name, Density: density}
	if p.accept("T", "[") {
		var t Truncation
		if !p.sees(",") {
			t.Lower = p.parseExpr()
		}
		p.expect(",")
		if !p.sees("]") {
			t.Upper = p.parseExpr()
		}
		p.expect("]")
		if t.Lower != nil || t.Upper != nil {
			s.Truncation = &t
		}
	}
	return s
}
