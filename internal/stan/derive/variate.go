package derive

import (
	"strings"

	"github.com/mixwell/mixwell/internal/stan/flow"
	"github.com/mixwell/mixwell/internal/stan/syntax"
)

// inverses undoes the functions by which a response is commonly transformed.
var inverses = map[string]string{"log": "exp(%s)", "log1p": "expm1(%s)", "log10": "pow(10, %s)", "log2": "exp2(%s)", "logit": "inv_logit(%s)"}

// variate is what a density is of.
type variate struct {
	// symbol is the variable that is drawn, or nil, and part the piece of it, or
	// of transformed data that has its shape.
	symbol *syntax.Symbol
	part   syntax.Expr
	// inverse, if not empty, formats the expression that takes a draw to the symbol's scale.
	inverse string
}

// variateOf sees through one transformation of data, be it written in the
// statement, as in log(y) ~, or in the transformed data.
func variateOf(m *flow.Model, t flow.Term) variate {
	if t.Density == nil {
		return variate{}
	}
	v := variate{symbol: t.Variable(), part: flow.Unflattened(t.Density.Args[0])}
	var direct variate
	direct.symbol, direct.part, direct.inverse = transformedData(v.part)
	if direct.symbol != nil {
		return direct
	}
	if v.symbol == nil || v.symbol.Block != syntax.TransformedData {
		return v
	}
	// It must be defined once, element for element.
	definitions, through := 0, variate{}
	eachAssignment(m.Program.Blocks[syntax.TransformedData], v.symbol, func(indices string, value syntax.Expr) {
		data, part, inverse := transformedData(value)
		definitions++
		if data != nil && data.Type.Equal(v.symbol.Type) && indicesOf(part) == indices {
			through = variate{data, v.part, inverse}
		}
	})
	if definitions != 1 {
		return variate{}
	}
	return through
}

// eachAssignment visits every value that the statements give to a variable or, with indices, to a part of it.
func eachAssignment(stmts []syntax.Stmt, symbol *syntax.Symbol, visit func(indices string, value syntax.Expr)) {
	syntax.WalkStmts(stmts, func(s syntax.Stmt) {
		if decl, ok := s.(*syntax.Decl); ok && decl.Symbol == symbol && decl.Init != nil {
			visit("", decl.Init)
		}
		if assign, ok := s.(*syntax.Assign); ok && syntax.Root(assign.Target) != nil && syntax.Root(assign.Target).Symbol == symbol {
			visit(indicesOf(assign.Target), assign.Value)
		}
	})
}

// transformedData matches an invertible function of a piece of real data.
func transformedData(e syntax.Expr) (data *syntax.Symbol, part syntax.Expr, inverse string) {
	call, ok := e.(*syntax.Call)
	if !ok || call.User != nil || len(call.Args) != 1 || inverses[call.Name] == "" {
		return nil, nil, ""
	}
	root := syntax.Root(call.Args[0])
	if root != nil && flow.IsData(root.Symbol) && root.Type.IsContinuous() {
		return root.Symbol, call.Args[0], inverses[call.Name]
	}
	return nil, nil, ""
}

func indicesOf(part syntax.Expr) string {
	return strings.TrimPrefix(text(part), syntax.Root(part).Name)
}
