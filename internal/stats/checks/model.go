package checks

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mixwell/mixwell/internal/base/budget"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/infer/sampler"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/flow"
	"github.com/mixwell/mixwell/internal/stan/lower"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stats/diag"
)

// Program is a compiled Stan program with its analysis.
//
// The programs derived from it declare the same parameters, so a point on the
// unconstrained scale means the same in all of them.
type Program struct {
	File *source.File
	Flow *flow.Model

	compiled *lower.Program
	include  syntax.Include
	seed     uint64
}

// Compile reads a program. The seed is for its transformed data.
func Compile(file *source.File, include syntax.Include, seed uint64) (*Program, error) {
	compiled, err := lower.Compile(file, include)
	if err != nil {
		return nil, err
	}
	return &Program{file, flow.Analyze(compiled.Tree), compiled, include, seed}, nil
}

// derived compiles what a function of package derive returned.
func (p *Program) derived(file *source.File) (*Program, error) {
	return Compile(file, p.include, p.seed)
}

// variant compiles such a program, and gives it the model's data.
func (m *Model) variant(ctx context.Context, file *source.File) (*Model, error) {
	program, err := m.Program.derived(file)
	if err != nil {
		return nil, err
	}
	return program.Bind(ctx, m.Data)
}

// Parameters returns the names that the parameters block declares.
func (p *Program) Parameters() []string { return p.Declared(syntax.Parameters) }

// Declared returns the names of a block's variables.
func (p *Program) Declared(block syntax.BlockKind) []string {
	return lists.Map(p.Flow.Program.Variables(block), func(decl *syntax.Decl) string { return decl.Symbol.Name })
}

// Model is a program with its data.
type Model struct {
	*lower.Model
	Program *Program
	Data    data.Set

	width  int
	places map[string]place
}

// place is where a variable lies in a row, with its first index running fastest.
type place struct {
	start int
	lower.Variable
}

// Bind gives the program its data.
func (p *Program) Bind(ctx context.Context, set data.Set) (*Model, error) {
	return p.bind(ctx, set, 0)
}

// bindOnce is Bind for a model that is run once, and so not worth optimising.
func (p *Program) bindOnce(ctx context.Context, set data.Set) (*Model, error) {
	return p.bind(ctx, set, graph.AllPasses)
}

func (p *Program) bind(ctx context.Context, set data.Set, without graph.Passes) (*Model, error) {
	bound, err := p.compiled.Bind(ctx, set, lower.Options{Seed: p.seed, Without: without})
	if err != nil {
		return nil, err
	}
	return p.model(bound, set), nil
}

func (p *Program) model(bound *lower.Model, set data.Set) *Model {
	m := &Model{Model: bound, Program: p, Data: set, places: map[string]place{}}
	for _, v := range bound.Variables() {
		m.places[v.Name] = place{m.width, v}
		m.width += v.Size
	}
	return m
}

// Adopt is [Compile] and [Program.Bind] for a program that is compiled and bound already.
func Adopt(compiled *lower.Program, bound *lower.Model, set data.Set, include syntax.Include, seed uint64) *Model {
	// Only the file with the model block can be rewritten to any purpose.
	file := cmp.Or(compiled.Tree.Spans[syntax.Model].File, new(source.File))
	return (&Program{file, flow.Analyze(compiled.Tree), compiled, include, seed}).model(bound, set)
}

// Width returns the length of a row.
func (m *Model) Width() int { return m.width }

// Row returns the value of every column at x.
func (m *Model) Row(ctx context.Context, x []float64, rng *rand.Rand) ([]float64, error) {
	row := make([]float64, m.width)
	return row, m.NewWriter(ctx, rng).Write(x, row)
}

// filler returns the function that fills a row at x. It leaves the generated
// quantities out, which may fail or be many, unless one is among the columns.
func (m *Model) filler(ctx context.Context, rng *rand.Rand, columns []int) func(x, row []float64) error {
	writer := m.NewWriter(ctx, rng)
	for _, at := range m.places {
		if at.Block == syntax.GeneratedQuantities && slices.ContainsFunc(columns, func(c int) bool { return c >= at.start }) {
			return writer.Write
		}
	}
	return writer.WriteParameters
}

