package library

import (
	"math"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/latent"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/stan/types"
	"github.com/mixwell/mixwell/internal/stan/value"
)

// The embedded Laplace approximation. A call's arguments are those of the
// likelihood, then the Hessian's block size, the covariance function, a tuple of
// its arguments and, in the _tol forms, a tuple of options.

// laplaceForm is one of these functions.
type laplaceForm struct {
	family   string       // of a built-in likelihood, or empty for the user's
	leading  []types.Type // the arguments of a built-in likelihood
	draws    bool
	optioned bool
}

const laplaceOptions = "tuple(vector, real, int, int, int, int)"

func init() {
	ints, vector := types.Int.Type().Array(1), types.Vector.Type()
	for _, f := range []laplaceForm{
		{leading: make([]types.Type, 2)},
		{family: "poisson_log", leading: []types.Type{ints, ints, vector}},
		{family: "bernoulli_logit", leading: []types.Type{ints, ints, vector}},
		// Stan's manual gives the dispersion as a real, and its compiler takes a vector.
		{family: "neg_binomial_2_log", leading: []types.Type{ints, ints, types.Real.Type(), vector}},
		{family: "neg_binomial_2_log", leading: []types.Type{ints, ints, vector, vector}},
	} {
		for _, optioned := range []bool{false, true} {
			laplaceForm{f.family, f.leading, false, optioned}.register()
			laplaceForm{f.family, f.leading, true, optioned}.register()
		}
	}
	define("generate_laplace_options", func(c *Call) value.Value {
		start := c.Args[0]
		if !start.IsScalar() {
			return defaultLaplaceOptions(start)
		}
		return defaultLaplaceOptions(value.Vector(c.Alloc(c.Int(0))))
	}, "(int | vector) => "+laplaceOptions)
}

// defaultLaplaceOptions are the start, the tolerance, the most steps, and three
// choices among Stan's solvers, which mean nothing to the one used here.
func defaultLaplaceOptions(start value.Value) value.Value {
	return value.Tuple([]value.Value{start, value.Scalar(graph.Const(0x1p-26)), value.Int(500), value.Int(1), value.Int(1000), value.Int(1)})
}

func (f laplaceForm) register() {
	words, takes, result := []string{"laplace", "marginal"}, "((vector, ...) => real, tuple(...)", types.Real
	if f.draws {
		words[1], result = "latent", types.Vector
	}
	if f.family != "" {
		takes = strings.TrimSuffix(types.List(f.leading), ")")
	}
	takes += ", int, (...) => matrix, tuple(...)"
	if f.optioned {
		words, takes = append(words, "tol"), takes+", "+laplaceOptions
	}
	if f.family != "" {
		words = append(words, f.family)
	}
	if f.draws {
		words = append(words, "rng")
	} else if f.family != "" {
		words = append(words, "lpmf")
	}
	defineRule(strings.Join(words, "_"), takes+") => "+result.String(),
		func(args []types.Type) (types.Type, bool) { return result.Type(), f.accepts(args) }, Builtin{Run: f.run})
}

// passes reports whether values of these types can be passed without becoming complex.
func passes(from, to []types.Type) bool {
	return slices.EqualFunc(from, to, func(from, to types.Type) bool {
		_, ok := types.Promotions(from, to)
		return ok && (from.Equal(to) || !to.Contains(types.Kind.IsComplex))
	})
}

// callable reports whether function returns result when given fixed and then the slots of a tuple.
func callable(function, tuple types.Type, result types.Kind, fixed ...types.Type) bool {
	if function.Func == nil || !tuple.Is(types.Tuple) || !function.Func.Result.Is(result) {
		return false
	}
	params := lists.Map(function.Func.Params, func(p types.Param) types.Type { return p.Type })
	return passes(slices.Concat(fixed, tuple.Slots), params)
}

func (f laplaceForm) accepts(args []types.Type) bool {
	integer := types.Int.Type()
	var options []types.Type
	if f.optioned {
		options = append(options, types.TupleOf(types.Vector.Type(), types.Real.Type(), integer, integer, integer, integer))
	}
	n := len(f.leading)
	if len(args) < n+3 || !args[n].Is(types.Int) || !callable(args[n+1], args[n+2], types.Matrix) || !passes(args[n+3:], options) {
		return false
	}
	if f.family == "" {
		return callable(args[0], args[1], types.Real, types.Vector.Type())
	}
	return passes(args[:n], f.leading)
}

