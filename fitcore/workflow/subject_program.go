package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/base/parallel"
	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/fit/target"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/derive"
	"github.com/mixwell/mixwell/internal/stan/flow"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stats/checks"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

var errNoParameters = errors.New("the program has no parameters; to simulate with one of its functions, name that (--function)")

// programSubject is the subject of a Stan program.
type programSubject struct {
	request fitcore.Request
	// target is the model as it is fitted, and model the same with its analysis.
	target     *target.Target
	model      *checks.Model
	parameters []fitcore.Variable
	// pair is the usual prediction among the generated quantities, if any.
	pair Pair
	// unobserved tells that the data lack some observations, and have placeholders.
	unobserved bool
}

func newProgramSubject(ctx context.Context, r fitcore.Request) (*programSubject, error) {
	program, err := sourceOf(r).Analyze()
	if err != nil {
		return nil, err
	}
	given, err := sourceOf(r).ReadData()
	if err != nil {
		return nil, err
	}
	s := &programSubject{}
	if pairs := pairsAmong(program.Declared(syntax.GeneratedQuantities), program.Declared(syntax.Data)); len(pairs) > 0 {
		s.pair = pairs[0]
	}
	set := program.WithPlaceholders(given, s.pair.Observed)
	s.unobserved = len(set) > len(given)
	if s.unobserved {
		r.Data, err = dataFile("the data", set)
		if err != nil {
			return nil, err
		}
	}
	s.request = r
	s.target, err = sourceOf(r).Prepare(ctx)
	if err != nil {
		return nil, cmp.Or(s.priorLacksData(program), err)
	}
	s.parameters = lists.Filter(s.target.Variables, func(v fitcore.Variable) bool { return v.Block == fitcore.Parameter })
	s.model, err = program.Bind(ctx, set)
	return s, err
}

// priorLacksData refuses a prior that would be scaled by placeholders.
func (s *programSubject) priorLacksData(program *checks.Program) error {
	if !s.unobserved {
		return nil
	}
	return derive.PriorReadsData(program.Flow)
}

func (s *programSubject) simulator(ctx context.Context) (*checks.Simulator, error) {
	return checks.NewSimulator(ctx, s.model, s.pair.Observed, s.pair.Predicted)
}

func (s *programSubject) simulate(ctx context.Context, known Truth, rng *rand.Rand, result *Simulated) error {
	if s.target.Dim == 0 {
		return errNoParameters
	}
	simulator, err := s.simulator(ctx)
	if err != nil {
		return err
	}
	x, err := s.choose(ctx, known, rng)
	if err != nil {
		return err
	}
	set, row, err := simulator.Simulate(ctx, x, rng)
	if err != nil {
		return err
	}
	main := lists.Filter(s.target.Variables, fitcore.Variable.Main)
	for _, v := range main {
		if want, ok := known[v.Name]; ok && !scalar.EqualWithinAbsOrRel(row[v.Column], want, 1e-6, 1e-6) {
			return fmt.Errorf("%s is computed from the parameters, so it cannot be set: give values for %s", v.Name, table.Quote(target.Bases(s.parameters)))
		} else if ok {
			row[v.Column] = want // as it was written, and not as the transforms round it
		}
	}
	result.Truth, result.Observations = s.model.Values(row, target.Bases(main)...), data.Set{}
	for _, name := range simulator.Observed {
		result.Observations[name] = set[name]
	}
	result.Method = "through the program's ~ statements"
	if simulator.Predicted != "" {
		result.Method = "through the predictive quantity " + simulator.Predicted
	}
	return result.setData(set)
}

