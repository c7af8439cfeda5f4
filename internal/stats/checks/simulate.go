package checks

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/derive"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/types"
)

// Simulator draws a model's observations at given parameters.
type Simulator struct {
	// Observed names the data variables that it draws.
	Observed []string
	// Predicted names the generated quantity that it reads, or is empty if it runs
	// the ~ statements forwards.
	Predicted string

	// model draws; original is the model as it is fitted.
	model, original *Model
	recursive       bool
}

// NewSimulator prepares to simulate through the model's ~ statements or, failing
// that, through the generated quantity predicted, if any, which stands for the
// data variable observed. In a program without parameters, every generated
// quantity is simulated data.
func NewSimulator(ctx context.Context, m *Model, observed, predicted string) (*Simulator, error) {
	p := m.Program
	if m.Dim() == 0 {
		return &Simulator{model: m, original: m}, nil
	}
	forward, cause := derive.Data(p.File, p.Flow)
	var program *Program
	if cause == nil {
		program, cause = p.derived(forward.File)
		if cause == nil {
			bound, err := program.Bind(ctx, m.Data)
			return &Simulator{Observed: forward.Stages[0], model: bound, original: m, recursive: forward.Recursive}, err
		}
	}
	if predicted == "" {
		return nil, fmt.Errorf("the program's data cannot be simulated. It has no predictive quantity such as y_rep, and its ~ statements cannot be run forwards:\n%w\n"+
			"Add y_rep to its generated quantities, or simulate with a function of your own whose name ends in _rng", cause)
	}
	s := &Simulator{Observed: []string{observed}, Predicted: predicted, model: m, original: m}
	got, want := m.places[predicted].Size, len(m.Data[observed].Reals)
	if got != want {
		return nil, fmt.Errorf("%s has %d values, but %s has %d", predicted, got, observed, want)
	}
	s.recursive = p.Flow.Reads(predicted, observed)
	if s.recursive {
		return s, derive.Causal(p.Flow)
	}
	return s, nil
}

// Simulate returns the model's data with the observations drawn at x, and its
// row for those data: transformed parameters may depend on them. Of the generated
// quantities, only the given columns are sure to be there.
func (s *Simulator) Simulate(ctx context.Context, x []float64, rng *rand.Rand, columns ...int) (set data.Set, row []float64, err error) {
	m := s.original
	if m.Dim() == 0 {
		row, err = m.Row(ctx, x, rng)
		set = maps.Clone(m.Data)
		maps.Copy(set, m.Values(row, slices.Collect(maps.Keys(m.places))...))
		return set, row, err
	}
	set, err = s.draw(ctx, x, rng.Uint64())
	if err != nil {
		return nil, nil, err
	}
	m, err = m.Program.Bind(ctx, set)
	if err != nil {
		return nil, nil, fmt.Errorf("the simulated data do not suit the program: %w", err)
	}
	row = make([]float64, m.width)
	return set, row, m.filler(ctx, rng, columns)(x, row)
}

// draw returns the data with the observations drawn.
//
// Where observations depend on earlier ones, as in a time series, it draws again
// and again from its last output with the same random numbers. Each round makes
// at least one more of them final.
func (s *Simulator) draw(ctx context.Context, x []float64, seed uint64) (data.Set, error) {
	m := s.model
	for round := 0; ; round++ {
		row, err := m.Row(ctx, x, Stream(seed, 0))
		if err != nil {
			return nil, fmt.Errorf("simulate the data: %w", err)
		}
		set, settled, count := maps.Clone(m.Data), true, 0
		for _, name := range s.Observed {
			if s.Predicted != "" {
				set[name] = m.Value(row, s.Predicted)
			} else if set[name], err = drawn(m, row, name); err != nil {
				return nil, err
			}
			settled, count = settled && slices.Equal(set[name].Reals, m.Data[name].Reals), count+len(set[name].Reals)
		}
		if settled || !s.recursive {
			return set, nil
		}
		if round > count {
			return nil, fmt.Errorf("%s cannot be simulated: its values depend on one another, and not just each on earlier ones", s.Observed[0])
		}
		m, err = m.Program.Bind(ctx, set)
		if err != nil {
			return nil, fmt.Errorf("the simulated data do not suit the program: %w", err)
		}
	}
}

// WithPlaceholders returns set with some value for each observed variable, or
// one of those named, that it lacks, so that a model can be bound before its data are simulated. It leaves
// out a variable with a size that is neither a number nor the name of one.
func (p *Program) WithPlaceholders(set data.Set, also ...string) data.Set {
	filled := data.Set{}
	maps.Copy(filled, set)
	for _, decl := range p.Flow.Program.Variables(syntax.Data) {
		symbol, t := decl.Symbol, decl.Type
		if !slices.Contains(p.Flow.Observed(), symbol) && !slices.Contains(also, symbol.Name) {
			continue
		}
		dims, size := []int{}, 1
		for _, e := range slices.Concat(t.ArrayDims, t.Sizes) {
			if dim, ok := wholeNumber(e, set); ok && size*dim <= mostPlaceholders {
				dims, size = append(dims, dim), size*dim
			}
		}
		if _, given := set[symbol.Name]; given || len(dims) < t.Type.Rank() {
			continue
		}
		value := 0.0
		if t.Lower != nil {
			value = 1
		}
		if t.Lower != nil && t.Upper != nil && t.Type.Kind != types.Int {
			value = 0.5
		}
		filled[symbol.Name] = data.Value{Dims: dims, Reals: slices.Repeat([]float64{value}, size), Integer: value != 0.5}
	}
	return filled
}

const mostPlaceholders = 1 << 26

func wholeNumber(e syntax.Expr, set data.Set) (int, bool) {
	switch e := e.(type) {
	case *syntax.Number:
		return int(e.Value), true
	case *syntax.Ident:
		v := set[e.Name]
		if v.Integer && len(v.Reals) == 1 && v.Reals[0] >= 0 {
			return int(v.Reals[0]), true
		}
	}
	return 0, false
}
