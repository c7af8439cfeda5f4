package library

import (
	"math"

	"github.com/mixwell/mixwell/internal/engine/dist"
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/linalg"
	"github.com/mixwell/mixwell/internal/stan/value"
)

func init() {
	for suffix, kind := range map[string]dist.Shares{"": dist.Simplex, "_logit": dist.Logits} {
		defineCategorical(suffix, kind)
	}
	defineOrdinal("ordered_logistic", dist.OrderedLogistic)
	defineOrdinal("ordered_probit", dist.OrderedProbit)
	defineDirichlet()
	for suffix, cholesky := range map[string]bool{"": false, "_cholesky": true} {
		defineMultiNormal(suffix, cholesky)
		defineLKJ(suffix, cholesky)
		defineWishart("wishart"+suffix, dist.Wishart{Cholesky: cholesky})
		defineWishart("inv_wishart"+suffix, dist.Wishart{Cholesky: cholesky, Inverse: true})
	}
	defineDensity("multi_normal_prec_lpdf", func(c *Call, s *dist.Summands) {
		precision := c.factor(2, false)
		m, ys, mus := c.vectorPairs(0, 1, precision.N)
		s.AddMultiNormalPrecision(c.Name, m, ys, mus, precision)
		c.Notes.MultiNormal(m, ys, mus, precision, true)
	}, "(vectors, vectors, matrix) => real")
	defineDensity("lkj_cov_lpdf", func(c *Call, s *dist.Summands) {
		y, n := c.squareMatrix(0)
		c.sameSize("rows", n, "locations", c.Args[1].Len())
		c.sameSize("rows", n, "scales", c.Args[2].Len())
		s.AddLKJCovariance(c.Name, y, n, c.Args[1].Reals(), c.Args[2].Reals(), c.Real(3))
	}, "(matrix, vector, vector, real) => real")
	defineDensity("gaussian_dlm_obs_lpdf", gaussianDLM, "(matrix, matrix, matrix, matrix | vector, matrix, vector, matrix) => real")
}

// defineDensity adds a log density from its summands.
func defineDensity(name string, add func(c *Call, s *dist.Summands), signatures ...string) {
	define(name, func(c *Call) value.Value {
		s := c.summands.Reset(c.Builder, c.kept())
		add(c, s)
		return value.Scalar(s.Total())
	}, signatures...)
}

func defineCategorical(suffix string, kind dist.Shares) {
	defineDensity("categorical"+suffix+"_lpmf", func(c *Call, s *dist.Summands) {
		s.AddCategorical(c.Name, kind, c.Args[0].Reals(), c.Args[1].Reals())
	}, "(ints, vector) => real")
	define("categorical"+suffix+"_rng", func(c *Call) value.Value {
		return value.Scalar(dist.RandCategorical(c.Builder, c.Name, kind, c.Args[0].Reals()))
	}, "(vector) => int")
	defineDensity("multinomial"+suffix+"_lpmf", func(c *Call, s *dist.Summands) {
		c.SameDims(0, 1)
		s.AddMultinomial(c.Name, kind, c.Args[0].Reals(), c.Args[1].Reals())
	}, "(array[] int, vector) => real")
	define("multinomial"+suffix+"_rng", func(c *Call) value.Value {
		return value.Vector(dist.RandMultinomial(c.Builder, c.Name, kind, c.Args[0].Reals(), c.Real(1)))
	}, "(vector, int) => array[] int")
}

func defineOrdinal(name string, o dist.Ordinal) {
	defineDensity(name+"_lpmf", func(c *Call, s *dist.Summands) {
		var length commonLength
		for _, arg := range c.Args[:2] {
			if !arg.IsScalar() {
				length.include(c, arg.Len())
			}
		}
		cuts := c.vectorList(2, &length)
		s.AddOrdinal(c.Name, o, length.get(), c.Args[0].Reals(), c.Args[1].Reals(), cuts)
	}, "(ints, real | vector, vectors) => real")
	define(name+"_rng", func(c *Call) value.Value {
		return value.Scalar(o.Rand(c.Builder, c.Name, c.Real(0), c.Args[1].Reals()))
	}, "(real, vector) => int")
}

