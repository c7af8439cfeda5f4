package syntax

import "slices"

// Operands returns the expressions directly inside e.
func Operands(e Expr) []Expr {
	switch e := e.(type) {
	case *Call:
		return e.Args
	case *Logical:
		return []Expr{e.Left, e.Right}
	case *Conditional:
		return []Expr{e.Cond, e.Then, e.Else}
	case *Indexed:
		all := []Expr{e.X}
		for _, index := range e.Indices {
			all = append(all, present(index.At, index.From, index.To)...)
		}
		return all
	case *TupleSlot:
		return []Expr{e.X}
	case *Promote:
		return []Expr{e.X}
	case *ArrayLit:
		return e.Items
	case *RowLit:
		return e.Items
	case *TupleLit:
		return e.Items
	}
	return nil
}

// Parts returns the expressions and the statements directly inside s.
func Parts(s Stmt) ([]Expr, []Stmt) {
	switch s := s.(type) {
	case *Decl:
		return append(s.Type.Exprs(), present(s.Init)...), nil
	case *Assign:
		return []Expr{s.Target, s.Value}, nil
	case *Tilde:
		t := s.Truncation
		if t != nil {
			return present[Expr](s.Density, t.Lower, t.Upper), nil
		}
		return []Expr{s.Density}, nil
	case *Increment:
		return []Expr{s.Value}, nil
	case *CallStmt:
		return []Expr{s.Call}, nil
	case *Print:
		return s.Args, nil
	case *Block:
		return nil, s.Stmts
	case *If:
		return []Expr{s.Cond}, present(s.Then, s.Else)
	case *For:
		return []Expr{s.From, s.To}, []Stmt{s.Body}
	case *Foreach:
		return []Expr{s.Over}, []Stmt{s.Body}
	case *While:
		return []Expr{s.Cond}, []Stmt{s.Body}
	case *Return:
		return present(s.Value), nil
	}
	return nil, nil
}

// Exprs returns the sizes and constraints of t and of its slots.
func (t *SizedType) Exprs() []Expr {
	all := append(append(present(t.Lower, t.Upper, t.Offset, t.Multiplier), t.ArrayDims...), t.Sizes...)
	for _, slot := range t.Slots {
		all = append(all, slot.Exprs()...)
	}
	return all
}

// IsBounded reports whether a flat prior on t is proper.
func (t *SizedType) IsBounded() bool {
	bounded := []Constraint{Simplex, UnitVector, CorrMatrix, CholeskyCorr, ColumnStochastic, RowStochastic}
	return t.Lower != nil && t.Upper != nil || slices.Contains(bounded, t.Constraint)
}

// WalkExpr visits e and then everything inside it.
func WalkExpr(e Expr, visit func(Expr)) {
	visit(e)
	for _, operand := range Operands(e) {
		WalkExpr(operand, visit)
	}
}

// WalkStmts visits each statement and then the statements inside it.
func WalkStmts(stmts []Stmt, visit func(Stmt)) {
	for _, s := range stmts {
		visit(s)
		_, inner := Parts(s)
		WalkStmts(inner, visit)
	}
}

// WalkExprs visits every expression of the statements, and of those inside them.
func WalkExprs(stmts []Stmt, visit func(Expr)) {
	WalkStmts(stmts, func(s Stmt) {
		exprs, _ := Parts(s)
		for _, e := range exprs {
			WalkExpr(e, visit)
		}
	})
}

// Root returns the variable of which e is the whole or a part, or nil if e is computed.
func Root(e Expr) *Ident {
	for {
		switch part := e.(type) {
		case *Ident:
			return part
		case *Indexed:
			e = part.X
		case *TupleSlot:
			e = part.X
		default:
			return nil
		}
	}
}

func present[T comparable](items ...T) []T {
	var absent T
	return slices.DeleteFunc(items, func(item T) bool { return item == absent })
}
