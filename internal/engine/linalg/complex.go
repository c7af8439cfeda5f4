package linalg

import (
	"fmt"
	"math"
	"math/cmplx"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"gonum.org/v1/gonum/dsp/fourier"
)

// Complex is a complex number on a graph.
type Complex struct{ Re, Im graph.Real }

var complexOne = Complex{Re: graph.One}

// Pairs returns the complex numbers whose parts alternate in xs.
func Pairs(xs []graph.Real) []Complex {
	zs := make([]Complex, len(xs)/2)
	for i := range zs {
		zs[i] = Complex{xs[2*i], xs[2*i+1]}
	}
	return zs
}

// Unpair undoes Pairs.
func Unpair(zs []Complex) []graph.Real {
	xs := make([]graph.Real, 0, 2*len(zs))
	for _, z := range zs {
		xs = append(xs, z.Re, z.Im)
	}
	return xs
}

// Add returns z + w.
func (z Complex) Add(b *graph.Builder, w Complex) Complex {
	return Complex{b.Add(z.Re, w.Re), b.Add(z.Im, w.Im)}
}

// Sub returns z - w.
func (z Complex) Sub(b *graph.Builder, w Complex) Complex {
	return Complex{b.Sub(z.Re, w.Re), b.Sub(z.Im, w.Im)}
}

// Mul returns z·w.
func (z Complex) Mul(b *graph.Builder, w Complex) Complex {
	return Complex{b.Sub(b.Mul(z.Re, w.Re), b.Mul(z.Im, w.Im)), b.Add(b.Mul(z.Re, w.Im), b.Mul(z.Im, w.Re))}
}

// Div returns z/w.
func (z Complex) Div(b *graph.Builder, w Complex) Complex {
	if w.Im == graph.Zero {
		return Complex{b.Div(z.Re, w.Re), b.Div(z.Im, w.Re)}
	}
	return z.Mul(b, complexInverse.Of(b, w))
}

// Pow returns the principal value of z to the power w, and 0 for z = 0.
func (z Complex) Pow(b *graph.Builder, w Complex) Complex {
	zero := z.isZero(b)
	power := ComplexExp.Of(b, w.Mul(b, ComplexLog.Of(b, Complex{b.Select(zero, graph.One, z.Re), z.Im})))
	return power.Scale(b, b.Or(b.Not(zero), w.isZero(b)))
}

func (z Complex) isZero(b *graph.Builder) graph.Real { return b.And(b.Not(z.Re), b.Not(z.Im)) }

// Scale returns z times a real.
func (z Complex) Scale(b *graph.Builder, x graph.Real) Complex {
	return Complex{b.Mul(z.Re, x), b.Mul(z.Im, x)}
}

// Conj returns the conjugate of z.
func (z Complex) Conj(b *graph.Builder) Complex { return Complex{z.Re, b.Neg(z.Im)} }

// Norm returns the squared modulus of z.
func (z Complex) Norm(b *graph.Builder) graph.Real { return b.Add(b.Square(z.Re), b.Square(z.Im)) }

// Analytic is a differentiable function of a complex number.
type Analytic struct{ re, im graph.Op }

// Of returns f(z).
func (f Analytic) Of(b *graph.Builder, z Complex) Complex {
	return Complex{b.Apply(f.re, z.Re, z.Im), b.Apply(f.im, z.Re, z.Im)}
}

// analytic defines a function from its values and its derivative, which gives
// all four partials by the Cauchy-Riemann equations.
func analytic(name string, f func(complex128) complex128, derivative func(b *graph.Builder, z Complex) Complex) Analytic {
	return Analytic{
		re: graph.Define(graph.Definition{
			Name: "real_" + name, Eval: func(x, y, _ float64) float64 { return real(f(complex(x, y))) },
			Partial: func(b *graph.Builder, args [3]graph.Real, _ graph.Real, i int) graph.Real {
				d := derivative(b, Complex{args[0], args[1]})
				return []graph.Real{d.Re, b.Neg(d.Im)}[i]
			},
		}),
		im: graph.Define(graph.Definition{
			Name: "imag_" + name, Eval: func(x, y, _ float64) float64 { return imag(f(complex(x, y))) },
			Partial: func(b *graph.Builder, args [3]graph.Real, _ graph.Real, i int) graph.Real {
				d := derivative(b, Complex{args[0], args[1]})
				return []graph.Real{d.Im, d.Re}[i]
			},
		}),
	}
}

// The elementary functions, on their principal branches.
var (
	ComplexExp, ComplexLog, ComplexLog10, ComplexSqrt Analytic
	ComplexSin, ComplexCos, ComplexTan                Analytic
	ComplexSinh, ComplexCosh, ComplexTanh             Analytic
	ComplexAsin, ComplexAcos, ComplexAtan             Analytic
	ComplexAsinh, ComplexAcosh, ComplexAtanh          Analytic

	complexInverse Analytic
)

