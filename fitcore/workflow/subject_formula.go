package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/fit/target"
	"github.com/mixwell/mixwell/internal/model/regress"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stats/checks"
	"github.com/mixwell/mixwell/internal/stats/diag"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// formulaPair is how every formula fit names its response and the predictions.
var formulaPair = Pair{"y", regress.ReplicateName}

// formulaSubject is the subject of a formula. Its priors are those of its table,
// and stay so whatever response is simulated.
type formulaSubject struct {
	request fitcore.Request
	model   *regress.Model
	// variables are the model's parameters, each with its place among them as Column.
	variables []fitcore.Variable
}

func newFormulaSubject(r fitcore.Request, m *regress.Model) *formulaSubject {
	r.Settings.AdaptDelta = cmp.Or(r.Settings.AdaptDelta, m.AdaptDelta())
	s := &formulaSubject{r, m, target.ReportedVariables(m, nil)}
	for i := range s.variables {
		s.variables[i].Column = i
	}
	return s
}

func (s *formulaSubject) simulate(ctx context.Context, known Truth, rng *rand.Rand, result *Simulated) error {
	if err := known.checkNames(s.variables); err != nil {
		return err
	}
	for _, v := range s.variables {
		if value, ok := known[v.Name]; ok && !(value > v.Lower && value < v.Upper) {
			return fmt.Errorf("the true value of %s is %g, but must lie between %g and %g", v.Name, value, v.Lower, v.Upper)
		}
	}
	values, err := s.model.CompleteDraw(known, rng)
	if err != nil {
		return err
	}
	rows, err := s.model.SimulatedRows(ctx, values, rng)
	if err != nil {
		return err
	}
	y := rows.Response()
	result.Method, result.Truth = "from the "+s.model.Family.Name+" model", data.Set{}
	result.Observations = data.Set{s.model.Design.ResponseName: {Dims: []int{len(y)}, Reals: y, Integer: s.model.Discrete()}}
	for i, v := range s.variables {
		result.Truth[v.Name] = data.Real(values[i])
	}
	formula := *s.request.Formula
	simulated, text := s.model.SimulatedTable(rows)
	content, choices, err := tableAsCSV(simulated, formula.ColumnChoices)
	formula.Text, formula.Subset, formula.ColumnChoices = text, "", choices
	result.Request.Formula, result.Request.Data = &formula, fitcore.File{Name: simulatedName(s.request.Data.Name, ".csv"), Content: content}
	return err
}

func (s *formulaSubject) typicalValues(medians Truth) data.Set {
	values := data.Set{}
	for _, v := range s.variables {
		if median, ok := medians[v.Name]; ok && median > v.Lower && median < v.Upper {
			values[v.Name] = data.Real(median)
		}
	}
	return values
}

func (s *formulaSubject) priorFit(ctx context.Context, chains, length int) (*fitcore.Fit, error) {
	t := &target.Target{Generated: s.model.Program(), OnDemand: target.OnDemand(s.model), Variables: s.variables}
	return inMemory(ctx, s.request, func(rec contents.Sink) error {
		_, err := contents.DeclareTarget(ctx, t, rec, nil)
		for c := 0; c < chains && err == nil; c++ {
			out, rng := rec.Appender(false, c, len(s.variables)), checks.Stream(s.request.Settings.Seed, c)
			for draw := 0; draw < length && err == nil; draw++ {
				var values []float64
				values, err = s.model.DrawPrior(rng)
				if err == nil {
					err = out.Append(ctx, values)
				}
			}
		}
		return err
	})
}

func (s *formulaSubject) factors(ctx context.Context, f *fitcore.Fit) (all factors, err error) {
	for _, prior := range s.model.Priors() {
		all.statements = append(all.statements, prior.Name+" ~ "+prior.Prior)
	}
	posterior, err := contents.Of(f).Posterior(ctx)
	if err == nil {
		all.prior, err = posterior.LogPrior()
	}
	if err == nil {
		all.likelihood, err = s.logLikelihood(ctx, f, posterior)
	}
	return all, err
}

