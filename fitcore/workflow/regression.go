package workflow

import (
	"context"
	"fmt"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/model/regress"
)

// Regression describes the results of a formula fit that a summary does not have.
type Regression struct {
	Outline
	// RSquared is the Bayesian R²: the share of the response's variance that the model explains.
	RSquared fitcore.VariableSummary `json:"r_squared"`
	// ByResponse has that of each response, under its name, if there are several. RSquared is then the first's.
	ByResponse []fitcore.VariableSummary `json:"r_squared_by_response,omitempty"`
	// Standardized has the coefficients on the [StandardScale], whose unit is StandardUnit.
	Standardized []fitcore.VariableSummary `json:"standardized"`
	StandardUnit string                    `json:"standard_unit"`
}

// OutlineOf describes the model of a formula fit.
func OutlineOf(ctx context.Context, f *fitcore.Fit) (*Outline, error) {
	m, err := contents.Of(f).Regression(ctx)
	if err != nil {
		return nil, err
	}
	return fittedOutline(f, m), nil
}

// fittedOutline has the priors that were recorded with the fit, which tell the defaults from the user's.
func fittedOutline(f *fitcore.Fit, m *regress.Model) *Outline {
	o := outline(m)
	if len(f.Priors) > 0 {
		o.Priors = f.Priors
	}
	return o
}

// RegressionOf returns the R² and the standardised coefficients of a formula fit.
func RegressionOf(ctx context.Context, f *fitcore.Fit) (*Regression, error) {
	return contents.Cached(ctx, f, "regression results", func() (*Regression, error) {
		posterior, err := contents.Of(f).Posterior(ctx)
		if err != nil {
			return nil, err
		}
		r := &Regression{Outline: *fittedOutline(f, posterior.Model)}
		for _, response := range posterior.Responses {
			shares, err := posterior.RSquared(ctx, response)
			if err != nil {
				return nil, err
			}
			r.ByResponse = append(r.ByResponse, f.Summarize(response.Name, contents.Of(f).ByChain(shares)))
		}
		r.RSquared = r.ByResponse[0]
		r.RSquared.Name = "R2"
		if len(r.ByResponse) == 1 {
			r.ByResponse = nil
		}
		scale := standardScale(posterior.Model)
		r.StandardUnit = scale.Unit
		for _, p := range posterior.Parameters {
			if factor, ok := scale.Factors[p.Name]; ok {
				r.Standardized = append(r.Standardized, f.Summarize(p.Name, contents.Of(f).ByChain(posterior.Scaled(p, factor))))
			}
		}
		return r, nil
	})
}

// StandardScale puts a formula's coefficients on one scale: the change in Unit
// for one standard deviation of a coefficient's column.
type StandardScale struct {
	// Factors multiply the coefficients, by name. Intercepts have none.
	Factors map[string]float64
	Unit    string
}

// StandardScaleOf returns the standardised scale of a formula fit.
func StandardScaleOf(ctx context.Context, f *fitcore.Fit) (StandardScale, error) {
	m, err := contents.Of(f).Regression(ctx)
	if err != nil {
		return StandardScale{}, err
	}
	return standardScale(m), nil
}

func standardScale(m *regress.Model) StandardScale {
	scale := StandardScale{map[string]float64{}, m.StandardUnit()}
	for _, p := range m.Parameters {
		if p.Class == regress.Coefficient {
			scale.Factors[p.Name] = p.Standardize
		}
	}
	return scale
}

// GroupEffect is one varying effect: how each group departs from the common coefficient.
type GroupEffect struct {
	Group, Effect string
	// Variables has one for each of Levels.
	Levels    []string
	Variables []fitcore.Variable
}

// GroupEffects lists the varying effects of a formula fit.
func GroupEffects(ctx context.Context, f *fitcore.Fit) ([]GroupEffect, error) {
	m, err := contents.Of(f).Regression(ctx)
	if err != nil {
		return nil, err
	}
	var all []GroupEffect
	for _, g := range m.GroupEffects() {
		effect := GroupEffect{Group: g.Group, Effect: g.Effect, Levels: g.Levels}
		for _, p := range g.Parameters {
			v, ok := f.Variable(p.Name)
			if !ok {
				return nil, fmt.Errorf("%w %q", fitcore.ErrUnknownVariable, p.Name)
			}
			effect.Variables = append(effect.Variables, v)
		}
		all = append(all, effect)
	}
	return all, nil
}

// EditableProgram is [fitcore.Fit.Program], but for a formula it is that of [AsStan].
func EditableProgram(ctx context.Context, f *fitcore.Fit) (string, error) {
	if f.Formula == nil {
		return f.Program(ctx)
	}
	m, err := contents.Of(f).Regression(ctx)
	if err != nil {
		return "", err
	}
	return m.ProgramWithPredictions(), nil
}

// AsStan returns a formula fit as a request for a Stan program with JSON data,
// which CmdStan accepts too. The program also generates log_lik and y_rep.
func AsStan(ctx context.Context, f *fitcore.Fit) (fitcore.Request, error) {
	m, err := contents.Of(f).Regression(ctx)
	if err != nil {
		return fitcore.Request{}, err
	}
	content, err := m.Data(m.Fitted).MarshalJSON()
	return fitcore.Request{Program: fitcore.File{Name: f.Name + ".stan", Content: []byte(m.ProgramWithPredictions())}, Data: fitcore.File{Name: f.Name + ".json", Content: content}, Settings: f.Settings}, err
}