// choose returns the point that has the known values, with the rest drawn from
// the prior given them.
func (s *programSubject) choose(ctx context.Context, known Truth, rng *rand.Rand) ([]float64, error) {
	if err := known.checkNames(lists.Filter(s.target.Variables, fitcore.Variable.Main)); err != nil {
		return nil, err
	}
	given := s.wholeParameters(known)
	prior, err := checks.NewPrior(ctx, s.model, given)
	if len(given) < len(s.model.Program.Parameters()) {
		err = cmp.Or(s.priorLacksData(s.model.Program), err)
	}
	if err != nil {
		return nil, fmt.Errorf("%w\nOr give true values for all of %s", err, table.Quote(target.Bases(s.parameters)))
	}
	x, err := prior.Draw(ctx, rng)
	if err != nil {
		return nil, err
	}
	// Single elements of an array can be set only once the rest are drawn.
	row := make([]float64, s.target.Width)
	if err := s.model.NewWriter(ctx, rng).WriteParameters(x, row); err != nil {
		return nil, err
	}
	return s.model.Point(s.parametersOf(row, known))
}

// parametersOf returns the parameters of a row, after writing the known ones into it.
func (s *programSubject) parametersOf(row []float64, known Truth) data.Set {
	for _, v := range s.parameters {
		if value, ok := known[v.Name]; ok {
			row[v.Column] = value
		}
	}
	return s.model.ParametersOf(row)
}

// wholeParameters returns those of which every element is known.
func (s *programSubject) wholeParameters(known Truth) data.Set {
	whole := s.parametersOf(slices.Repeat([]float64{math.NaN()}, s.target.Width), known)
	maps.DeleteFunc(whole, func(_ string, v data.Value) bool { return slices.ContainsFunc(v.Reals, math.IsNaN) })
	return whole
}

// typicalValues leaves out long arrays, and medians that break their constraint.
func (s *programSubject) typicalValues(medians Truth) data.Set {
	const longest = 100
	values := s.wholeParameters(medians)
	maps.DeleteFunc(values, func(name string, v data.Value) bool {
		_, err := s.model.Point(data.Set{name: v})
		return err != nil || len(v.Reals) > longest
	})
	return values
}

func (s *programSubject) priorFit(ctx context.Context, chains, length int) (*fitcore.Fit, error) {
	prior, err := checks.NewPrior(ctx, s.model, nil)
	if err != nil {
		return nil, err
	}
	return s.fitAt(ctx, chains, func(chain int, visit func([]float64) error) error {
		return prior.Each(ctx, length, checks.Stream(s.request.Settings.Seed, chain), visit)
	})
}

// fitAt makes a fit in memory whose draws are at the points that each passes on.
func (s *programSubject) fitAt(ctx context.Context, chains int, each func(chain int, visit func(x []float64) error) error) (*fitcore.Fit, error) {
	return inMemory(ctx, s.request, func(rec contents.Sink) error {
		layout, err := contents.DeclareTarget(ctx, s.target, rec, nil)
		if err != nil {
			return err
		}
		return parallel.Each(chains, func(id int) error {
			rows, out := layout.NewRowMaker(ctx, s.request.Settings.Seed, id, func(error) {}), rec.Appender(false, id, layout.Width())
			return each(id, func(x []float64) error {
				row, err := rows.Draw(x)
				if err != nil {
					return err
				}
				return out.Append(ctx, row)
			})
		})
	})
}

// eachPoint passes a fit's draws to visit on the unconstrained scale, chain after chain.
func eachPoint(ctx context.Context, model *checks.Model, f *fitcore.Fit, visit func(x []float64) error) error {
	stored, err := contents.Of(f).ParametersNamed(model.ParameterColumns())
	if err != nil {
		return err
	}
	row := make([]float64, len(stored))
	for chain := 0; chain < f.Chains() && err == nil; chain++ {
		draw := 0
		err = contents.Of(f).Phase(false).Rows(ctx, chain, func(values []float64) error {
			draw++
			if draw > f.Length() {
				return nil
			}
			for i, v := range stored {
				row[i] = values[v.Column]
			}
			x, err := model.Point(model.ParametersOf(row))
			if err != nil {
				return fmt.Errorf("draw %d of %q: %w", chain*f.Length()+draw, f.Name, err)
			}
			return cmp.Or(ctx.Err(), visit(x))
		})
	}
	return err
}

