package library

import (
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/stan/value"
)

// Covariance functions of Gaussian processes (Rasmussen and Williams 2006, section 4.2).

func init() {
	// Each correlation is a function of the distance in length scales, or of its square.
	stationary("gp_exp_quad_cov", true, -0.5, (*builder).Exp)
	stationary("gp_exponential_cov", false, -1, (*builder).Exp)
	stationary("gp_matern32_cov", false, -math.Sqrt(3), func(b *builder, s number) number {
		return b.Mul(b.Sub(graph.One, s), b.Exp(s))
	})
	stationary("gp_matern52_cov", false, -math.Sqrt(5), func(b *builder, s number) number {
		return b.Mul(b.Add(b.Sub(graph.One, s), b.Scale(1./3, b.Square(s))), b.Exp(s))
	})
	define("gp_periodic_cov", periodicCovariance, kernelSignatures(", real, real, real")...)
	define("gp_dot_prod_cov", func(c *Call) value.Value {
		sigma := c.Real(len(c.Args) - 1)
		c.Check(sigma, graph.NonNegativeFinite, c.Name, "sigma")
		return c.covariance(len(c.Args)-1, func(x, y []number) number { return c.Add(c.Square(sigma), c.Dot(x, y)) })
	}, kernelSignatures(", real")...)
}

func kernelSignatures(parameters string) []string {
	const points = ") => matrix where X = real | vector | row_vector"
	return []string{"(array[] X" + parameters + points, "(array[] X, array[] X" + parameters + points}
}

// covariance tabulates k between the points of the first argument and, if there
// are two sets, those of the second.
func (c *Call) covariance(sets int, k func(x, y []number) number) value.Value {
	xs, ys := c.Args[0], c.Args[sets-1]
	rows, columns, width := xs.Dims()[0], ys.Dims()[0], value.Size(xs.Dims()[1:])
	if rows > 0 && columns > 0 {
		c.mustAgree("the points' dimensions", width, value.Size(ys.Dims()[1:]))
	}
	c.CheckAll(xs, graph.Number, "every coordinate")
	c.CheckAll(ys, graph.Number, "every coordinate")
	out := c.Alloc(rows, columns)
	for i := range rows {
		first := 0
		if sets == 1 {
			first = i // in the order in which a Cholesky factorisation takes them
		}
		for j := first; j < columns; j++ {
			out[i*columns+j] = k(xs.Reals()[i*width:][:width], ys.Reals()[j*width:][:width])
			if sets == 1 {
				out[j*columns+i] = out[i*columns+j]
			}
		}
	}
	return value.New(out, rows, columns)
}

// squaredGaps returns the squared differences between two points, in buffer.
func squaredGaps(b *builder, buffer, x, y []number) []number {
	buffer = buffer[:0]
	for d := range x {
		buffer = append(buffer, b.Square(b.Sub(x[d], y[d])))
	}
	return buffer
}

// stationary defines the kernel σ²·correlation(factor·r), or with r² if squared.
func stationary(name string, squared bool, factor float64, correlation unary) {
	define(name, func(c *Call) value.Value {
		sets := len(c.Args) - 2
		sigma, scales := c.Real(sets), c.Args[sets+1]
		c.Check(sigma, graph.PositiveFinite, name, "the magnitude")
		c.CheckAll(scales, graph.PositiveFinite, "the length scale")
		variance, rates := c.Square(sigma), scales.Map(func(l number) number { return c.Inv(c.Square(l)) })
		// With one length scale, an entry is the distance, often data, times one shared rate.
		rate := graph.Const(factor)
		switch {
		case !scales.IsScalar():
		case squared:
			rate = c.Mul(rate, rates.Real())
		default:
			rate = c.Div(rate, scales.Real())
		}
		var gaps []number
		return c.covariance(sets, func(x, y []number) number {
			if slices.Equal(x, y) {
				return variance
			}
			var r number
			gaps = squaredGaps(c.Builder, gaps, x, y)
			if scales.IsScalar() {
				r = c.Sum(gaps)
			} else {
				c.mustAgree("the points' dimension and the number of length scales", len(x), rates.Len())
				r = c.Dot(gaps, rates.Reals())
			}
			if !squared {
				r = rootOrZero(c.Builder, r)
			}
			return c.Mul(variance, correlation(c.Builder, c.Mul(r, rate)))
		})
	}, append(kernelSignatures(", real, real"),
		"(array[] vector, real, array[] real) => matrix", "(array[] vector, array[] vector, real, array[] real) => matrix")...)
}

func periodicCovariance(c *Call) value.Value {
	sets := len(c.Args) - 3
	for i, subject := range []string{"the magnitude", "the length scale", "the period"} {
		c.Check(c.Real(sets+i), graph.Positive, c.Name, subject)
	}
	variance, rate := c.Square(c.Real(sets)), c.Div(graph.Int(-2), c.Square(c.Real(sets+1)))
	frequency, sin := c.Div(graph.Const(math.Pi), c.Real(sets+2)), scalarBuiltin("sin")
	var gaps []number
	return c.covariance(sets, func(x, y []number) number {
		gaps = squaredGaps(c.Builder, gaps, x, y)
		phase := c.Mul(rootOrZero(c.Builder, c.Sum(gaps)), frequency)
		return c.Mul(variance, c.Exp(c.Mul(rate, c.Square(sin(c.Builder, phase, graph.Zero)))))
	})
}