// logLikelihood is that of all the cases, in each draw.
func (s *formulaSubject) logLikelihood(ctx context.Context, f *fitcore.Fit, posterior *regress.Posterior) ([]float64, error) {
	counts := s.model.Counts()
	if counts == nil {
		return contents.Of(f).SumOf(ctx, LogLik)
	}
	predictor := posterior.Predictor(ctx, posterior.Fitted, 0)
	sum, one := make([]float64, posterior.Size), make([]float64, posterior.Size)
	for row, count := range counts {
		if err := predictor.LogLik(row, one); err != nil {
			return nil, err
		}
		vec.AddScaled(sum, sum, count, one)
	}
	return sum, nil
}

func (s *formulaSubject) calibrator(ctx context.Context, options CalibrationOptions) (*checks.Calibrator, []string, error) {
	if options.Generator.Given() {
		return nil, nil, errors.New("a generator goes with a Stan program; a formula's data come from its own priors")
	}
	m := s.model
	if m.Counts() != nil {
		return nil, nil, regress.ErrTooManyCases
	}
	if _, err := m.DrawPrior(checks.Stream(0, 0)); err != nil {
		return nil, nil, err
	}
	variables, err := calibrated(s.variables, options.Variables)
	if err != nil {
		return nil, nil, err
	}
	program, err := checks.CompileFormula(m)
	if err != nil {
		return nil, nil, err
	}
	bound, err := program.Bind(ctx, m.Data(m.Fitted))
	if err != nil {
		return nil, nil, err
	}
	places := lists.Map(variables, func(v fitcore.Variable) int { return v.Column })
	return &checks.Calibrator{
		Program: program, Columns: table.Pick(checks.FormulaColumns(m, bound), places), Config: samplerConfig(s.request.Settings),
		Generate: func(ctx context.Context, rng *rand.Rand) (checks.Case, error) {
			values, err := m.DrawPrior(rng)
			if err != nil {
				return checks.Case{}, err
			}
			rows, err := m.SimulatedRows(ctx, values, rng)
			if err != nil {
				return checks.Case{}, err
			}
			return checks.Case{Data: m.Data(rows), Truth: table.Pick(values, places)}, nil
		},
	}, draws.Names(variables), nil
}

func (s *formulaSubject) folding(options CrossValidationOptions) (*folding, error) {
	if len(options.Rows) > 0 {
		return nil, fmt.Errorf("a formula's rows are those of its table, so it needs no list of variables (%s)", strings.Join(options.Rows, ", "))
	}
	if s.model.Counts() != nil {
		return nil, regress.ErrTooManyCases
	}
	refitter := &checks.FormulaRefitter{Refitting: options.refitting(s.request.Settings), Model: s.model, Options: sourceOf(s.request).Formula.Options()}
	return &folding{Refitter: refitter, rows: s.model.Fitted.Len(), pair: formulaPair}, nil
}

func (s *formulaSubject) heldOut(ctx context.Context, f *fitcore.Fit, newData fitcore.File, _ Pair, level float64) (*Coverage, error) {
	posterior, err := contents.Of(f).Posterior(ctx)
	if err != nil {
		return nil, err
	}
	t, err := fitcore.ReadTable(newData)
	if err != nil {
		return nil, err
	}
	rows, err := posterior.ObservedRows(t)
	if err != nil {
		return nil, err
	}
	var w diag.Workspace
	intervals, predicted := make([]Interval, rows.Len()), make([]float64, posterior.Size)
	predictor := posterior.Predictor(ctx, rows, f.Settings.Seed)
	for row, observed := range rows.Response() {
		if err := predictor.Replicate(row, predicted); err != nil {
			return nil, err
		}
		sample, ok := checks.NewSample(&w, predicted)
		if !ok {
			return nil, fmt.Errorf("the prediction of row %d is NaN, so it has no interval", rows.Line(row))
		}
		intervals[row] = sample.Predict(observed, level, row)
	}
	return newCoverage(formulaPair, HeldOut, level, intervals, rows.Source), nil
}

func (s *formulaSubject) response(context.Context) response {
	design := s.model.Design
	r := response{values: s.model.Fitted.Response(), discrete: s.model.Discrete(), censored: s.model.Censored()}
	if origin, logSlope, ok := design.ResponseOrigin(); ok && !r.discrete && !r.censored && origin.Name != design.ResponseName {
		r.origin, r.logSlope = origin, logSlope
	}
	return r
}
