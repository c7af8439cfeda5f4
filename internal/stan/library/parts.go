package library

import (
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/engine/linalg"
	"github.com/mixwell/mixwell/internal/stan/types"
	"github.com/mixwell/mixwell/internal/stan/value"
)

// A function that is linear, or linear in each of two arguments, gets its
// complex form by running its real form on the real and imaginary parts.

type implementation = func(c *Call) value.Value

// defineLinear adds a function that is linear in its continuous arguments, and its complex form.
func defineLinear(name string, run implementation, signatures ...string) {
	define(name, run, signatures...)
	defineComplex(name, partwise(run), signatures...)
}

// defineBilinear adds a function that is linear in each of two arguments, and its complex form.
func defineBilinear(name string, run implementation, signatures ...string) {
	define(name, run, signatures...)
	defineComplex(name, crosswise(run), signatures...)
}

// defineSquaredNorm adds a sum of squares, and its complex form, which sums squared moduli.
func defineSquaredNorm(name string, run implementation, signatures ...string) {
	define(name, run, signatures...)
	defineComplex(name, func(c *Call) value.Value {
		return zipParts(c.combine((*builder).Add, c.onParts(run, realPart), c.onParts(run, imaginaryPart)), value.Int(0))
	}, signatures...)
}

// defineComplex is define with each real type of the signatures made complex.
func defineComplex(name string, run implementation, signatures ...string) {
	for _, signature := range signatures {
		define(name, run, complexTypes.Replace(signature))
	}
}

var complexTypes = strings.NewReplacer("real", "complex", "row_vector", "complex_row_vector", "vector", "complex_vector", "matrix", "complex_matrix")

const realPart, imaginaryPart = 0, 1

func partOf(z value.Value, part int) value.Value {
	xs := make([]number, z.Len()/2)
	for i := range xs {
		xs[i] = z.At(2*i + part)
	}
	return value.New(xs, z.Dims()[:len(z.Dims())-1]...)
}

// zipParts returns the complex value with these parts, of which im may be a scalar.
func zipParts(re, im value.Value) value.Value {
	zs := make([]linalg.Complex, re.Len())
	for i := range zs {
		zs[i] = linalg.Complex{Re: re.At(i), Im: im.At(i)}
	}
	return complexValue(zs, re.Dims()...)
}

func complexes(z value.Value) []linalg.Complex { return linalg.Pairs(z.Reals()) }

func complexValue(zs []linalg.Complex, dims ...int) value.Value {
	return value.New(linalg.Unpair(zs), slices.Concat(dims, []int{2})...)
}

// onParts runs a real function on one part of each complex argument. Argument i
// gives parts[i], or the last of parts.
func (c *Call) onParts(run implementation, parts ...int) value.Value {
	call := *c
	call.Args, call.Types = slices.Clone(c.Args), slices.Clone(c.Types)
	call.Result.Kind = c.Result.Kind.Real()
	for i, t := range c.Types {
		if t.Kind.IsComplex() {
			call.Args[i], call.Types[i].Kind = partOf(c.Args[i], parts[min(i, len(parts)-1)]), t.Kind.Real()
		}
	}
	return run(&call)
}

// combine applies f to the elements of x and y, of which either may be a scalar.
func (c *Call) combine(f binary, x, y value.Value) value.Value {
	call := *c
	call.Args = []value.Value{x, y}
	return call.Broadcast(f)
}

func partwise(run implementation) implementation {
	return func(c *Call) value.Value {
		if !c.Result.Kind.IsComplex() {
			return run(c)
		}
		return zipParts(c.onParts(run, realPart), c.onParts(run, imaginaryPart))
	}
}

func crosswise(run implementation) implementation {
	return func(c *Call) value.Value {
		return zipParts(
			c.combine((*builder).Sub, c.onParts(run, realPart, realPart), c.onParts(run, imaginaryPart, imaginaryPart)),
			c.combine((*builder).Add, c.onParts(run, realPart, imaginaryPart), c.onParts(run, imaginaryPart, realPart)))
	}
}

// conjugatingFirst gives run the conjugate of the first argument, as Stan's inner products do.
func conjugatingFirst(run implementation) implementation {
	return func(c *Call) value.Value {
		call, z := *c, c.Args[0]
		call.Args = []value.Value{zipParts(partOf(z, realPart), partOf(z, imaginaryPart).Map(c.Neg)), c.Args[1]}
		return run(&call)
	}
}

// complexTo types an element-wise function of one complex argument.
func complexTo(kind func(types.Kind) types.Kind) func([]types.Type) (types.Type, bool) {
	return func(args []types.Type) (types.Type, bool) {
		if len(args) != 1 {
			return types.Type{}, false
		}
		return kind(args[0].Kind).Type().Array(args[0].Depth), args[0].Kind.IsComplex()
	}
}
