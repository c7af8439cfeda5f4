package library

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/solve"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/stan/value"
)

// Every name runs the same integrator, which detects stiffness by itself. The
// name only chooses the default tolerances, which are Stan's.
func init() {
	const (
		ode    = "((real, vector, ...) => vector, vector, real, array[] real, "
		dae    = "((real, vector, vector, ...) => vector, vector, vector, real, array[] real, "
		old    = "((real, array[] real, array[] real, array[] real, array[] int) => array[] real, array[] real, real, array[] real, array[] real, array[] real, array[] int"
		limits = "real, real, int, "
		result = "...) => array[] vector"
	)
	loose, tight := controls{1e-6, 1e-6, 1e6}, controls{1e-10, 1e-10, 1e8}
	for method, defaults := range map[string]controls{"rk45": loose, "ckrk": loose, "adams": tight, "bdf": tight} {
		define("ode_"+method, func(c *Call) value.Value { return integrate(c, 1, defaults, 4, len(c.Args)) }, ode+result)
		define("ode_"+method+"_tol", func(c *Call) value.Value {
			return integrate(c, 1, readControls(c, 4, 5, 6), 7, len(c.Args))
		}, ode+limits+result)
		if method != "ckrk" {
			define("integrate_ode_"+method, func(c *Call) value.Value {
				return integrate(c, 1, trailingControls(c, 7, defaults), 4, 7)
			}, old+") => array[,] real", old+", real, real, real) => array[,] real")
		}
	}
	define("ode_adjoint_tol_ctl", func(c *Call) value.Value {
		return integrate(c, 1, readControls(c, 4, 5, 10), 15, len(c.Args))
	}, ode+"real, vector, real, vector, real, real, int, int, int, int, int, "+result)
	define("dae", func(c *Call) value.Value { return integrate(c, 2, tight, 5, len(c.Args)) }, dae+result)
	define("dae_tol", func(c *Call) value.Value { return integrate(c, 2, readControls(c, 5, 6, 7), 8, len(c.Args)) }, dae+limits+result)
}

// trailingControls reads the three optional last arguments of an old-style solver.
func trailingControls(c *Call, first int, defaults controls) controls {
	if len(c.Args) == first {
		return defaults
	}
	return readControls(c, first, first+1, first+2)
}

// The operands of an odeRoutine.
const (
	odeState = iota
	odeSlope // of a differential-algebraic system only
	odeStart
	odeTimes
	odeParameters
)

// integrate solves a system whose function takes one vector, y, or two, y and
// y'. The arguments from first up to last are passed on to it.
func integrate(c *Call, vectors int, limits controls, first, last int) value.Value {
	y0, t0, times := c.Args[1], c.Args[1+vectors], c.Args[2+vectors]
	if y0.Len() == 0 || times.Len() == 0 {
		c.Fail("%s: there must be at least one state and one output time", c.Name)
	}
	c.CheckAll(y0, graph.Finite, "the initial state")
	c.CheckAll(t0, graph.Finite, "the initial time")
	c.CheckAll(times, graph.Finite, "an output time")
	var slope []graph.Real
	if vectors == 2 {
		c.SameDims(1, 2)
		slope = c.Args[2].Reals()
		if c.IsParameter(3) || c.IsParameter(4) {
			c.Fail("%s: the times must be data", c.Name)
		}
	}
	f := newNested(c, 1, vectors, y0.Len(), first, last)
	c.CheckAll(value.Vector(f.parameters), graph.Finite, "a parameter of the system")
	template := odeRoutine{
		system: solve.System{
			States: y0.Len(), Parameters: len(f.parameters), Implicit: vectors == 2,
			RelativeTolerance: limits.first, AbsoluteTolerance: max(limits.second, 1e-300), Steps: limits.limit,
		},
		startVaries: !t0.Real().Known() && vectors == 1,
		eager:       c.Parameters>>1 != 0,
	}
	for i, y := range y0.Reals() {
		if !y.Known() {
			template.varying = append(template.varying, i)
		}
	}
	c.Reserve(CheckedSize(c.Builder, c.Name, []int{times.Len(), y0.Len(), vec.Padded(1 + template.columns())}))
	plain, timing := f.compileWithTiming()
	full := f.compile(f.full, 1)
	// Stan's ckrk lands on every output time, so a program may count on it to meet a smooth peak there too.
	template.system.StopsAtOutputs = timing.regularity == graph.Broken || timing.regularity == graph.Curved && strings.HasPrefix(c.Name, "ode_ckrk")
	out := callSolver(c, times.Len()*y0.Len(), func(env graph.Env) graph.Routine {
		r := template
		r.env, r.system.Value, r.system.Full = env, runner(plain, env), runner(full, env)
		r.system.Quick, r.system.Branches = quickRunner(full, env), timing.branches(env)
		return &r
	}, y0.Reals(), slope, t0.Reals(), times.Reals(), f.parameters)
	return value.New(out, times.Len(), y0.Len())
}