func (s *programSubject) factors(ctx context.Context, f *fitcore.Fit) (all factors, err error) {
	model := s.model.Program.Flow
	for _, t := range model.Terms {
		if model.IsTopPrior(t) {
			all.statements = append(all.statements, strings.Join(strings.Fields(t.Stmt.Pos().Text()), " "))
		}
	}
	prior, err := checks.LogFactor(ctx, s.model, model.IsTopPrior)
	if err != nil {
		return all, err
	}
	likelihood, err := checks.LogFactor(ctx, s.model, func(t flow.Term) bool { return t.Likelihood })
	if err != nil {
		return all, err
	}
	err = eachPoint(ctx, s.model, f, func(x []float64) error {
		logPrior, priorErr := prior(x)
		logLikelihood, err := likelihood(x)
		all.prior, all.likelihood = append(all.prior, logPrior), append(all.likelihood, logLikelihood)
		if err := cmp.Or(priorErr, err); err != nil {
			return fmt.Errorf("evaluate draw %d: %w", len(all.prior), err)
		}
		return nil
	})
	return all, err
}

func (s *programSubject) calibrator(ctx context.Context, options CalibrationOptions) (*checks.Calibrator, []string, error) {
	if s.target.Dim == 0 {
		return nil, nil, errors.New("the program has no parameters, so there is nothing to calibrate")
	}
	s, err := s.withFixedPrior(ctx)
	if err != nil {
		return nil, nil, err
	}
	variables, err := calibrated(s.target.Variables, options.Variables)
	if err != nil {
		return nil, nil, err
	}
	c := &checks.Calibrator{Program: s.model.Program, Config: samplerConfig(s.request.Settings)}
	if !options.Generator.Given() {
		var stated *source.File
		stated, c.Misstated = s.model.WrongJacobians(ctx)
		if stated != nil {
			options.Generator = fitcore.File{Name: stated.Name, Content: []byte(stated.Text)}
		}
	}
	maker, err := s.generator(ctx, options.Generator)
	if err != nil {
		return nil, nil, err
	}
	prior, err := checks.NewPrior(ctx, maker.model, nil)
	if err != nil {
		return nil, nil, err
	}
	simulator, err := maker.simulator(ctx)
	if err != nil {
		return nil, nil, err
	}
	var names []string
	var truthColumns []int
	generated := draws.NewIndex(maker.target.Variables)
	for _, v := range variables {
		if truth, ok := generated.Lookup(v.Name); ok {
			c.Columns, truthColumns, names = append(c.Columns, v.Column), append(truthColumns, truth.Column), append(names, v.Name)
		}
	}
	if names == nil {
		return nil, nil, fmt.Errorf("the generator makes none of %s", table.Quote(draws.Names(variables)))
	}
	parameters := s.model.Program.Parameters()
	whole := maker.model.Provides(parameters...)
	if whole {
		names = append(names, draws.LogDensity)
	}
	c.Generate = func(ctx context.Context, rng *rand.Rand) (one checks.Case, err error) {
		x, err := prior.Draw(ctx, rng)
		if err != nil {
			return one, err
		}
		var row []float64
		one.Data, row, err = simulator.Simulate(ctx, x, rng, truthColumns...)
		if err != nil {
			return one, err
		}
		one.Truth = table.Pick(row, truthColumns)
		if whole {
			one.Parameters = maker.model.Values(row, parameters...)
		}
		return one, nil
	}
	return c, names, nil
}