func init() {
	type slope = func(b *graph.Builder, z Complex) Complex
	// of and over give the derivatives scale·g(z) and scale/g(z)ᵖ. They take
	// pointers because a function's derivative may be defined after it.
	of := func(scale float64, g *Analytic) slope {
		return func(b *graph.Builder, z Complex) Complex { return g.Of(b, z).Scale(b, graph.Const(scale)) }
	}
	over := func(scale float64, p int, inner slope) slope {
		return func(b *graph.Builder, z Complex) Complex {
			w := complexInverse.Of(b, inner(b, z))
			if p == 2 {
				w = w.Mul(b, w)
			}
			return w.Scale(b, graph.Const(scale))
		}
	}
	same := func(_ *graph.Builder, z Complex) Complex { return z }
	// The derivative of an inverse function is 1/g'(f(z)), which follows f's branch.
	after := func(g, f *Analytic) slope {
		return func(b *graph.Builder, z Complex) Complex { return g.Of(b, f.Of(b, z)) }
	}
	onePlusSquare := func(sign int) slope {
		return func(b *graph.Builder, z Complex) Complex {
			return complexOne.Add(b, z.Mul(b, z).Scale(b, graph.Int(sign)))
		}
	}
	complexInverse = analytic("inverse", func(z complex128) complex128 { return 1 / z }, over(-1, 2, same))
	ComplexExp = analytic("exp", cmplx.Exp, of(1, &ComplexExp))
	ComplexLog = analytic("log", cmplx.Log, over(1, 1, same))
	ComplexLog10 = analytic("log10", cmplx.Log10, over(math.Log10E, 1, same))
	ComplexSqrt = analytic("sqrt", cmplx.Sqrt, over(0.5, 1, of(1, &ComplexSqrt)))
	ComplexSin = analytic("sin", cmplx.Sin, of(1, &ComplexCos))
	ComplexCos = analytic("cos", cmplx.Cos, of(-1, &ComplexSin))
	ComplexTan = analytic("tan", cmplx.Tan, over(1, 2, of(1, &ComplexCos)))
	ComplexSinh = analytic("sinh", cmplx.Sinh, of(1, &ComplexCosh))
	ComplexCosh = analytic("cosh", cmplx.Cosh, of(1, &ComplexSinh))
	ComplexTanh = analytic("tanh", cmplx.Tanh, over(1, 2, of(1, &ComplexCosh)))
	ComplexAsin = analytic("asin", cmplx.Asin, over(1, 1, after(&ComplexCos, &ComplexAsin)))
	ComplexAcos = analytic("acos", cmplx.Acos, over(-1, 1, after(&ComplexSin, &ComplexAcos)))
	ComplexAtan = analytic("atan", cmplx.Atan, over(1, 1, onePlusSquare(1)))
	ComplexAsinh = analytic("asinh", cmplx.Asinh, over(1, 1, after(&ComplexCosh, &ComplexAsinh)))
	ComplexAcosh = analytic("acosh", cmplx.Acosh, over(1, 1, after(&ComplexSinh, &ComplexAcosh)))
	ComplexAtanh = analytic("atanh", cmplx.Atanh, over(1, 1, onePlusSquare(-1)))
}

// ComplexSolve is [Solve] for complex matrices, as a real system of twice the order.
func ComplexSolve(b *graph.Builder, a, y []Complex, n, m int) []Complex {
	system, sides := make([]graph.Real, 4*n*n), make([]graph.Real, 2*n*m)
	for at, z := range a {
		top := at/n*2*n + at%n
		bottom := top + 2*n*n
		system[top], system[top+n], system[bottom], system[bottom+n] = z.Re, b.Neg(z.Im), z.Im, z.Re
	}
	for at, z := range y {
		sides[at], sides[n*m+at] = z.Re, z.Im
	}
	return Pairs(Transpose(Solve(b, system, sides, 2*n, m), 2, n*m))
}

// Fourier returns the discrete Fourier transform of each of the rows of z, or its inverse.
func Fourier(b *graph.Builder, z []Complex, rows int, inverse bool) []Complex {
	if len(z) == 0 {
		return nil
	}
	n := len(z) / rows
	return Pairs(b.Call(fmt.Sprint("fourier", n, inverse), 2*len(z), func(graph.Env) graph.Routine {
		return &fourierTransform{fourier.NewCmplxFFT(n), make([]complex128, n), inverse}
	}, Unpair(z)))
}

type fourierTransform struct {
	plan    *fourier.CmplxFFT
	row     []complex128
	inverse bool
}

func (f *fourierTransform) Forward(in [][]float64, out []float64) error {
	f.apply(out, in[0], f.inverse)
	return nil
}

// Backward applies the conjugate transpose, which is the transform in the other direction.
func (f *fourierTransform) Backward(_ [][]float64, _, adjoint []float64, inAdjoint [][]float64) {
	f.apply(inAdjoint[0], adjoint, !f.inverse)
}

func (f *fourierTransform) apply(out, in []float64, backwards bool) {
	scale := 1.0
	if f.inverse {
		scale /= float64(len(f.row))
	}
	for start := 0; start < len(in); start += 2 * len(f.row) {
		loadComplex(f.row, in[start:])
		if backwards {
			f.plan.Sequence(f.row, f.row)
		} else {
			f.plan.Coefficients(f.row, f.row)
		}
		storeComplex(out[start:], f.row, scale)
	}
}

func loadComplex(zs []complex128, parts []float64) {
	for i := range zs {
		zs[i] = complex(parts[2*i], parts[2*i+1])
	}
}

func storeComplex(parts []float64, zs []complex128, scale float64) {
	for i, z := range zs {
		parts[2*i], parts[2*i+1] = scale*real(z), scale*imag(z)
	}
}
