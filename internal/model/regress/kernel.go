package regress

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/parallel"
	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/stan/lower"
	"github.com/mixwell/mixwell/internal/stan/value"
)

// variable is one of the program's, as a kernel gets it for one row. It has one source.
type variable struct {
	// kind is its Stan type there.
	kind string
	// ofDraw gives a value that is the same for all rows.
	ofDraw func(p *Posterior, s int) value.Value
	// ofRows gives the value of each row, or else nil and one for all. ofTime means that it is the time that a query asks about.
	ofRows func(r *Rows) ([]float64, float64)
	ofTime bool
	// ofBoth gives a row's value in every draw.
	ofBoth func(p *Predictor, row int, out []float64) error
	// definition is code that computes it from others.
	definition string
}

// timeName is the variable that has ofTime.
const timeName = "at_time"

func scalarOf(x float64) value.Value   { return value.Scalar(graph.Const(x)) }
func vectorOf(x []float64) value.Value { return value.Vector(graph.Consts(x)) }

// routine is the program's code for one row, compiled as a Stan function of the variables that it reads.
type routine struct {
	program *lower.Program
	inputs  []*variable
}

const routineName = "of_row_rng"

// routine compiles the code of a number or a vector. Posteriors of one model share the result.
func (m *Model) routine(code string) (*routine, error) {
	if known, ok := m.routines.Load(code); ok {
		return known.(*routine), nil
	}
	r := &routine{}
	var seen, arguments, statements []string
	var read func(code string)
	read = func(code string) {
		for _, name := range variableName().FindAllString(code, -1) {
			v := m.variables[name]
			if v == nil || slices.Contains(seen, name) {
				continue
			}
			seen = append(seen, name)
			if v.definition == "" {
				r.inputs, arguments = append(r.inputs, v), append(arguments, v.kind+" "+name)
				continue
			}
			read(v.definition)
			statements = append(statements, fmt.Sprintf("%s %s = %s;", v.kind, name, v.definition))
		}
	}
	read(code)
	body := withoutIndex(strings.Join(statements, "\n") + "\nreturn " + code + ";")
	text := fmt.Sprintf("functions {\n%s\nvector %s(%s) {\n%s\n}\n}", strings.Join(functionsFor(body, m.library), "\n"), routineName, strings.Join(arguments, ", "), body)
	var err error
	r.program, err = lower.Compile(&source.File{Name: "formula.stan", Text: text}, nil)
	if err != nil {
		return nil, fmt.Errorf("%w: the code that it wrote for a row is not valid:\n%w", parallel.ErrBug, err)
	}
	m.routines.Store(code, r)
	return r, nil
}

// asVector is the code for a vector of numbers, which is what a routine returns.
func asVector(elements ...string) string { return "[" + strings.Join(elements, ", ") + "]'" }

// width is the number of a variable's values among the inputs of a kernel for so many draws.
func (v *variable) width(draws int) int {
	switch {
	case v.ofBoth != nil:
		return draws
	case v.ofDraw != nil:
		return 0
	}
	return 1
}

func (r *routine) width(draws int) (total int) {
	for _, v := range r.inputs {
		total += v.width(draws)
	}
	return total
}

// tracer returns a function that runs the routine on b for draw s, given the inputs of a kernel.
func (r *routine) tracer(b *graph.Builder, p *Posterior, in []graph.Real) func(s int) value.Value {
	b.WideIntegers = true // a weak prior predicts some counts in the billions
	call, arguments := r.program.Tracer(b, routineName), make([]value.Value, len(r.inputs))
	return func(s int) value.Value {
		place := 0
		for i, v := range r.inputs {
			width := v.width(p.Size)
			if width == 0 {
				arguments[i] = v.ofDraw(p, s)
			} else {
				arguments[i] = value.Scalar(in[place+s%width])
			}
			place += width
		}
		return call(arguments)
	}
}

// kernel is a routine traced for every draw of a posterior, so that the engine runs it as array operations over the
// draws. What depends on the draw alone, such as log(sigma), is computed once. Element k of draw s is output k·draws + s.
type kernel struct {
	*routine
	graph *graph.Program
}

func (p *Posterior) kernel(ctx context.Context, code string) (*kernel, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if known := p.kernels[code]; known != nil {
		return known, nil
	}
	r, err := p.routine(code)
	if err != nil {
		return nil, err
	}
	k := &kernel{routine: r}
	k.graph, err = graph.Compile(ctx, r.width(p.Size), graph.AllPasses, func(b *graph.Builder, in []graph.Real) (out []graph.Real) {
		trace := r.tracer(b, p, in)
		for s := range p.Size {
			result := trace(s).Reals()
			if s == 0 {
				out = make([]graph.Real, len(result)*p.Size)
			}
			for i, x := range result {
				out[i*p.Size+s] = x
			}
		}
		return out
	})
	if err != nil {
		return nil, err
	}
	p.kernels[code] = k
	return k, nil
}

// machine runs a kernel for one goroutine.
type machine struct {
	*routine
	engine graph.Machine
	in     []float64
	// columns and fallbacks are what ofRows gave for each input.
	columns   [][]float64
	fallbacks []float64
}

func (p *Predictor) newMachine(code string) (*machine, error) {
	k, err := p.kernel(p.env.Context, code)
	if err != nil {
		return nil, err
	}
	m := p.machineOf(k.routine)
	m.engine = k.graph.NewPlainMachine(p.env)
	return m, nil
}

// machineOf returns a machine that can load its inputs, and has no engine yet.
func (p *Predictor) machineOf(r *routine) *machine {
	m := &machine{routine: r, in: make([]float64, r.width(p.Size))}
	for _, v := range r.inputs {
		column, fallback := []float64(nil), 0.0
		if v.ofRows != nil {
			column, fallback = v.ofRows(p.rows)
		}
		m.columns, m.fallbacks = append(m.columns, column), append(m.fallbacks, fallback)
	}
	return m
}

// load sets the inputs for a row.
func (m *machine) load(p *Predictor, row int) error {
	in := m.in
	for i, v := range m.inputs {
		switch {
		case v.ofBoth != nil:
			if err := v.ofBoth(p, row, in[:p.Size]); err != nil {
				return err
			}
		case v.ofTime:
			in[0] = p.time
		case v.ofRows != nil:
			in[0] = at(m.columns[i], row, m.fallbacks[i])
		}
		in = in[v.width(p.Size):]
	}
	return nil
}

// scalar is the value in one row of a variable that is the same in every draw.
func (p *Predictor) scalar(v *variable, row int) float64 {
	if v.ofTime {
		return p.time
	}
	column, fallback := v.ofRows(p.rows)
	return at(column, row, fallback)
}
