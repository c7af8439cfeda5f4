package graph

import "math/rand/v2"

// Op names a row of the table of scalar operations.
type Op uint16

// Definition is one row of the table. Operations take up to three arguments;
// the unused ones are 0. Eval, Vector and Draw must return (NaN will do) for
// any input, because a branch that is not taken is still computed.
type Definition struct {
	Name string
	// Eval computes one value.
	Eval func(x, y, z float64) float64
	// Vector, if set, computes len(dst) values faster than a loop over Eval.
	Vector func(dst, x, y, z []float64)
	// Total, if set, computes the sum of the values faster than Vector and a sum.
	Total func(x, y []float64) float64
	// Partial builds the derivative of result with respect to args[i]. It is
	// nil for an operation that is piecewise constant.
	Partial func(b *Builder, args [3]Real, result Real, i int) Real
	// Piece is set for an operation that has jumps or kinks. It builds where the arguments lie among them.
	Piece func(b *Builder, args [3]Real, result Real) Piece
	// Gentle marks a function that has no narrow peak or step: an exponential or a wave.
	Gentle bool
	// Draw replaces Eval in a random operation, which is never shared or folded.
	Draw func(r *rand.Rand, x, y, z float64) float64
}

var table = make([]Definition, firstFreeOp)

// Define adds an operation. Call it while packages initialise.
func Define(d Definition) Op {
	table = append(table, d)
	return Op(len(table) - 1)
}

// Unary describes a function of one argument. derivative receives the argument
// and the result; it and vector may be nil.
func Unary(name string, f func(float64) float64, vector func(dst, x []float64), derivative func(b *Builder, x, result Real) Real) Definition {
	d := Definition{Name: name, Eval: func(x, _, _ float64) float64 { return f(x) }}
	if vector != nil {
		d.Vector = func(dst, x, _, _ []float64) { vector(dst, x) }
	}
	if derivative != nil {
		d.Partial = func(b *Builder, args [3]Real, result Real, _ int) Real { return derivative(b, args[0], result) }
	}
	return d
}

// String returns the operation's name.
func (op Op) String() string { return table[op].Name }
