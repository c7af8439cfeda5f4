package library

import (
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/linalg"
	"github.com/mixwell/mixwell/internal/stan/types"
	"github.com/mixwell/mixwell/internal/stan/value"
)

// Complex arithmetic, and the functions that exist for complex numbers alone.

type complexNumber = linalg.Complex

func init() {
	defineComplexParts()
	defineComplexOperators()
	for name, f := range map[string]linalg.Analytic{
		"exp": linalg.ComplexExp, "log": linalg.ComplexLog, "log10": linalg.ComplexLog10, "sqrt": linalg.ComplexSqrt,
		"sin": linalg.ComplexSin, "cos": linalg.ComplexCos, "tan": linalg.ComplexTan,
		"sinh": linalg.ComplexSinh, "cosh": linalg.ComplexCosh, "tanh": linalg.ComplexTanh,
		"asin": linalg.ComplexAsin, "acos": linalg.ComplexAcos, "atan": linalg.ComplexAtan,
		"asinh": linalg.ComplexAsinh, "acosh": linalg.ComplexAcosh, "atanh": linalg.ComplexAtanh,
	} {
		defineComplexUnary(name, f.Of)
	}
	defineComplex("prod", func(c *Call) value.Value {
		product := complexNumber{Re: graph.One}
		for _, z := range complexes(c.Args[0]) {
			product = product.Mul(c.Builder, z)
		}
		return complexValue([]complexNumber{product})
	}, reducesReals)
	defineComplex("symmetrize_from_lower_tri", func(c *Call) value.Value {
		a, n := c.conjugateMirror()
		return complexValue(a, n, n)
	}, matrixToMatrix)
	for prefix, inverse := range map[string]bool{"": false, "inv_": true} {
		defineComplex(prefix+"fft", func(c *Call) value.Value {
			return complexValue(linalg.Fourier(c.Builder, complexes(c.Args[0]), 1, inverse), c.typeDims(0)...)
		}, "(vector) => vector")
		defineComplex(prefix+"fft2", func(c *Call) value.Value {
			_, rows, columns := c.Matrix(0)
			z := linalg.Transpose(linalg.Fourier(c.Builder, complexes(c.Args[0]), rows, inverse), rows, columns)
			return complexValue(linalg.Transpose(linalg.Fourier(c.Builder, z, columns, inverse), columns, rows), rows, columns)
		}, matrixToMatrix)
	}
}

func defineComplexUnary(name string, f func(b *builder, z complexNumber) complexNumber) {
	run := func(c *Call) value.Value {
		zs := complexes(c.Args[0])
		for i, z := range zs {
			zs[i] = f(c.Builder, z)
		}
		return complexValue(zs, c.typeDims(0)...)
	}
	defineRule(name, "(complex T) => complex T, element by element", complexTo(types.Kind.Complex), Builtin{Run: run})
	define(name, run, "(complex) => complex") // to which a real is promoted
}

func defineComplexParts() {
	for name, f := range map[string]func(b *builder, z complexNumber) number{
		"get_real": func(_ *builder, z complexNumber) number { return z.Re },
		"get_imag": func(_ *builder, z complexNumber) number { return z.Im },
		"abs":      func(b *builder, z complexNumber) number { return scalarBuiltin("hypot")(b, z.Re, z.Im) },
		"arg":      func(b *builder, z complexNumber) number { return scalarBuiltin("atan2")(b, z.Im, z.Re) },
		"norm":     func(b *builder, z complexNumber) number { return z.Norm(b) },
	} {
		run := func(c *Call) value.Value {
			out := make([]number, c.Args[0].Len()/2)
			for i, z := range complexes(c.Args[0]) {
				out[i] = f(c.Builder, z)
			}
			return value.New(out, c.typeDims(0)...)
		}
		defineRule(name, "(complex T) => T, element by element", complexTo(types.Kind.Real), Builtin{Run: run})
		define(name, run, "(complex) => real")
	}
	defineComplexUnary("conj", func(b *builder, z complexNumber) complexNumber { return z.Conj(b) })
	defineComplexUnary("minus", func(b *builder, z complexNumber) complexNumber { return z.Scale(b, graph.Int(-1)) })
	defineComplexUnary("plus", func(_ *builder, z complexNumber) complexNumber { return z })
	defineComplexUnary("proj", func(b *builder, z complexNumber) complexNumber {
		infinite := b.Or(b.Equal(b.Abs(z.Re), infinity), b.Equal(b.Abs(z.Im), infinity))
		zero := b.Select(b.Less(z.Im, graph.Zero), graph.Const(math.Copysign(0, -1)), graph.Zero)
		return complexNumber{Re: b.Select(infinite, infinity, z.Re), Im: b.Select(infinite, zero, z.Im)}
	})
	define("polar", func(c *Call) value.Value {
		return complexValue([]complexNumber{linalg.ComplexExp.Of(c.Builder, complexNumber{Im: c.Real(1)}).Scale(c.Builder, c.Real(0))})
	}, "(real, real) => complex")
	toComplex := func(c *Call) value.Value {
		parts := slices.Concat(c.Args, []value.Value{value.Int(0), value.Int(0)})
		return zipParts(c.combine(func(_ *builder, re, _ number) number { return re }, parts[0], parts[1]), parts[1])
	}
	define("to_complex", toComplex, "() => complex", "(real) => complex")
	defineRule("to_complex", "(T | real, T | real) => complex T, element by element", func(args []types.Type) (types.Type, bool) {
		t, ok := broadcastShape(args)
		return t.Kind.Complex().Type().Array(t.Depth), ok
	}, Builtin{Run: toComplex})
}

