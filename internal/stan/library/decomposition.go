package library

import (
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/linalg"
	"github.com/mixwell/mixwell/internal/stan/types"
	"github.com/mixwell/mixwell/internal/stan/value"
)

// A decomposition gives its factors together as a tuple, and each under a name of its own.
type decomposition struct {
	name     string
	argument types.Kind
	names    []string
	kinds    []types.Kind
	factor   func(c *Call) []value.Value
}

func init() {
	const matrix, vector, complexMatrix, complexVector = types.Matrix, types.Vector, types.ComplexMatrix, types.ComplexVector
	type kinds = []types.Kind
	symmetric, singular := []string{"eigenvectors_sym", "eigenvalues_sym"}, []string{"svd_U", "singular_values", "svd_V"}
	for _, d := range []decomposition{
		{"qr", matrix, []string{"qr_Q", "qr_R"}, kinds{matrix, matrix}, factorQR(false)},
		{"qr_thin", matrix, []string{"qr_thin_Q", "qr_thin_R"}, kinds{matrix, matrix}, factorQR(true)},
		{"eigendecompose_sym", matrix, symmetric, kinds{matrix, vector}, factorSymmetric},
		{"eigendecompose_sym", complexMatrix, symmetric, kinds{complexMatrix, complexVector}, factorHermitian},
		{"eigendecompose", complexMatrix, []string{"eigenvectors", "eigenvalues"}, kinds{complexMatrix, complexVector}, factorEigen},
		{"svd", matrix, singular, kinds{matrix, vector, matrix}, factorSingular},
		{"svd", complexMatrix, singular, kinds{complexMatrix, vector, complexMatrix}, factorComplexSingular},
		{
			"complex_schur_decompose", complexMatrix, []string{"complex_schur_decompose_u", "complex_schur_decompose_t"},
			kinds{complexMatrix, complexMatrix}, factorSchur,
		},
	} {
		d.register()
	}
}

func (d decomposition) register() {
	takes := "(" + d.argument.String() + ") => "
	for k, name := range d.names {
		define(name, func(c *Call) value.Value { return d.factor(c)[k] }, takes+d.kinds[k].String())
	}
	define(d.name, func(c *Call) value.Value { return value.Tuple(d.factor(c)) }, takes+"tuple"+types.List(d.kinds))
}

func factorQR(thin bool) func(c *Call) []value.Value {
	return func(c *Call) []value.Value {
		a, rows, columns := c.Matrix(0)
		inner := rows
		if thin {
			inner = min(rows, columns)
		}
		reflectors, r := linalg.QR(c.Builder, a, rows, columns, inner)
		var q []number
		if c.Name != "qr_R" && c.Name != "qr_thin_R" { // Q may be far larger than R
			c.Reserve(CheckedSize(c.Builder, c.Name, []int{rows, inner}))
			q = reflectors.Q(c.Builder, inner)
		}
		return []value.Value{value.New(q, rows, inner), value.New(r, inner, columns)}
	}
}

func factorSymmetric(c *Call) []value.Value {
	a, n := c.symmetricMatrix(0)
	vectors, values := linalg.SymmetricEigen(c.Builder, a, n, c.Name)
	return []value.Value{value.New(vectors, n, n), value.Vector(values)}
}

func factorSingular(c *Call) []value.Value {
	a, rows, columns := c.Matrix(0)
	u, s, v := linalg.SVD(c.Builder, a, rows, columns, c.Name)
	return []value.Value{value.New(u, rows, len(s)), value.Vector(s), value.New(v, columns, len(s))}
}

func factorSchur(c *Call) []value.Value {
	_, n := c.squareMatrix(0)
	u, t := linalg.Schur(c.Builder, complexes(c.Args[0]), n, linalg.ByModulus, c.Name)
	return []value.Value{complexValue(u, n, n), complexValue(t, n, n)}
}

func factorEigen(c *Call) []value.Value {
	_, n := c.squareMatrix(0)
	vectors, values := linalg.Eigen(c.Builder, complexes(c.Args[0]), n, c.Name)
	return []value.Value{complexValue(vectors, n, n), complexValue(values, n)}
}

// conjugateMirror returns the first argument with the conjugate of its lower triangle above the diagonal.
func (c *Call) conjugateMirror() ([]complexNumber, int) {
	_, n := c.squareMatrix(0)
	a := complexes(c.Args[0])
	for i := range n {
		for j := range i {
			a[j*n+i] = a[i*n+j].Conj(c.Builder)
		}
	}
	return a, n
}

// factorHermitian reads the lower triangle, as Stan does.
func factorHermitian(c *Call) []value.Value {
	a, n := c.conjugateMirror()
	for i := range n {
		a[i*n+i].Im = graph.Zero
	}
	vectors, values := linalg.HermitianEigen(c.Builder, a, n, c.Name)
	return []value.Value{complexValue(vectors, n, n), zipParts(value.Vector(values), value.Int(0))}
}

func factorComplexSingular(c *Call) []value.Value {
	_, rows, columns := c.Matrix(0)
	u, s, v := linalg.ComplexSVD(c.Builder, complexes(c.Args[0]), rows, columns, c.Name)
	if c.Name != "singular_values" && len(s) > 0 {
		c.Require(c.Less(c.Scale(1e-12, s[0]), s[len(s)-1]), c.Name, "a complex matrix must have full rank")
	}
	return []value.Value{complexValue(u, rows, len(s)), value.Vector(s), complexValue(v, columns, len(s))}
}
