package graph

// Piece says where the arguments of an operation lie among its jumps and kinks.
type Piece struct {
	Index    Real // is constant between two of them, and changes at each
	Position Real // is smooth, and has a fixed value at each
}

func comparisonPiece(b *Builder, args [3]Real, result Real) Piece {
	return Piece{result, b.Sub(args[0], args[1])}
}

// crossingPiece is for a kink where the first two arguments are equal.
func crossingPiece(b *Builder, args [3]Real, _ Real) Piece {
	return comparisonPiece(b, args, b.Less(args[0], args[1]))
}

// Regularity is how a value varies with one input, such as time, between its jumps and kinks.
type Regularity uint8

// The regularities, of which each includes those before it.
const (
	Constant Regularity = iota
	Affine
	Gentle // sums and products of powers, exponentials and waves
	Curved // smooth, but perhaps with a narrow peak
	Broken // with jumps or kinks that two equal indices of its pieces do not rule out between them
)

// Variation is how a computation varies with one input.
type Variation struct {
	Regularity Regularity
	// Pieces are those that depend on the input and not on the state, each after those that it reads.
	Pieces []Piece
	// Moving reports whether any of them depends on a further input.
	Moving bool
}

// dependence is what one node reads.
type dependence struct {
	regularity   Regularity
	state, other bool
}

// Variation returns how outputs vary with the input x, while the inputs in state change with it in some unknown way.
func (b *Builder) Variation(outputs []Real, x Real, state []Real) (v Variation) {
	if b.eager {
		return Variation{Regularity: Broken}
	}
	uses := b.countUses(outputs)
	reads := make([]dependence, len(uses))
	for id := ref(0); int(id) < len(uses) && b.node(id).op == opInput; id++ {
		reads[id].other = true
	}
	for _, y := range state {
		reads[y.id()] = dependence{state: true}
	}
	reads[x.id()] = dependence{regularity: Affine}
	for id := range ref(len(uses)) {
		n, d := *b.node(id), &reads[id]
		if uses[id] == 0 || n.op == opInput {
			continue
		}
		b.eachOperand(id, func(operand ref) {
			r := reads[operand]
			*d = dependence{max(d.regularity, r.regularity), d.state || r.state, d.other || r.other}
		})
		if d.regularity == Constant {
			continue
		}
		piece := table[n.op].Piece
		if piece != nil {
			if d.state || d.regularity > Affine || b.unrolled {
				v.Regularity = Broken
			}
			if !d.state {
				args := [3]Real{b.real(n.x), b.real(n.y), b.real(n.z)}
				v.Pieces, v.Moving = append(v.Pieces, piece(b, args, nodeReal(id))), v.Moving || d.other
			}
		}
		d.regularity = b.regularityOf(&n, d.regularity, reads)
		v.Regularity = max(v.Regularity, d.regularity)
	}
	return v
}

// regularityOf returns the regularity of a node, given the highest among its operands.
func (b *Builder) regularityOf(n *node, highest Regularity, reads []dependence) Regularity {
	varies := func(i int) bool { return n.all()[i] >= 0 && reads[n.all()[i]].regularity != Constant }
	d := &table[n.op]
	switch n.op {
	case opCheck:
		return Constant
	case opCall:
		if b.calls[n.callIndex()].outputs == 0 {
			return Constant
		}
		return Broken // a routine may branch unseen
	case opLinear, opAdd, opSub, opSelect, opMin, opMax, opPeak, opAbs, opNonNegative, opResult:
		return highest
	case opMul, opSquare:
		if n.op == opSquare || varies(0) && varies(1) {
			return max(highest, Gentle)
		}
		return highest
	}
	switch {
	case (n.op == opDiv || d.Piece != nil && d.Partial != nil) && !varies(1): // a quotient or a remainder
		return highest
	case n.op == opLookup, n.op == opEqual, d.Piece != nil && d.Partial == nil:
		return Constant
	case d.Gentle && highest == Affine:
		return Gentle
	}
	return max(highest, Curved)
}

// ForgetEffects drops the checks and effects so far, and so takes the rounds of loops as enough.
// It is for a program that looks at some intermediate values of a computation that is also run whole.
func (b *Builder) ForgetEffects() { b.effects, b.unrolled = nil, false }