func defineDirichlet() {
	defineDensity("dirichlet_lpdf", func(c *Call, s *dist.Summands) {
		dims := c.Args[0].Dims()
		m, thetas, alphas := c.vectorPairs(0, 1, dims[len(dims)-1])
		for i := range m {
			s.AddDirichlet(c.Name, dist.At(thetas, i), dist.At(alphas, i))
		}
	}, "(vectors, vectors) => real")
	define("dirichlet_rng", func(c *Call) value.Value {
		return value.Vector(dist.RandDirichlet(c.Builder, c.Name, c.Args[0].Reals()))
	}, "(vector) => vector")
	defineDensity("dirichlet_multinomial_lpmf", func(c *Call, s *dist.Summands) {
		c.SameDims(0, 1)
		s.AddDirichletMultinomial(c.Name, c.Args[0].Reals(), c.Args[1].Reals())
	}, "(array[] int, vector) => real")
	define("dirichlet_multinomial_rng", func(c *Call) value.Value {
		theta := dist.RandDirichlet(c.Builder, c.Name, c.Args[0].Reals())
		return value.Vector(dist.RandMultinomial(c.Builder, c.Name, dist.Simplex, theta, c.Real(1)))
	}, "(vector, int) => array[] int")
}

func defineMultiNormal(suffix string, cholesky bool) {
	defineDensity("multi_normal"+suffix+"_lpdf", func(c *Call, s *dist.Summands) {
		var covariance dist.Factor
		if cholesky && len(c.Args[0].Dims())+len(c.Args[1].Dims()) == 2 {
			covariance.L, covariance.N = c.squareMatrix(2) // for a single vector, Stan ignores the upper triangle
		} else {
			covariance = c.factor(2, cholesky)
		}
		m, ys, mus := c.vectorPairs(0, 1, covariance.N)
		s.AddMultiNormal(c.Name, m, ys, mus, covariance)
		c.Notes.MultiNormal(m, ys, mus, covariance, false)
	}, "(vectors, vectors, matrix) => real")
	defineDensity("multi_student_t"+suffix+"_lpdf", func(c *Call, s *dist.Summands) {
		scale := c.factor(3, cholesky)
		m, ys, mus := c.vectorPairs(0, 2, scale.N)
		s.AddMultiStudent(c.Name, m, ys, c.Real(1), mus, scale)
		c.Notes.MultiStudent(m, ys, mus, scale, c.Real(1))
	}, "(vectors, real, vectors, matrix) => real")
	defineDensity("multi_gp"+suffix+"_lpdf", func(c *Call, s *dist.Summands) {
		y, rows, columns := c.Matrix(0)
		kernel := c.factor(1, cholesky)
		c.sameSize("columns of the variate", columns, "rows of the kernel", kernel.N)
		c.sameSize("rows of the variate", rows, "inverse scales", c.Args[2].Len())
		s.AddMultiGP(c.Name, y, kernel, c.Args[2].Reals())
	}, "(matrix, matrix, vector) => real")
	draw := func(c *Call, nu number, location int) value.Value {
		scale := c.factor(location+1, cholesky)
		_, mus, _ := c.vectorPairs(location, location, scale.N)
		return value.New(dist.RandMultiStudent(c.Builder, c.Name, nu, mus, scale), c.Args[location].Dims()...)
	}
	define("multi_normal"+suffix+"_rng", func(c *Call) value.Value { return draw(c, graph.Const(math.Inf(1)), 0) }, "(vectors, matrix) => vectors")
	define("multi_student_t"+suffix+"_rng", func(c *Call) value.Value { return draw(c, c.Real(0), 1) }, "(real, vectors, matrix) => vectors")
}