// withFixedPrior returns the subject whose prior stays as the real observations
// scaled it. It refuses one that depends on them in any other way.
func (s *programSubject) withFixedPrior(ctx context.Context) (*programSubject, error) {
	program := s.model.Program
	cause := derive.PriorReadsData(program.Flow)
	if cause == nil || s.unobserved {
		return s, cause
	}
	file, err := derive.Pinned(program.File, program.Flow)
	if err != nil {
		return nil, err
	}
	r, set := s.request, maps.Clone(s.model.Data)
	for _, v := range program.Flow.Observed() {
		set[derive.Original(v.Name)] = set[v.Name]
	}
	r.Program.Content = []byte(file.Text)
	r.Data, err = dataFile("the data", set)
	if err != nil {
		return nil, err
	}
	pinned, err := newProgramSubject(ctx, r)
	if err != nil || derive.PriorReadsData(pinned.model.Program.Flow) != nil {
		return nil, cause // which quotes the program as it was written
	}
	return pinned, nil
}

// generator returns the subject of another program on the same data, or else s.
func (s *programSubject) generator(ctx context.Context, program fitcore.File) (*programSubject, error) {
	if !program.Given() {
		return s, nil
	}
	set, err := dataFile("the data", s.model.Data)
	if err != nil {
		return nil, err
	}
	return newProgramSubject(ctx, fitcore.Request{Program: program, Includes: s.request.Includes, Data: set, Settings: s.request.Settings})
}

func (s *programSubject) folding(options CrossValidationOptions) (*folding, error) {
	if !s.model.Provides(LogLik) {
		return nil, noLogLik("the program")
	}
	if s.target.Dim == 0 {
		return nil, errors.New("the program has no parameters, so there is nothing to refit")
	}
	layout, err := s.model.Program.RowLayout(options.Rows)
	if err != nil {
		return nil, err
	}
	r := &checks.ProgramRefitter{Refitting: options.refitting(s.request.Settings), Model: s.model, Layout: layout, LogLik: LogLik}
	f := &folding{Refitter: r, rows: layout.Len(s.model.Data), variables: layout.Variables}
	if observed := s.model.Data[s.pair.Observed]; slices.Equal(observed.Dims, []int{f.rows}) && s.model.Size(s.pair.Predicted) == f.rows {
		f.pair, r.Predicted, r.ObservedName, r.Observed = s.pair, s.pair.Predicted, s.pair.Observed, observed.Reals
	}
	return f, nil
}

func (s *programSubject) heldOut(ctx context.Context, f *fitcore.Fit, newData fitcore.File, pair Pair, level float64) (*Coverage, error) {
	fresh := &programSubject{request: s.request}
	fresh.request.Data = newData
	var err error
	fresh.target, err = sourceOf(fresh.request).Prepare(ctx)
	if err != nil {
		return nil, err
	}
	checkOnce := true
	predicted, err := fresh.fitAt(ctx, 1, func(_ int, visit func([]float64) error) error {
		return eachPoint(ctx, s.model, f, func(x []float64) error {
			if checkOnce {
				checkOnce = false
				if err := s.checkSameParameters(ctx, fresh.target, x); err != nil {
					return err
				}
			}
			return visit(x)
		})
	})
	if err != nil {
		return nil, err
	}
	c, err := CoverageOf(ctx, predicted, pair, level)
	if err == nil {
		c.Scope = HeldOut
	}
	return c, err
}

// checkSameParameters refuses new data under which a draw would mean something else.
func (s *programSubject) checkSameParameters(ctx context.Context, fresh *target.Target, x []float64) error {
	changed := errors.New("the new data change the number, the bounds or the scale of the model's parameters, so the draws do not apply to them")
	if fresh.Dim != s.target.Dim {
		return changed
	}
	var rows [2][]float64
	for i, t := range []*target.Target{s.target, fresh} {
		rows[i] = make([]float64, t.Width)
		if err := t.NewWriter(ctx, nil).WriteParameters(x, rows[i]); err != nil {
			return err
		}
	}
	if n := len(s.parameters); !floats.EqualApprox(rows[0][:n], rows[1][:n], 1e-9) {
		return changed
	}
	return nil
}

func (s *programSubject) response(ctx context.Context) (r response) {
	r.values, r.discrete = s.model.Variates(ctx, LogLik)
	r.censored = s.model.Program.Flow.Censors()
	return r
}