// odeRoutine carries sensitivities to the varying elements of the initial state,
// then to the initial time if that varies, then to the parameters.
type odeRoutine struct {
	env         graph.Env
	system      solve.System
	varying     []int
	startVaries bool
	// eager says that derivatives are likely to be wanted, so Forward finds them
	// too. Otherwise, as in generated quantities, they wait for a Backward.
	eager bool

	integrator           *solve.Integrator
	initial, states, sum []float64
}

func (r *odeRoutine) columns() int {
	columns := len(r.varying) + r.system.Parameters
	if r.startVaries {
		columns++
	}
	return columns
}

func (r *odeRoutine) solve(in [][]float64, columns int) error {
	n, t0, times := r.system.States, in[odeStart][0], in[odeTimes]
	if times[0] <= t0 || !slices.IsSorted(times) {
		return errors.New("the output times must be in order, and later than the initial time")
	}
	if r.integrator == nil || r.system.Columns != columns {
		r.system.Columns = columns
		r.integrator = solve.NewIntegrator(r.env.Context, r.system)
		r.initial, r.sum = make([]float64, n*(1+columns)), make([]float64, r.system.Width())
		r.states = make([]float64, len(times)*n*r.system.Width())
	}
	copy(r.initial, in[odeState])
	sensitivities := r.initial[n:]
	if columns > 0 {
		for k, i := range r.varying {
			sensitivities[i*columns+k] = 1
		}
		if r.startVaries {
			slope, err := r.integrator.Slope(t0, in[odeState], in[odeParameters])
			if err != nil {
				return err
			}
			for i, s := range slope {
				sensitivities[i*columns+len(r.varying)] = -s
			}
		}
	}
	return r.integrator.Solve(r.states, t0, r.initial, in[odeSlope], in[odeParameters], times)
}

func (r *odeRoutine) Forward(in [][]float64, out []float64) error {
	columns := 0
	if r.eager {
		columns = r.columns()
	}
	if err := r.solve(in, columns); err != nil {
		return err
	}
	for i := range out {
		out[i] = r.states[i*len(r.sum)]
	}
	return nil
}

func (r *odeRoutine) Backward(in [][]float64, out, outAdjoint []float64, inAdjoint [][]float64) {
	columns, n := r.columns(), r.system.States
	failed := r.system.Columns != columns && r.solve(in, columns) != nil
	vec.MatMul(r.sum, outAdjoint, r.states, 1, len(out), len(r.sum))
	total := r.sum[1 : 1+columns]
	for i := 0; i < len(inAdjoint[odeTimes]) && !r.system.Implicit; i++ {
		slope, err := r.integrator.Slope(in[odeTimes][i], out[i*n:], in[odeParameters])
		inAdjoint[odeTimes][i], failed = vec.Dot(outAdjoint[i*n:][:n], slope), failed || err != nil
	}
	if failed {
		vec.Fill(total, math.NaN())
	}
	for k, i := range r.varying {
		inAdjoint[odeState][i] = total[k]
	}
	if r.startVaries {
		inAdjoint[odeStart][0] = total[len(r.varying)]
	}
	copy(inAdjoint[odeParameters], total[columns-r.system.Parameters:])
}