// likelihood returns the log likelihood as a function of θ and further arguments, and those.
func (f laplaceForm) likelihood(c *Call, n int) (Function, []value.Value) {
	if f.family == "" {
		return c.Function(0, func(k int) bool { return k == 0 || c.IsParameter(1) }), c.Args[1].Items()
	}
	last, groups := len(f.leading)-1, c.Ints(1)
	c.SameDims(0, 1)
	c.mustAgree("the length of the mean and the order of the covariance", c.Args[last].Len(), n)
	for _, group := range groups {
		c.checkRun(group, 1, n)
	}
	argTypes := slices.Clone(f.leading[:last])
	argTypes[1] = types.Vector.Type()
	return func(b *builder, args []value.Value) value.Value {
		theta, args := args[0], slices.Clone(args[1:])
		predictor := make([]number, len(groups))
		for i, group := range groups {
			predictor[i] = b.Add(theta.At(group-1), args[last].At(group-1))
		}
		args[1] = value.Vector(predictor)
		return (&Call{Builder: b}).delegate(f.family+"_lpmf", args[:last], argTypes)
	}, c.Args[:last+1]
}

// delegate calls another builtin, which must take these arguments.
func (c *Call) delegate(name string, args []value.Value, argTypes []types.Type) value.Value {
	match, _ := types.Resolve(overloads[name], argTypes)
	impl, _ := match.Overload.Impl.(*Builtin)
	return impl.Run(&Call{Builder: c.Builder, Evaluator: c.Evaluator, Name: name, Args: args, Types: argTypes, Result: match.Result})
}

// model reads the block size and the options.
func (f laplaceForm) model(c *Call, n int) latent.Model {
	options := defaultLaplaceOptions(value.Vector(make([]number, n))).Items()
	if f.optioned {
		options = c.Args[len(c.Args)-1].Items()
	}
	c.mustAgree("the length of the initial guess and the order of the covariance", options[0].Len(), n)
	c.CheckAll(options[0], graph.Finite, "the initial guess")
	c.CheckAll(options[1], graph.NonNegative, "the tolerance")
	m := latent.Model{Block: c.Int(len(f.leading)), Steps: int(c.Need(options[2].Real()))}
	m.Tolerance = max(c.Need(options[1].Real()), 1e-10) // the differences allow no more
	m.Start = lists.Map(options[0].Reals(), c.Need)
	if n == 0 || m.Block < 1 || n%m.Block != 0 {
		c.Fail("%s: the %d latent variables cannot be cut into blocks of %d", c.Name, n, m.Block)
	}
	return m
}

func (f laplaceForm) run(c *Call) value.Value {
	at, site := len(f.leading)+1, c.At(0)
	k := c.Function(at, func(int) bool { return c.IsParameter(at + 1) })(c.Builder, c.Args[at+1].Items())
	c.At(site)
	n := k.Dims()[0]
	c.mustAgree("the rows and the columns of the covariance", n, k.Dims()[1])
	c.Reserve(CheckedSize(c.Builder, c.Name, []int{n, n, 8}))
	c.LimitWork("Laplace approximation", n, n, n, graph.MaxDirectWork)
	model := f.model(c, n)
	likelihood, passed := f.likelihood(c, n)
	eta, with := value.Unknowns(passed)
	program, err := graph.Compile(c.Env().Context, n+len(eta), graph.AllPasses, func(b *builder, in []number) []number {
		b.At(site)
		args := append([]value.Value{value.Vector(slices.Clone(in[:n]))}, with(in[n:])...)
		logDensity, gradient := b.Gradient(likelihood(b, args).Real(), in)
		return append([]number{logDensity}, gradient...)
	})
	if err != nil {
		c.Abort(err)
	}
	create := func(env graph.Env) graph.Routine {
		r := &laplaceRoutine{env: env, model: model}
		r.model.Likelihood = program.NewMachine(env).Run
		return r
	}
	if !f.draws {
		return value.Scalar(callSolver(c, 1, create, k.Reals(), eta)[0])
	}
	out := callSolver(c, 1+n+n*n, create, k.Reals(), eta)
	return c.delegate("multi_normal_rng", []value.Value{value.Vector(out[1 : 1+n]), value.New(c.mirrored(out[1+n:], n).Reals(), n, n)},
		[]types.Type{types.Vector.Type(), types.Matrix.Type()})
}

// laplaceRoutine gives the log marginal likelihood and then, if there is room, the mode and the covariance.
type laplaceRoutine struct {
	env    graph.Env
	model  latent.Model
	fitted *latent.Approximation
}

func (r *laplaceRoutine) Forward(in [][]float64, out []float64) (err error) {
	r.fitted, err = latent.Fit(r.env.Context, r.model, in[0], in[1])
	if err != nil {
		return err
	}
	out[0] = r.fitted.LogMarginal
	if len(out) > 1 {
		copy(out[1:], slices.Concat(r.fitted.Mode, r.fitted.Covariance().RawMatrix().Data))
	}
	return nil
}

func (r *laplaceRoutine) Backward(_ [][]float64, _, adjoint []float64, inAdjoint [][]float64) {
	if r.fitted.Gradient(adjoint[0], inAdjoint[0], inAdjoint[1]) != nil {
		for _, xs := range inAdjoint { // the sampler turns down a point whose gradient is NaN
			vec.Fill(xs, math.NaN())
		}
	}
}
