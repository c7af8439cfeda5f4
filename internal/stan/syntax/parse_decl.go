package syntax

import (
	"maps"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/stan/types"
)

// constrainedTypes gives each constrained type's kind and how many sizes it takes.
// A matrix given one size is square.
var constrainedTypes = map[Constraint]struct {
	kind         types.Kind
	fewest, most int
}{
	Ordered:          {types.Vector, 1, 1},
	PositiveOrdered:  {types.Vector, 1, 1},
	Simplex:          {types.Vector, 1, 1},
	UnitVector:       {types.Vector, 1, 1},
	SumToZeroVector:  {types.Vector, 1, 1},
	SumToZeroMatrix:  {types.Matrix, 2, 2},
	CholeskyCorr:     {types.Matrix, 1, 1},
	CholeskyCov:      {types.Matrix, 1, 2},
	CorrMatrix:       {types.Matrix, 1, 1},
	CovMatrix:        {types.Matrix, 1, 1},
	ColumnStochastic: {types.Matrix, 2, 2},
	RowStochastic:    {types.Matrix, 2, 2},
}

func typeNames() []string {
	names := []string{"array", "tuple"}
	for k := types.Int; k <= types.ComplexMatrix; k++ {
		names = append(names, k.String())
	}
	for constraint := range maps.Keys(constrainedTypes) {
		names = append(names, string(constraint))
	}
	return names
}

func isTypeName(word string) bool {
	_, plain := types.KindNamed(word)
	_, constrained := constrainedTypes[Constraint(word)]
	return plain || constrained || word == "array" || word == "tuple"
}

// seesDeclaration tells `array[2] real x` from `array[2] = x`: a name follows a type.
func (p *parser) seesDeclaration() bool {
	word := p.peek(0).text
	if !isTypeName(word) {
		return false
	}
	if slices.Contains(keywords, word) || (p.sees(word, "<") && !p.sees(word, "<", "-")) {
		return true
	}
	for ahead, depth := 1, 0; ; ahead++ {
		t := p.peek(ahead)
		switch {
		case t.text == "[" || t.text == "(":
			depth++
		case t.text == "]" || t.text == ")":
			depth--
		case depth <= 0 || t.text == ";" || t.kind == tokEOF:
			return t.kind == tokName
		}
	}
}

func (p *parser) parseSymbol() *Symbol {
	t := p.peek(0)
	switch {
	case t.kind != tokName:
		p.fail(p.unexpected("a name"))
	case slices.Contains(keywords, t.text):
		p.fail(source.Errorf(t.span, "%q is a reserved word and cannot be a name", t.text))
	case strings.HasSuffix(t.text, "__"):
		p.report(source.Errorf(t.span, "names that end in __ are reserved for the sampler's output"))
	case t.text == "jacobian":
		p.jacobianDeclared = true
	}
	p.next()
	return &Symbol{Span: t.span, Name: t.text}
}

func (p *parser) parseDeclarations() []Stmt {
	start := p.peek(0).span
	shared := p.parseSizedType()
	var decls []Stmt
	for more := true; more; more = p.accept(",") {
		d := &Decl{Symbol: p.parseSymbol(), Type: shared}
		if p.accept("[") {
			array := *shared
			d.Type = array.inArray(p.parseSizes())
			p.old(p.since(start), "real y[N]", "array[N] real y")
		}
		if p.accept("=") || p.accept("<", "-") {
			d.Init = p.parseExpr()
		}
		d.Span, d.Symbol.Type, d.Symbol.Decl = p.since(start), d.Type.Type, d
		decls = append(decls, d)
	}
	p.endStatement()
	decls[len(decls)-1].stmt().Span = p.since(start)
	return decls
}

func (t *SizedType) inArray(dims []Expr) *SizedType {
	t.ArrayDims, t.Type = append(dims, t.ArrayDims...), t.Type.Array(len(dims))
	return t
}

// parseSizes parses what follows an opening bracket.
func (p *parser) parseSizes() []Expr {
	if p.sees("]") || p.sees(",") {
		p.fail(p.unexpected("a size").WithHint("only the arguments of functions are declared without sizes"))
	}
	return p.parseExprs("]")
}

func (p *parser) parseSizedType() *SizedType {
	defer p.nest()()
	start := p.peek(0).span
	var dims []Expr
	if p.accept("array") {
		p.expect("[")
		dims = p.parseSizes()
	}
	t := &SizedType{}
	if p.accept("tuple", "(") {
		t.Type.Kind = types.Tuple
		p.parseSlots(func() {
			slot := p.parseSizedType()
			t.Slots, t.Type.Slots = append(t.Slots, slot), append(t.Type.Slots, slot.Type)
		})
	} else {
		p.parseNumericType(t)
	}
	t.Span = p.since(start)
	return t.inArray(dims)
}

