package library

import (
	"slices"

	"github.com/mixwell/mixwell/internal/engine/dist"
	"github.com/mixwell/mixwell/internal/engine/linalg"
	"github.com/mixwell/mixwell/internal/stan/value"
)

func init() {
	const predictors = "matrix | row_vector, real | vector, vector"
	defineGLM("normal_id_glm_lpdf", "normal", 1, "(real | vector, "+predictors+", real | vector) => real")
	defineGLM("bernoulli_logit_glm_lpmf", "bernoulli_logit", 1, "(ints, "+predictors+") => real")
	defineGLM("binomial_logit_glm_lpmf", "binomial_logit", 2, "(ints, ints, "+predictors+") => real")
	defineGLM("poisson_log_glm_lpmf", "poisson_log", 1, "(ints, "+predictors+") => real")
	defineGLM("neg_binomial_2_log_glm_lpmf", "neg_binomial_2_log", 1, "(ints, "+predictors+", real | vector) => real")
	define("bernoulli_logit_glm_rng", func(c *Call) value.Value {
		eta := c.linearPredictor(0)
		return value.Vector(dist.Lookup("bernoulli_logit").Rand(c.Builder, eta.Len(), eta.Reals()))
	}, "(matrix | row_vector, vector, vector) => array[] int")
	defineDensity("ordered_logistic_glm_lpmf", func(c *Call, s *dist.Summands) {
		n, columns := c.vectorized([]value.Value{c.Args[0], c.timesCoefficients(1, 2)})
		s.AddOrdinal(c.Name, dist.OrderedLogistic, n, columns[0], columns[1], [][]number{c.Args[3].Reals()})
	}, "(ints, matrix | row_vector, vector, vector) => real")
	defineDensity("categorical_logit_glm_lpmf", categoricalGLM, "(ints, matrix | row_vector, vector, matrix) => real")
}

// defineGLM adds a family whose argument at is given as the three arguments x, alpha and beta.
func defineGLM(name, family string, at int, signature string) {
	f := dist.Lookup(family)
	define(name, func(c *Call) value.Value {
		n, columns := c.vectorized(slices.Concat(c.Args[:at], []value.Value{c.linearPredictor(at)}, c.Args[at+3:]))
		keep := c.kept()
		if c.Unnormalized {
			keep = keep&(1<<at-1) | min(keep>>at&7, 1)<<at | keep>>(at+3)<<(at+1)
		}
		s := dist.NewSummands(c.Builder, keep)
		f.AddLogDensity(s, n, columns...)
		c.Notes.Density(f, n, columns)
		if family == "neg_binomial_2_log" {
			s.RegroupAsNegBinomialGLM(n, columns[0], columns[2])
		}
		return value.Scalar(s.Total())
	}, signature)
}

// linearPredictor returns alpha + x·beta from the arguments that begin at x.
func (c *Call) linearPredictor(x int) value.Value {
	sum := Call{Builder: c.Builder, Name: c.Name, Args: []value.Value{c.timesCoefficients(x, x+2), c.Args[x+1]}}
	return sum.Broadcast((*builder).Add)
}

// timesCoefficients returns argument x times the vector beta: a scalar if x is a row vector.
func (c *Call) timesCoefficients(x, beta int) value.Value {
	product := c.predict(x, beta)
	if len(c.Args[x].Dims()) == 1 {
		return value.Scalar(product[0])
	}
	return value.Vector(product)
}

func (c *Call) predict(x, beta int) []number {
	predictors, n, k := c.Matrix(x)
	coefficients, rows, outcomes := c.Matrix(beta)
	if rows != k {
		c.Fail("%s: there are %d predictors, but coefficients for %d", c.Name, k, rows)
	}
	c.Reserve(CheckedSize(c.Builder, c.Name, []int{n, outcomes}))
	return linalg.Multiply(c.Builder, predictors, coefficients, n, k, outcomes)
}

func categoricalGLM(c *Call, s *dist.Summands) {
	y, x, alpha := c.Args[0], c.Args[1], c.Args[2].Reals()
	c.sameSize("intercepts", len(alpha), "columns of coefficients", c.Args[3].Dims()[1])
	logits, k := c.predict(1, 3), len(alpha)
	for i, logit := range logits {
		logits[i] = c.Add(logit, alpha[i%k])
	}
	if len(x.Dims()) == 1 {
		s.AddCategorical(c.Name, dist.Logits, y.Reals(), logits)
		return
	}
	if !y.IsScalar() {
		c.sameSize("outcomes", y.Len(), "rows of predictors", x.Dims()[0])
	}
	for i := range x.Dims()[0] {
		s.AddCategorical(c.Name, dist.Logits, []number{y.At(i)}, logits[i*k:(i+1)*k])
	}
}
