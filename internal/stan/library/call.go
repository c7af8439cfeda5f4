package library

import (
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/dist"
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/reparam"
	"github.com/mixwell/mixwell/internal/stan/types"
	"github.com/mixwell/mixwell/internal/stan/value"
)

// MaxElements is the most numbers that one container may hold.
const MaxElements = 1 << 28

// Function is a user's function. It may be called on any builder and, on
// different builders, from several goroutines.
type Function func(b *graph.Builder, args []value.Value) value.Value

// Evaluator is what a builtin may ask of the program that calls it.
type Evaluator interface {
	// Function returns the function passed as argument i of the current call.
	// Argument k of that function counts as a parameter if parameter(k).
	Function(i int, parameter func(k int) bool) Function
	// AddJacobian does jacobian += x.
	AddJacobian(x graph.Real)
	// Reserve charges the program's memory budget for n numbers, or fails.
	Reserve(n int)
}

// Call is one call of a builtin.
type Call struct {
	*graph.Builder
	Evaluator
	Name   string
	Args   []value.Value
	Types  []types.Type // of the arguments; an int may stand for a real
	Result types.Type
	// Unnormalized asks a density to drop the terms that hold no parameter.
	Unnormalized bool
	// Parameters has bit i set if argument i counts as a parameter by its type.
	Parameters uint64
	// Notes hears of the priors and products that make hierarchies. It is often nil.
	Notes *reparam.Notes

	// A loop over the data calls a density once for each row, so these are reused.
	summands dist.Summands
	columns  [][]graph.Real
	scalars  []graph.Real
}

// IsParameter reports whether argument i counts as a parameter by its type,
// which is what decides the terms that Stan drops. Its value may still be known.
func (c *Call) IsParameter(i int) bool { return c.Parameters>>min(i, 63)&1 != 0 }

// Real returns the scalar argument i.
func (c *Call) Real(i int) graph.Real { return c.Args[i].Real() }

// Int returns the value of the int argument i, for sizes and control flow.
func (c *Call) Int(i int) int { return int(c.Need(c.Real(i))) }

// Ints returns the values of the int or array of ints that is argument i.
func (c *Call) Ints(i int) []int {
	ints := make([]int, c.Args[i].Len())
	for k := range ints {
		ints[k] = int(c.Need(c.Args[i].At(k)))
	}
	return ints
}

// Matrix returns the elements and sizes of argument i as a matrix: a vector is
// one column and a row vector one row.
func (c *Call) Matrix(i int) (reals []graph.Real, rows, columns int) {
	v := c.Args[i]
	switch c.Types[i].Kind.Real() {
	case types.Vector:
		return v.Reals(), v.Dims()[0], 1
	case types.RowVector:
		return v.Reals(), 1, v.Dims()[0]
	default:
		return v.Reals(), v.Dims()[0], v.Dims()[1]
	}
}

// Shaped returns the rows × columns matrix reals as the call's real result
// type: a matrix, either kind of vector, or a scalar.
func (c *Call) Shaped(reals []graph.Real, rows, columns int) value.Value {
	switch c.Result.Kind.Rank() {
	case 0:
		return value.Scalar(reals[0])
	case 1:
		return value.Vector(reals)
	}
	return value.New(reals, rows, columns)
}

// Alloc returns zeros for a container of the given sizes, which the program
// chose: it fails if one is negative or the whole is past the limits.
func (c *Call) Alloc(dims ...int) []graph.Real {
	size := CheckedSize(c.Builder, c.Name, dims)
	c.Reserve(size)
	return make([]graph.Real, size)
}

// CheckedSize returns the product of dims, or fails in the name of what.
func CheckedSize(b *graph.Builder, what string, dims []int) int {
	size := 1.0
	for _, d := range dims {
		if d < 0 {
			b.Fail("%s: a size must be at least 0, but is %d", what, d)
		}
		size *= math.Max(1, float64(d))
	}
	if size > MaxElements {
		b.Fail("%s: the size %s is past the limit of %d numbers in one variable", what, value.FormatDims(dims), MaxElements)
	}
	return value.Size(dims)
}

// CheckAll checks every element of v, which subject names in the message.
func (c *Call) CheckAll(v value.Value, d graph.Domain, subject string) {
	for i := range v.Len() {
		c.Check(v.At(i), d, c.Name, subject)
	}
}

// SameDims fails unless the arguments i and j have the same dimensions.
func (c *Call) SameDims(i, j int) {
	x, y := c.Args[i].Dims(), c.Args[j].Dims()
	if !slices.Equal(x, y) {
		c.Fail("%s: the sizes must match, but are %s and %s", c.Name, value.FormatDims(x), value.FormatDims(y))
	}
}

// Broadcast applies f to the elements of the first two arguments, of which
// either may be a scalar.
func (c *Call) Broadcast(f func(b *graph.Builder, x, y graph.Real) graph.Real) value.Value {
	x, y, shape := c.Args[0], c.Args[1], c.Args[0]
	switch {
	case x.IsScalar() && y.IsScalar():
		return value.Scalar(f(c.Builder, x.Real(), y.Real()))
	case x.IsScalar():
		shape = y
	case !y.IsScalar():
		c.SameDims(0, 1)
	}
	out := make([]graph.Real, shape.Len())
	for i := range out {
		out[i] = f(c.Builder, x.At(i), y.At(i))
	}
	return value.New(out, shape.Dims()...)
}
