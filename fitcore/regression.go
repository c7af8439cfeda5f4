package fitcore

import (
	"context"
	"fmt"
	"slices"

	"github.com/mixwell/mixwell/internal/diag"
	"github.com/mixwell/mixwell/internal/draws"
	"github.com/mixwell/mixwell/internal/regress"
	"github.com/mixwell/mixwell/internal/table"
)

// Regression describes the results of a formula fit that a summary does not have.
type Regression struct {
	Outline
	// RSquared is the Bayesian R²: the share of the response's variance that the model explains.
	RSquared VariableSummary `json:"r_squared"`
	// Standardized has the coefficients on the [StandardScale], whose unit is StandardUnit.
	Standardized []VariableSummary `json:"standardized"`
	StandardUnit string            `json:"standard_unit"`
}

// Outline describes the model of a formula fit.
func (f *Fit) Outline(ctx context.Context) (*Outline, error) {
	m, err := f.regression(ctx)
	if err != nil {
		return nil, err
	}
	return outline(m), nil
}

// Regression returns the R² and the standardised coefficients of a formula fit.
func (f *Fit) Regression(ctx context.Context) (*Regression, error) {
	return Cached(ctx, f, "regression results", func() (*Regression, error) {
		posterior, err := f.posterior(ctx)
		if err != nil {
			return nil, err
		}
		shares, err := posterior.RSquared(ctx)
		if err != nil {
			return nil, err
		}
		r := &Regression{Outline: *outline(posterior.Model), RSquared: NewVariableSummary("R2", diag.Summarize(f.byChain(shares)))}
		scale := standardScale(posterior.Model)
		r.StandardUnit = scale.Unit
		for _, p := range posterior.Parameters {
			if factor, ok := scale.Factors[p.Name]; ok {
				r.Standardized = append(r.Standardized, NewVariableSummary(p.Name, diag.Summarize(f.byChain(posterior.Scaled(p, factor)))))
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

// StandardScale returns the standardised scale of a formula fit.
func (f *Fit) StandardScale(ctx context.Context) (StandardScale, error) {
	m, err := f.regression(ctx)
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

// Forecast holds a formula fit's predictions for new rows.
type Forecast struct {
	// Response names what is predicted, which for log(y) ~ x is log(y).
	Response string `json:"response"`
	Level    Number `json:"level"`
	// Categories are those of an ordinal response.
	Categories []string `json:"categories,omitempty"`
	// Bounded means that the response is censored or truncated.
	Bounded bool `json:"bounded"`
	// Rows has an entry for each new row. One that lacks a predictor is all NaN.
	Rows  []ForecastRow `json:"rows"`
	Notes []string      `json:"notes,omitempty"`
}

// ForecastRow is the prediction for one row.
type ForecastRow struct {
	// Mean is the expected value of the response, and MeanLower and MeanUpper its interval.
	Mean      Number `json:"mean"`
	MeanLower Number `json:"mean_lower"`
	MeanUpper Number `json:"mean_upper"`
	// Lower, Median and Upper describe a new observation.
	Lower  Number `json:"lower"`
	Median Number `json:"median"`
	Upper  Number `json:"upper"`
	// Q2_5 and Q97_5 repeat Lower and Upper when the level is 0.95.
	Q2_5  *Number `json:"q2.5,omitempty"`
	Q97_5 *Number `json:"q97.5,omitempty"`
	// Latent is Mean before any censoring or truncation.
	Latent Number `json:"latent_mean"`
	// Probabilities go with [Forecast.Categories].
	Probabilities []Number `json:"probabilities,omitempty"`
}

// Columns lays the forecast out as a table of numbers.
func (f *Forecast) Columns() (names []string, rows [][]Number) {
	quantile := func(sign Number) string { return fmt.Sprintf("q%.6g", 50+sign*50*f.Level) }
	names = []string{"mean", "mean_" + quantile(-1), "mean_" + quantile(1), quantile(-1), "median", quantile(1)}
	for _, category := range f.Categories {
		names = append(names, "P("+category+")")
	}
	if f.Bounded {
		names = append(names, "latent_mean")
	}
	for _, r := range f.Rows {
		row := slices.Concat([]Number{r.Mean, r.MeanLower, r.MeanUpper, r.Lower, r.Median, r.Upper}, r.Probabilities, []Number{r.Latent})
		rows = append(rows, row[:len(names)])
	}
	return names, rows
}

func checkLevel(level float64) error {
	if !(level > 0 && level < 1) {
		return fmt.Errorf("the level is %g, but must lie between 0 and 1, such as 0.95", level)
	}
	return nil
}

// Predict predicts new rows from a formula fit, with intervals of the given
// probability. Groups that were not fitted are drawn from the spread between groups.
func (f *Fit) Predict(ctx context.Context, t *Table, level float64) (*Forecast, error) {
	if err := checkLevel(level); err != nil {
		return nil, err
	}
	posterior, err := f.posterior(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := posterior.NewRows(t)
	if err != nil {
		return nil, err
	}
	predictions, err := posterior.Predict(ctx, rows, level, f.Settings.Seed)
	if err != nil {
		return nil, err
	}
	forecast := &Forecast{Response: posterior.Design.ResponseName, Level: Number(level), Bounded: posterior.Bounded(), Notes: slices.Concat(t.Notes, rows.Notes)}
	if posterior.Ordinal() {
		forecast.Categories = posterior.Categories
		forecast.Notes = append(forecast.Notes, fmt.Sprintf("In means and quantiles, the categories %s count as %v.", table.Quote(posterior.Categories), posterior.CategoryValues()))
	} else if posterior.Categories != nil {
		forecast.Notes = append(forecast.Notes, fmt.Sprintf("The mean is the probability of %q.", posterior.Categories[1]))
	}
	forecast.Rows = slices.Repeat([]ForecastRow{forecastRow(posterior.NoPrediction(), level)}, t.Rows)
	for i, p := range predictions {
		forecast.Rows[rows.Source[i]] = forecastRow(p, level)
	}
	return forecast, nil
}

func forecastRow(p regress.Prediction, level float64) ForecastRow {
	row := ForecastRow{
		Mean: Number(p.Mean), MeanLower: Number(p.Expected.Lower), MeanUpper: Number(p.Expected.Upper),
		Lower: Number(p.Predictive.Lower), Median: Number(p.Predictive.Median), Upper: Number(p.Predictive.Upper),
		Latent: Number(p.Latent), Probabilities: draws.Numbers(p.Shares),
	}
	if level == 0.95 {
		row.Q2_5, row.Q97_5 = new(row.Lower), new(row.Upper)
	}
	return row
}

// Input is a column that new rows need.
type Input struct {
	Name string
	// Typical is a usual value of it, and Levels are its categories if it has any.
	Typical string
	Levels  []string
	// Grouping means that it names groups, of which new rows may have new ones.
	Grouping bool
	// Text means that the column was fitted as categories.
	Text bool
}

// Inputs lists the columns that a formula fit needs in order to predict.
func (f *Fit) Inputs(ctx context.Context) ([]Input, error) {
	m, err := f.regression(ctx)
	if err != nil {
		return nil, err
	}
	var inputs []Input
	needed, grouping := m.Design.Inputs()
	for _, name := range needed {
		c := m.Design.Bound().Column(name).Subset(m.Design.Rows)
		input := Input{Name: name, Typical: regress.Typical(c).Cell(0), Grouping: slices.Contains(grouping, name), Text: c.Kind == table.Text}
		if c.Kind != table.Number || input.Grouping {
			input.Levels = c.AsText().Occurring()
		}
		inputs = append(inputs, input)
	}
	return inputs, nil
}

// ConditionalEffect is the expected response along one predictor, with the data.
type ConditionalEffect = regress.ConditionalEffect

// ConditionalEffect varies one predictor of a formula fit, for a few values of a
// second if by is not empty, and holds the others at typical values.
func (f *Fit) ConditionalEffect(ctx context.Context, predictor, by string, level float64) (*ConditionalEffect, error) {
	if err := checkLevel(level); err != nil {
		return nil, err
	}
	return Memo(f, fmt.Sprintf("effect %q %q %g", predictor, by, level), func() (*ConditionalEffect, error) {
		posterior, err := f.posterior(ctx)
		if err != nil {
			return nil, err
		}
		return posterior.ConditionalEffect(ctx, predictor, by, level)
	})
}

// GroupEffect is one varying effect: how each group departs from the common coefficient.
type GroupEffect struct {
	Group, Effect string
	// Variables has one for each of Levels.
	Levels    []string
	Variables []Variable
}

// GroupEffects lists the varying effects of a formula fit.
func (f *Fit) GroupEffects(ctx context.Context) ([]GroupEffect, error) {
	m, err := f.regression(ctx)
	if err != nil {
		return nil, err
	}
	var all []GroupEffect
	for _, g := range m.GroupEffects() {
		effect := GroupEffect{Group: g.Group, Effect: g.Effect, Levels: g.Levels}
		for _, p := range g.Parameters {
			v, ok := f.Variable(p.Name)
			if !ok {
				return nil, fmt.Errorf("%w %q", ErrUnknownVariable, p.Name)
			}
			effect.Variables = append(effect.Variables, v)
		}
		all = append(all, effect)
	}
	return all, nil
}

// EditableProgram is [Fit.Program], but for a formula it is that of [Fit.AsStan].
func (f *Fit) EditableProgram(ctx context.Context) (string, error) {
	if f.Formula == nil {
		return f.Program(ctx)
	}
	m, err := f.regression(ctx)
	if err != nil {
		return "", err
	}
	return m.ProgramWithPredictions(), nil
}

// AsStan returns a formula fit as a request for a Stan program with JSON data,
// which CmdStan accepts too. The program also generates log_lik and y_rep.
func (f *Fit) AsStan(ctx context.Context) (Request, error) {
	m, err := f.regression(ctx)
	if err != nil {
		return Request{}, err
	}
	content, err := m.Data(m.Fitted).MarshalJSON()
	return Request{Program: File{f.Name + ".stan", []byte(m.ProgramWithPredictions())}, Data: File{f.Name + ".json", content}, Settings: f.Settings}, err
}