func defineLKJ(suffix string, cholesky bool) {
	defineDensity("lkj_corr"+suffix+"_lpdf", func(c *Call, s *dist.Summands) {
		y := c.factor(0, cholesky)
		if cholesky {
			s.AddFactorJacobian(y, true)
		} else {
			linalg.CheckUnitDiagonal(c.Builder, c.Args[0].Reals(), y.N, c.Name)
		}
		s.AddLKJ(c.Name, y, c.Real(1), dist.First)
	}, "(matrix, real) => real")
	define("lkj_corr"+suffix+"_rng", func(c *Call) value.Value {
		n := c.Int(0)
		c.Reserve(CheckedSize(c.Builder, c.Name, []int{n, n}))
		return c.unfactor(dist.RandLKJ(c.Builder, c.Name, n, c.Real(1)), cholesky)
	}, "(int, real) => matrix")
}

func defineWishart(name string, w dist.Wishart) {
	defineDensity(name+"_lpdf", func(c *Call, s *dist.Summands) {
		c.SameDims(0, 2)
		s.AddWishart(c.Name, w, c.factor(0, w.Cholesky), c.Real(1), c.factor(2, w.Cholesky))
	}, "(matrix, real, matrix) => real")
	define(name+"_rng", func(c *Call) value.Value {
		return c.unfactor(w.Rand(c.Builder, c.Name, c.Real(0), c.factor(1, w.Cholesky)), w.Cholesky)
	}, "(real, matrix) => matrix")
}

func gaussianDLM(c *Call, s *dist.Summands) {
	y, r, steps := c.Matrix(0)
	f, n, columns := c.Matrix(1)
	c.sameSize("rows of y", r, "columns of F", columns)
	c.sameSize("rows of y", r, "rows of V", c.Args[3].Dims()[0])
	c.sameSize("rows of F", n, "elements of m0", c.Args[5].Len())
	d := dist.DLM{N: n, R: r, F: f, M0: c.Args[5].Reals()}
	var size int
	d.G, size = c.squareMatrix(2)
	c.sameSize("rows of F", n, "rows of G", size)
	c.SameDims(2, 4)
	c.SameDims(2, 6)
	d.W, d.C0 = c.Args[4].Reals(), c.Args[6].Reals()
	if len(c.Args[3].Dims()) == 2 {
		d.V, _ = c.squareMatrix(3)
	} else {
		d.V = c.Alloc(r, r)
		for i := range r {
			d.V[i*r+i] = c.Args[3].At(i)
		}
	}
	s.AddDLM(c.Name, y, steps, d)
}

func (c *Call) sameSize(these string, n int, those string, m int) {
	if n != m {
		c.Fail("%s: there are %d %s, but %d %s", c.Name, n, these, m, those)
	}
}

// factor returns argument i, a positive definite matrix or, if cholesky, its factor.
func (c *Call) factor(i int, cholesky bool) dist.Factor {
	a, n := c.squareMatrix(i)
	if cholesky {
		return dist.Factored(c.Builder, c.Name, a, n)
	}
	return dist.Decompose(c.Builder, c.Name, a, n)
}

// unfactor is the reverse of factor.
func (c *Call) unfactor(f dist.Factor, cholesky bool) value.Value {
	if cholesky {
		return value.New(f.L, f.N, f.N)
	}
	return value.New(f.Square(c.Builder), f.N, f.N)
}

// vectorList returns argument i, a vector or an array of them, whose length then counts.
func (c *Call) vectorList(i int, length *commonLength) [][]number {
	arg := c.Args[i]
	if len(arg.Dims()) == 1 {
		return [][]number{arg.Reals()}
	}
	list := make([][]number, arg.Dims()[0])
	length.include(c, len(list))
	for k := range list {
		list[k] = arg.Index(k).Reals()
	}
	return list
}

// vectorPairs returns the arguments i and j, vectors of the given size or arrays of m of them.
func (c *Call) vectorPairs(i, j, size int) (m int, first, second [][]number) {
	var length commonLength
	first, second = c.vectorList(i, &length), c.vectorList(j, &length)
	for _, list := range [][][]number{first, second} {
		if len(list) > 0 && len(list[0]) != size {
			c.Fail("%s: a vector has %d elements where the other arguments call for %d", c.Name, len(list[0]), size)
		}
	}
	return length.get(), first, second
}
