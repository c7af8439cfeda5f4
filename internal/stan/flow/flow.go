// Package flow reads a checked Stan program as a statistical model: what each
// value depends on, and which statements are the prior and which the likelihood.
package flow

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/stan/syntax"
)

// Model is the analysis of one program. It takes no account of the order of
// statements: a variable depends on all that is ever assigned to it.
type Model struct {
	Program *syntax.Program
	// Terms are the statements that add to the log density, in order.
	Terms []Term

	depends  map[*syntax.Symbol]inputs
	observed inputs
}

// Term is a statement that adds to the log density.
type Term struct {
	Stmt syntax.Stmt
	// Density is set if the statement adds one density and nothing else: a ~, or
	// target += of an _lpdf or _lpmf. Its first argument is the variate.
	Density *syntax.Call
	// Guards are the conditions and loop ranges that the statement stands under.
	Guards []syntax.Expr
	// Likelihood tells a term that scores data from one that belongs to the prior.
	Likelihood bool
}

// Family returns the name of the term's distribution, or "" without a Density.
func (t Term) Family() string {
	if t.Density == nil {
		return ""
	}
	return t.Density.Name[:strings.LastIndexByte(t.Density.Name, '_')]
}

// Variable returns the variable of which the term's variate is the whole, a
// part or a flattening, or nil.
func (t Term) Variable() *syntax.Symbol {
	if t.Density == nil {
		return nil
	}
	return variableOf(t.Density.Args[0])
}

// variableOf is [Term.Variable] for any variate.
func variableOf(variate syntax.Expr) *syntax.Symbol {
	root := syntax.Root(Unflattened(variate))
	if root != nil {
		return root.Symbol
	}
	return nil
}

// Unflattened returns x for to_vector(x) and its like, and otherwise e.
func Unflattened(e syntax.Expr) syntax.Expr {
	if call, ok := e.(*syntax.Call); ok && slices.Contains([]string{"to_vector", "to_row_vector", "to_array_1d"}, call.Name) {
		return call.Args[0]
	}
	return e
}

// use is how directly a variable enters an expression.
type use int

const (
	asIndex  use = iota + 1 // it only picks elements
	asFactor                // it only multiplies, as a design matrix does
	asValue
)

// inputs holds data variables and parameters, each with its most direct use.
type inputs map[*syntax.Symbol]use

// add reports whether it changed the set.
func (in inputs) add(symbol *syntax.Symbol, how use) bool {
	was := in[symbol]
	in[symbol] = max(was, how)
	return how > was
}

func (in inputs) sorted() []*syntax.Symbol {
	return slices.SortedFunc(maps.Keys(in), func(a, b *syntax.Symbol) int { return cmp.Compare(a.Slot, b.Slot) })
}

// IsParameter reports whether symbol is declared in the parameters block.
func IsParameter(symbol *syntax.Symbol) bool {
	return symbol != nil && symbol.Block == syntax.Parameters
}

// IsData reports whether symbol is declared in the data block.
func IsData(symbol *syntax.Symbol) bool { return symbol != nil && symbol.Block == syntax.Data }

// Analyze reads a checked program.
func Analyze(program *syntax.Program) *Model {
	m := &Model{Program: program, depends: map[*syntax.Symbol]inputs{}, observed: inputs{}}
	for changed := true; changed; {
		changed = false
		for _, block := range program.Blocks {
			walk(block, nil, func(s syntax.Stmt, guards []syntax.Expr) { changed = m.propagate(s, guards) || changed })
		}
	}
	for _, block := range program.Blocks[syntax.TransformedParameters : syntax.Model+1] {
		walk(block, nil, m.collect)
	}
	for i := range m.Terms {
		m.Terms[i].Likelihood = m.scoresData(m.Terms[i])
	}
	for i, t := range m.Terms {
		m.Terms[i].Likelihood = t.Likelihood || t.Density == nil && m.censors(t)
	}
	// Categorical data may enter as nothing but indices.
	if !slices.ContainsFunc(m.Terms, func(t Term) bool { return t.Likelihood }) {
		for i, t := range m.Terms {
			m.Terms[i].Likelihood = t.Density == nil && slices.ContainsFunc(m.Inputs(t.Exprs()...), func(s *syntax.Symbol) bool { return IsData(s) && !s.Type.IsScalar() })
		}
	}
	return m
}

// Inputs returns the data variables and parameters on which the expressions
// depend, in the order of their declarations.
func (m *Model) Inputs(exprs ...syntax.Expr) []*syntax.Symbol { return m.inputsOf(exprs).sorted() }

// Parameters is [Model.Inputs] without the data.
func (m *Model) Parameters(exprs ...syntax.Expr) []*syntax.Symbol {
	return slices.DeleteFunc(m.Inputs(exprs...), IsData)
}

// Observed returns the data variables that the program gives a distribution.
func (m *Model) Observed() []*syntax.Symbol { return m.observed.sorted() }

// Exprs returns all that the term's value depends on.
func (t Term) Exprs() []syntax.Expr {
	exprs, _ := syntax.Parts(t.Stmt)
	return slices.Concat(exprs, t.Guards)
}

func walk(stmts []syntax.Stmt, guards []syntax.Expr, visit func(syntax.Stmt, []syntax.Expr)) {
	for _, s := range stmts {
		visit(s, guards)
		exprs, inner := syntax.Parts(s)
		if len(inner) > 0 {
			walk(inner, slices.Concat(guards, exprs), visit)
		}
	}
}