func (p *parser) parseSlots(slot func()) {
	if p.sees(")") {
		p.fail(p.unexpected("a type"))
	}
	p.commaList(")", slot)
}

func (p *parser) parseNumericType(t *SizedType) {
	name := p.peek(0)
	kind, plain := types.KindNamed(name.text)
	fewest, most := kind.Rank(), kind.Rank()
	if c, ok := constrainedTypes[Constraint(name.text)]; ok {
		t.Constraint, kind, fewest, most = Constraint(name.text), c.kind, c.fewest, c.most
	} else if !plain {
		p.fail(p.unexpected("a type").Suggest(name.text, typeNames()))
	}
	p.next()
	t.Type.Kind = kind
	if p.accept("<") {
		p.parseBounds(t)
		if !plain {
			p.report(source.Errorf(p.since(name.span), "a %s cannot have bounds as well", name.text))
		}
	}
	if p.accept("[") {
		t.Sizes = p.parseSizes()
	}
	if len(t.Sizes) < fewest || len(t.Sizes) > most {
		example := [...]string{"array[N] " + name.text, name.text + "[N]", name.text + "[M, N]"}[most]
		p.fail(source.Errorf(p.since(name.span), "%s takes %s", name.text, [...]string{"no size", "one size", "two sizes"}[most]).
			WithHint("write %s", example))
	}
	if len(t.Sizes) < kind.Rank() {
		t.Sizes = append(t.Sizes, t.Sizes[0])
	}
}

func (p *parser) parseBounds(t *SizedType) {
	start := p.previous().span
	fields := map[string]*Expr{"lower": &t.Lower, "upper": &t.Upper, "offset": &t.Offset, "multiplier": &t.Multiplier}
	p.commaList(">", func() {
		word := p.peek(0).text
		field := fields[word]
		if field == nil {
			p.fail(p.unexpected("lower, upper, offset or multiplier").Suggest(word, slices.Collect(maps.Keys(fields))))
		}
		p.next()
		if *field != nil {
			p.report(source.Errorf(p.previous().span, "%s is given twice", word))
		}
		p.expect("=")
		*field = p.parseTighter(precSum) // a comparison would swallow the closing >
	})
	if (t.Lower != nil || t.Upper != nil) && (t.Offset != nil || t.Multiplier != nil) {
		p.report(source.Errorf(p.since(start), "bounds cannot be combined with an offset or a multiplier"))
	}
}

func (p *parser) parseFunction() {
	f := &Function{Signature: types.Signature{Result: types.Void.Type()}}
	if !p.accept("void") {
		f.Signature.Result = p.parseUnsizedType()
	}
	name := p.parseSymbol()
	f.Name, f.Span = name.Name, name.Span
	p.expect("(")
	p.commaList(")", func() {
		param := types.Param{Data: p.accept("data"), Type: p.parseUnsizedType()}
		symbol := p.parseSymbol()
		symbol.Type = param.Type
		f.Params, f.Signature.Params = append(f.Params, symbol), append(f.Signature.Params, param)
	})
	start := p.peek(0).span
	if p.sees("{") {
		f.Body = &Block{StmtInfo{start}, p.parseStatements()}
	} else if !p.accept(";") {
		f.Body = &Block{StmtInfo{start}, []Stmt{p.parseStatement()}}
	}
	p.program.Functions = append(p.program.Functions, f)
}

func (p *parser) parseUnsizedType() types.Type {
	defer p.nest()()
	start, depth := p.peek(0).span, 0
	if p.accept("array", "[") {
		depth = p.parseDepth()
	}
	var t types.Type
	word := p.peek(0).text
	if kind, ok := types.KindNamed(word); ok {
		p.next()
		t.Kind = kind
	} else if p.accept("tuple", "(") {
		t.Kind = types.Tuple
		p.parseSlots(func() { t.Slots = append(t.Slots, p.parseUnsizedType()) })
	} else if c, ok := constrainedTypes[Constraint(word)]; ok {
		p.fail(source.Errorf(p.peek(0).span, "a function's types have no constraints").WithHint("write %s", c.kind))
	} else {
		p.fail(p.unexpected("a type").Suggest(word, typeNames()))
	}
	if p.sees("<") {
		p.fail(source.Errorf(p.peek(0).span, "a function's types have no bounds"))
	}
	if p.accept("[") {
		depth += p.parseDepth()
		p.old(p.since(start), "real[]", "array[] real")
	}
	return t.Array(depth)
}

// parseDepth parses the commas and the closing bracket of array[,].
func (p *parser) parseDepth() int {
	depth := 1
	for p.accept(",") {
		depth++
	}
	if !p.accept("]") {
		p.fail(source.Errorf(p.peek(0).span, "a function's types have no sizes").
			WithHint("write vector, matrix or array[] real, for example"))
	}
	return depth
}
