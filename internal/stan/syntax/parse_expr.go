package syntax

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/stan/types"
)

// How tightly operators bind, loosest first.
const (
	precConditional = iota + 1
	precOr
	precAnd
	precEquality
	precComparison
	precSum
	precProduct
	precLeftDivision
	precPower // tighter than a prefix operator, and groups to the right
)

var infixOperators = map[string]struct {
	precedence int
	function   string
}{
	"?": {precConditional, ""}, "||": {precOr, ""}, "&&": {precAnd, ""},
	"==": {precEquality, "logical_eq"}, "!=": {precEquality, "logical_neq"},
	"<": {precComparison, "logical_lt"}, "<=": {precComparison, "logical_lte"},
	">": {precComparison, "logical_gt"}, ">=": {precComparison, "logical_gte"},
	"+": {precSum, "add"}, "-": {precSum, "subtract"},
	"*": {precProduct, "multiply"}, "/": {precProduct, "divide"}, "%": {precProduct, "modulus"},
	".*": {precProduct, "elt_multiply"}, "./": {precProduct, "elt_divide"},
	`\`: {precLeftDivision, "mdivide_left"}, "%/%": {precLeftDivision, "divide"},
	"^": {precPower, "pow"}, ".^": {precPower, "pow"},
}

var prefixOperators = map[string]string{"-": "minus", "+": "plus", "!": "logical_negation"}

// Infix returns the unchecked call `left operator right`.
func Infix(operator string, left, right Expr) *Call {
	span := left.Info().Span.To(right.Info().Span)
	return operatorCall(span, operator, infixOperators[operator].function, left, right)
}

func operatorCall(span source.Span, operator, function string, args ...Expr) *Call {
	return &Call{ExprInfo: ExprInfo{Span: span}, Name: function, NameSpan: span, Operator: operator, Args: args}
}

func (p *parser) info(start source.Span) ExprInfo { return ExprInfo{Span: p.since(start)} }

func (p *parser) parseExpr() Expr { return p.parseTighter(precConditional) }

// parseTighter parses an expression whose operators bind at least as tightly as precedence.
func (p *parser) parseTighter(precedence int) Expr {
	defer p.nest()()
	return p.parseInfix(p.parsePrefix(), precedence)
}

func (p *parser) parseInfix(left Expr, precedence int) Expr {
	for {
		operator := p.peek(0).text
		binds := infixOperators[operator].precedence
		if binds < precedence {
			return left
		}
		p.next()
		p.countOperator()
		start := left.Info().Span
		switch binds {
		case precConditional:
			then := p.parseExpr()
			p.expect(":")
			otherwise := p.parseExpr()
			left = &Conditional{p.info(start), left, then, otherwise}
		case precOr, precAnd:
			right := p.parseTighter(binds + 1)
			left = &Logical{p.info(start), binds == precAnd, left, right}
		default:
			left = Infix(operator, left, p.parseTighter(min(binds+1, precPower)))
		}
	}
}

// countOperator bounds the depth of trees that grow by iteration, as a+b+c does.
func (p *parser) countOperator() {
	p.operators++
	if p.operators > MaxOperators {
		p.stop(source.Errorf(p.previous().span, "the statement has more than %d operators", MaxOperators).
			WithHint("split it, or use a loop"))
	}
}

func (p *parser) parsePrefix() Expr {
	t := p.peek(0)
	if function, ok := prefixOperators[t.text]; ok {
		p.next()
		operand := p.parseTighter(precPower)
		return operatorCall(p.since(t.span), t.text, function, operand)
	}
	for e := p.parsePrimary(); ; p.countOperator() {
		suffix := p.peek(0)
		switch {
		case p.accept("["):
			indices := p.parseIndices()
			e = &Indexed{p.info(t.span), e, indices}
		case p.accept("'"):
			e = operatorCall(p.since(t.span), "'", "transpose", e)
		case suffix.kind == tokNumber && suffix.text[0] == '.':
			slot, err := strconv.Atoi(suffix.text[1:])
			if err != nil {
				return e
			}
			p.next()
			e = &TupleSlot{p.info(t.span), e, slot - 1}
		default:
			return e
		}
	}
}

func (p *parser) parseIndices() []Index {
	var indices []Index
	optional := func() Expr {
		if p.sees(",") || p.sees("]") || p.sees(":") {
			return nil
		}
		return p.parseExpr()
	}
	for more := true; more; more = p.accept(",") {
		first := optional()
		switch {
		case p.accept(":"):
			indices = append(indices, Index{Kind: Range, From: first, To: optional()})
		case first == nil:
			indices = append(indices, Index{Kind: Range})
		default:
			indices = append(indices, Index{At: first})
		}
	}
	p.expect("]")
	return indices
}

func (p *parser) parsePrimary() Expr {
	t := p.peek(0)
	switch {
	case t.kind == tokNumber:
		return p.parseNumber()
	case t.kind == tokString:
		p.next()
		return &String{p.info(t.span), t.text[1 : len(t.text)-1]}
	case p.accept("target", "(", ")"):
		return &Target{p.info(t.span)}
	case p.accept("get_lp", "(", ")"):
		p.old(t.span, "get_lp()", "target()")
		return &Target{p.info(t.span)}
	case t.kind == tokName && !slices.Contains(keywords, t.text):
		p.next()
		if p.sees("(") {
			return p.parseCall(t)
		}
		return &Ident{ExprInfo: p.info(t.span), Name: t.text}
	case p.accept("{"):
		items := p.parseExprs("}")
		return &ArrayLit{p.info(t.span), items}
	case p.accept("["):
		items := p.parseExprs("]")
		return &RowLit{p.info(t.span), items}
	case p.accept("("):
		first := p.parseExpr()
		if p.accept(",") {
			items := append([]Expr{first}, p.parseExprs(")")...)
			return &TupleLit{p.info(t.span), items}
		}
		p.expect(")")
		first.Info().Span = p.since(t.span)
		return first
	}
	p.fail(p.unexpected("an expression"))
	return nil
}

func (p *parser) parseExprs(closer string) []Expr {
	var items []Expr
	p.commaList(closer, func() { items = append(items, p.parseExpr()) })
	return items
}

func (p *parser) parseCall(name token) *Call {
	call := &Call{Name: name.text, NameSpan: name.span}
	p.expect("(")
	if !p.sees(")") {
		call.Args = []Expr{p.parseExpr()}
		call.Bar = p.accept("|")
		if !call.Bar && !p.accept(",") && !p.sees(")") {
			p.fail(p.unexpected("`,` or `)`"))
		}
	}
	call.Args = append(call.Args, p.parseExprs(")")...)
	call.Span = p.since(name.span)
	return call
}

func (p *parser) parseNumber() Expr {
	negated := p.previous().text == "-"
	t := p.next()
	digits, imaginary := strings.CutSuffix(strings.ReplaceAll(t.text, "_", ""), "i")
	value, err := strconv.ParseFloat(digits, 64)
	n := &Number{ExprInfo{Span: t.span, Type: types.Real.Type()}, value}
	switch {
	case err != nil:
		p.report(source.Errorf(t.span, "this number is too large for a real"))
	case imaginary:
		n.Type = types.Complex.Type()
	case !strings.ContainsAny(digits, ".eE"):
		n.Type = types.Int.Type()
		if value > math.MaxInt32 && (!negated || -value < math.MinInt32) {
			p.report(source.Errorf(t.span, "an int can be at most %d", math.MaxInt32).WithHint("add .0 to make it a real"))
		}
	}
	return n
}