// propagate reports whether the statement gave a variable a new input.
func (m *Model) propagate(s syntax.Stmt, guards []syntax.Expr) (changed bool) {
	assign := func(symbol *syntax.Symbol, from ...syntax.Expr) {
		if m.depends[symbol] == nil {
			m.depends[symbol] = inputs{}
		}
		for input, how := range m.inputsOf(slices.Concat(from, guards)) {
			changed = m.depends[symbol].add(input, how) || changed
		}
	}
	switch s := s.(type) {
	case *syntax.Decl:
		if s.Init != nil {
			assign(s.Symbol, s.Init)
		}
	case *syntax.Assign:
		for _, symbol := range assigned(s.Target) {
			assign(symbol, s.Target, s.Value)
		}
	case *syntax.For:
		assign(s.Var, s.From, s.To)
	case *syntax.Foreach:
		assign(s.Var, s.Over)
	}
	return changed
}

func assigned(target syntax.Expr) []*syntax.Symbol {
	root := syntax.Root(target)
	if root != nil {
		return []*syntax.Symbol{root.Symbol}
	}
	var symbols []*syntax.Symbol
	for _, item := range syntax.Operands(target) {
		symbols = append(symbols, assigned(item)...)
	}
	return symbols
}

func (m *Model) inputsOf(exprs []syntax.Expr) inputs {
	in := inputs{}
	for _, e := range exprs {
		m.gather(in, e, asValue)
	}
	return in
}

func readsOnlySize(call *syntax.Call) bool {
	return slices.Contains([]string{"size", "rows", "cols", "dims", "num_elements"}, call.Name)
}

func (m *Model) gather(in inputs, e syntax.Expr, how use) {
	multiplies := false
	switch e := e.(type) {
	case *syntax.Ident:
		if IsData(e.Symbol) || IsParameter(e.Symbol) {
			in.add(e.Symbol, how)
		}
		for input, inner := range m.depends[e.Symbol] {
			in.add(input, min(how, inner))
		}
	case *syntax.Call:
		if readsOnlySize(e) {
			return
		}
		multiplies = isProduct(e) && e.Level&syntax.Parameter != 0
	}
	_, indexed := e.(*syntax.Indexed)
	for i, operand := range syntax.Operands(e) {
		switch {
		case indexed && i > 0:
			m.gather(in, operand, asIndex)
		case multiplies && operand.Info().Level&syntax.Parameter == 0:
			m.gather(in, operand, min(how, asFactor))
		default:
			m.gather(in, operand, how)
		}
	}
}

func isProduct(call *syntax.Call) bool {
	return len(call.Args) == 2 && (strings.HasSuffix(call.Name, "multiply") || strings.HasPrefix(call.Name, "mdivide") || call.Name == "dot_product")
}

// IsDensity reports whether the call is of an _lpdf or _lpmf, or of a ~.
func IsDensity(call *syntax.Call) bool {
	return strings.HasSuffix(call.Name, "_lpdf") || strings.HasSuffix(call.Name, "_lpmf")
}

func (m *Model) collect(s syntax.Stmt, guards []syntax.Expr) {
	term := Term{Stmt: s, Guards: guards}
	isTerm := false
	switch s := s.(type) {
	case *syntax.Tilde:
		isTerm, term.Density = true, s.Density
	case *syntax.Increment:
		isTerm = true
		if call, ok := s.Value.(*syntax.Call); ok && IsDensity(call) {
			term.Density = call
		}
	}
	visitCalls(s, func(call *syntax.Call) {
		if IsDensity(call) {
			m.observe(call.Args[0])
		}
		isTerm = isTerm || call.User != nil && strings.HasSuffix(call.Name, "_lp")
	})
	if isTerm {
		m.Terms = append(m.Terms, term)
	}
}

// observe notes the data behind a variate that holds no parameter.
func (m *Model) observe(variate syntax.Expr) {
	symbol := variableOf(variate)
	if IsData(symbol) {
		m.observed.add(symbol, asValue)
		return
	}
	if len(m.Parameters(variate)) > 0 {
		return
	}
	for input, how := range m.inputsOf([]syntax.Expr{variate}) {
		if how == asValue && !input.Type.IsScalar() {
			m.observed.add(input, asValue)
		}
	}
}

// Reads reports whether the generated quantity depends on the data variable.
func (m *Model) Reads(generated, data string) bool {
	for _, decl := range m.Program.Variables(syntax.GeneratedQuantities) {
		for input := range m.depends[decl.Symbol] {
			if decl.Symbol.Name == generated && input.Name == data {
				return true
			}
		}
	}
	return false
}

// VisitCalls visits every call and operator from the transformed data to the model.
func (m *Model) VisitCalls(visit func(*syntax.Call)) {
	syntax.WalkStmts(slices.Concat(m.Program.Blocks[syntax.TransformedData:syntax.Model+1]...), func(s syntax.Stmt) { visitCalls(s, visit) })
}

// visitCalls visits those of one statement, but not of the statements inside it.
func visitCalls(s syntax.Stmt, visit func(*syntax.Call)) {
	exprs, _ := syntax.Parts(s)
	for _, e := range exprs {
		syntax.WalkExpr(e, func(e syntax.Expr) {
			if call, ok := e.(*syntax.Call); ok {
				visit(call)
			}
		})
	}
}
