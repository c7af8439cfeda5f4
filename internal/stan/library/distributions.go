package library

import (
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/engine/dist"
	"github.com/mixwell/mixwell/internal/stan/value"
)

// notInStan names what the families offer but Stan lacks, so that programs may define it themselves.
var notInStan = []string{"binomial_logit_rng", "beta_proportion_cdf", "loglogistic_lcdf", "loglogistic_lccdf"}

func init() {
	for _, f := range dist.Families {
		if f.Name == "wiener" {
			defineWiener(f)
		} else {
			defineFamily(f)
		}
	}
}

func defineFamily(f *dist.Family) {
	variate, density := "reals", "_lpdf"
	if f.Discrete {
		variate, density = "ints", "_lpmf"
	}
	params := slices.Repeat([]string{"reals"}, len(f.Params))
	for k := range f.IntegerParams {
		params[k] = "ints"
	}
	add := func(suffix string, run func(c *Call) value.Value, args []string, result string) {
		if !slices.Contains(notInStan, f.Name+suffix) {
			define(f.Name+suffix, run, "("+strings.Join(args, ", ")+") => "+result)
		}
	}
	args := append([]string{variate}, params...)
	add(density, func(c *Call) value.Value { return familyDensity(c, f, c.Args) }, args, "real")
	if f.HasTails() {
		add("_lcdf", func(c *Call) value.Value { return familyTail(c, f, false, c.Args) }, args, "real")
		add("_lccdf", func(c *Call) value.Value { return familyTail(c, f, true, c.Args) }, args, "real")
		add("_cdf", func(c *Call) value.Value { return familyTail(c, f, false, c.Args).Map(c.Exp) }, args, "real")
	}
	if len(params) == 0 {
		variate = "real"
	}
	add("_rng", func(c *Call) value.Value {
		n, columns := c.vectorized(c.Args)
		draws := f.Rand(c.Builder, n, columns...)
		if c.Result.IsScalar() {
			return value.Scalar(draws[0])
		}
		return value.Vector(draws)
	}, params, variate)
}

// defineWiener adds forms with five, six or eight arguments. The last two may
// add a tolerance, which is ignored: the derivatives here are exact.
func defineWiener(f *dist.Family) {
	for _, n := range []int{5, 6, 8} {
		args := "(reals" + strings.Repeat(", reals", n-1)
		plain, withTolerance := args+") => real", args+", data real) => real"
		densities := []string{plain, withTolerance}
		if n == 5 {
			densities = densities[:1]
		}
		define("wiener_lpdf", func(c *Call) value.Value { return familyDensity(c, f, c.Args[:n]) }, densities...)
		if n != 6 {
			define("wiener_lcdf_unnorm", func(c *Call) value.Value { return familyTail(c, f, false, c.Args[:n]) }, plain, withTolerance)
			define("wiener_lccdf_unnorm", func(c *Call) value.Value { return familyTail(c, f, true, c.Args[:n]) }, plain, withTolerance)
		}
	}
}

func familyDensity(c *Call, f *dist.Family, args []value.Value) value.Value {
	n, columns := c.vectorized(args)
	s := c.summands.Reset(c.Builder, c.kept())
	f.AddLogDensity(s, n, columns...)
	c.Notes.Density(f, n, columns)
	return value.Scalar(s.Total())
}

func familyTail(c *Call, f *dist.Family, upper bool, args []value.Value) value.Value {
	n, columns := c.vectorized(args)
	return value.Scalar(f.LogTail(c.Builder, upper, n, columns...))
}

// kept returns the arguments whose summands a density keeps.
func (c *Call) kept() dist.Args {
	if c.Unnormalized {
		return dist.Args(c.Parameters)
	}
	return dist.Normalized
}

// vectorized returns the elements of each of args and the length that all but
// the scalars among them must share; 1 if there are only scalars. The next call
// overwrites the columns.
func (c *Call) vectorized(args []value.Value) (n int, columns [][]number) {
	var length commonLength
	c.columns, c.scalars = c.columns[:0], c.scalars[:0]
	for i, arg := range args {
		c.scalars = append(c.scalars, arg.Real())
		if arg.IsScalar() {
			c.columns = append(c.columns, c.scalars[i:i+1:i+1])
		} else {
			c.columns = append(c.columns, arg.Reals())
			length.include(c, arg.Len())
		}
	}
	return length.get(), c.columns
}

// commonLength is the length of the arguments that a distribution is vectorised over.
type commonLength struct {
	n    int
	seen bool
}

func (l *commonLength) include(c *Call, n int) {
	if l.seen && n != l.n {
		c.Fail("%s: the arguments must have the same length, but have %d and %d elements", c.Name, l.n, n)
	}
	l.n, l.seen = n, true
}

func (l *commonLength) get() int {
	if !l.seen {
		return 1
	}
	return l.n
}