// elements returns the part of a row that holds a variable, or nil.
func (m *Model) elements(row []float64, name string) []float64 {
	at := m.places[name]
	return row[at.start : at.start+at.Size]
}

// Value returns a variable of a row in the shape of data.
func (m *Model) Value(row []float64, name string) data.Value {
	at := m.places[name]
	dims := at.Dims
	if at.Size == 0 {
		dims = []int{0}
	}
	return data.Value{Dims: dims, Reals: data.RowMajor(m.elements(row, name), dims), Integer: at.Integer}
}

// Point returns where on the unconstrained scale the parameters have these
// values. The coordinates of those that are not given are NaN.
func (m *Model) Point(values data.Set) ([]float64, error) {
	x := slices.Repeat([]float64{anywhere}, m.Dim())
	err := m.Initialize(values, x)
	for i, v := range x {
		if v == anywhere {
			x[i] = math.NaN()
		}
	}
	return x, err
}

// anywhere stands for a coordinate that has no value yet. Every constraint takes
// it, and no given value will turn into it.
const anywhere = 0.1234567890123

// ParametersOf returns the parameters with which a row begins.
func (m *Model) ParametersOf(row []float64) data.Set { return m.Values(row, m.Program.Parameters()...) }

// chain is the draws of one chain, on the unconstrained scale.
type chain struct {
	points      [][]float64
	logDensity  []float64
	divergences int
}

// sample runs a chain from a random start, and passes each draw after warm-up to visit.
func sample(ctx context.Context, density sampler.Density, config sampler.Config, rng *rand.Rand, visit func(*sampler.Transition) error) error {
	start, err := sampler.Start(ctx, density, rng, nil)
	if err != nil {
		return err
	}
	_, err = sampler.Run(ctx, density, start, rng, config, func(t *sampler.Transition) error {
		if t.Warmup {
			return nil
		}
		return visit(t)
	})
	return err
}

// runChain samples from a random start.
func runChain(ctx context.Context, density sampler.Density, config sampler.Config, rng *rand.Rand) (c chain, err error) {
	var meter budget.Meter
	err = sample(ctx, density, config, rng, func(t *sampler.Transition) error {
		c.add(slices.Clone(t.Position), t)
		return meter.Reserve(8 * (len(t.Position) + 8))
	})
	return c, err
}

func (c *chain) add(point []float64, t *sampler.Transition) {
	c.points, c.logDensity = append(c.points, point), append(c.logDensity, t.LogDensity)
	if t.Divergent {
		c.divergences++
	}
}

// mixing returns the highest R-hat and lowest bulk ESS of any coordinate.
func mixing(chains ...chain) (rhat, ess float64) {
	rhat, ess = 1, math.Inf(1)
	series := make([][]float64, len(chains))
	for coordinate := range chains[0].points[0] {
		for c, one := range chains {
			series[c] = series[c][:0]
			for _, x := range one.points {
				series[c] = append(series[c], x[coordinate])
			}
		}
		s := diag.Summarize(series)
		if math.IsNaN(s.Rhat + s.ESSBulk) {
			return math.Inf(1), 0
		}
		rhat, ess = max(rhat, s.Rhat), min(ess, s.ESSBulk)
	}
	return rhat, ess
}

// Provides reports whether the model's rows hold every one of the variables.
func (m *Model) Provides(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { _, ok := m.places[name]; return !ok })
}

// Size returns how many numbers a variable has in a row, or 0 if there is none.
func (m *Model) Size(name string) int { return m.places[name].Size }

// Values returns those of the named variables that a row holds.
func (m *Model) Values(row []float64, names ...string) data.Set {
	values := data.Set{}
	for _, name := range names {
		if m.Provides(name) {
			values[name] = m.Value(row, name)
		}
	}
	return values
}