// scalarBuiltin returns the real function of two numbers that is defined under name.
func scalarBuiltin(name string) binary {
	for _, o := range overloads[name] {
		if builtin, ok := o.Impl.(*Builtin); ok && builtin.Scalar != nil {
			return builtin.Scalar
		}
	}
	return nil
}

// complexBroadcast applies f to the elements of two arguments, of which either may be a scalar or real.
func complexBroadcast(f func(x complexNumber, b *builder, y complexNumber) complexNumber) implementation {
	return func(c *Call) value.Value {
		var sides [2][]complexNumber
		for i, arg := range c.Args {
			if !c.Types[i].Kind.IsComplex() {
				arg = zipParts(arg, value.Int(0))
			}
			sides[i] = complexes(arg)
		}
		dims, other := c.typeDims(0), c.typeDims(1)
		if len(dims) == 0 {
			dims = other
		} else if len(other) > 0 && !slices.Equal(dims, other) {
			c.Fail("%s: the sizes must match, but are %s and %s", c.Name, value.FormatDims(dims), value.FormatDims(other))
		}
		out := make([]complexNumber, value.Size(dims))
		for i := range out {
			out[i] = f(sides[0][i%len(sides[0])], c.Builder, sides[1][i%len(sides[1])])
		}
		return complexValue(out, dims...)
	}
}

func defineComplexOperators() {
	const scalars = "(real, real) => real"
	both, left, right := "(V, V) => V"+overMatrices, "(real, V) => V"+overMatrices, "(V, real) => V"+overMatrices
	defineComplex("add", complexBroadcast(complexNumber.Add), scalars, both, left, right)
	defineComplex("subtract", complexBroadcast(complexNumber.Sub), scalars, both, left, right)
	defineComplex("elt_multiply", complexBroadcast(complexNumber.Mul), scalars, both, left, right)
	defineComplex("elt_divide", complexBroadcast(complexNumber.Div), scalars, both, left, right)
	defineComplex("multiply", complexBroadcast(complexNumber.Mul), scalars, left, right)
	defineComplex("divide", complexBroadcast(complexNumber.Div), scalars, left, right)
	defineComplex("multiply", crosswise(multiply), "(matrix, matrix) => matrix", "(matrix, vector) => vector",
		"(row_vector, matrix) => row_vector", "(vector, row_vector) => matrix")
	defineComplex("multiply", conjugatingFirst(crosswise(multiply)), "(row_vector, vector) => real")
	defineComplex("transpose", func(c *Call) value.Value {
		_, rows, columns := c.Matrix(0)
		dims := slices.Clone(c.typeDims(0))
		slices.Reverse(dims)
		return complexValue(linalg.Transpose(complexes(c.Args[0]), rows, columns), dims...)
	}, "(vector) => row_vector", "(row_vector) => vector", matrixToMatrix)
	defineComplex("mdivide_right", func(c *Call) value.Value {
		_, n := c.squareMatrix(1)
		_, m, columns := c.Matrix(0)
		c.mustAgree("the numbers of columns", columns, n)
		x := linalg.ComplexSolve(c.Builder, linalg.Transpose(complexes(c.Args[1]), n, n), linalg.Transpose(complexes(c.Args[0]), m, n), n, m)
		return complexValue(linalg.Transpose(x, n, m), c.typeDims(0)...)
	}, "(V, matrix) => V where V = row_vector | matrix")
	equal := func(c *Call) number {
		return c.And(c.Equal(c.Args[0].At(0), c.Args[1].At(0)), c.Equal(c.Args[0].At(1), c.Args[1].At(1)))
	}
	defineComplex("logical_eq", scalarValued(equal), "(real, real) => int")
	defineComplex("logical_neq", scalarValued(func(c *Call) number { return c.Not(equal(c)) }), "(real, real) => int")
	defineRule("pow", "(complex T | complex, complex T | complex) => complex T, element by element", func(args []types.Type) (types.Type, bool) {
		parts := slices.Clone(args)
		for i := range parts {
			parts[i].Kind = parts[i].Kind.Real()
		}
		t, ok := broadcastShape(parts)
		return t.Kind.Complex().Type().Array(t.Depth), ok && (args[0].Kind.IsComplex() || args[1].Kind.IsComplex())
	}, Builtin{Run: complexBroadcast(complexNumber.Pow)})
}
