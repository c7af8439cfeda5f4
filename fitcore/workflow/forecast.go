package workflow

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/model/regress"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stats/draws"
	"github.com/mixwell/mixwell/internal/stats/estimate"
	"github.com/mixwell/mixwell/internal/storage/exchange"
)

// Forecast holds a formula fit's predictions for new rows.
type Forecast struct {
	// Response names what is predicted, which for log(y) ~ x is log(y).
	Response string         `json:"response"`
	Level    fitcore.Number `json:"level"`
	// Categories are those of an ordinal or categorical response.
	Categories []string `json:"categories,omitempty"`
	// Bounded means that the response is censored or truncated.
	Bounded bool `json:"bounded"`
	// Table is what was predicted.
	Table *fitcore.Table `json:"-"`
	// Rows has an entry for each new row. One that lacks a predictor is all NaN.
	Rows  []ForecastRow `json:"rows"`
	Notes []string      `json:"notes,omitempty"`
}

// ForecastRow is the prediction for one row.
type ForecastRow struct {
	// Mean is the expected value of the response, and MeanLower and MeanUpper its interval.
	Mean      fitcore.Number `json:"mean"`
	MeanLower fitcore.Number `json:"mean_lower"`
	MeanUpper fitcore.Number `json:"mean_upper"`
	// Lower, Median and Upper describe a new observation.
	Lower  fitcore.Number `json:"lower"`
	Median fitcore.Number `json:"median"`
	Upper  fitcore.Number `json:"upper"`
	// Q2_5 and Q97_5 repeat Lower and Upper when the level is 0.95.
	Q2_5  *fitcore.Number `json:"q2.5,omitempty"`
	Q97_5 *fitcore.Number `json:"q97.5,omitempty"`
	// Latent is Mean before any censoring or truncation.
	Latent fitcore.Number `json:"latent_mean"`
	// Probabilities go with [Forecast.Categories].
	Probabilities []fitcore.Number `json:"probabilities,omitempty"`
	// On request: the row's cells by column, and each draw of its expected value and of a new observation, chain after chain.
	Inputs        map[string]string `json:"inputs,omitempty"`
	ExpectedDraws []fitcore.Number  `json:"expected_draws,omitempty"`
	NewDraws      []fitcore.Number  `json:"new_draws,omitempty"`
}

// Columns lays the forecast out as a table of numbers.
func (f *Forecast) Columns() (names []string, rows [][]fitcore.Number) {
	quantile := func(sign fitcore.Number) string { return fmt.Sprintf("q%.6g", 50+sign*50*f.Level) }
	names = []string{"mean", "mean_" + quantile(-1), "mean_" + quantile(1), quantile(-1), "median", quantile(1)}
	for _, category := range f.Categories {
		names = append(names, "P("+category+")")
	}
	if f.Bounded {
		names = append(names, "latent_mean")
	}
	for _, r := range f.Rows {
		row := slices.Concat([]fitcore.Number{r.Mean, r.MeanLower, r.MeanUpper, r.Lower, r.Median, r.Upper}, r.Probabilities, []fitcore.Number{r.Latent})
		rows = append(rows, row[:len(names)])
	}
	return names, rows
}

// Beside lays the forecast out for a spreadsheet, after the columns of the rows that it
// is for, as their file had them. Its own columns give way to theirs where names clash.
func (f *Forecast) Beside(t *fitcore.Table) (records [][]string) {
	names, rows := f.Columns()
	header := t.Names()
	for _, name := range names {
		for slices.Contains(header, name) {
			name = "predicted_" + name
		}
		header = append(header, name)
	}
	for i, name := range header {
		header[i] = exchange.Inert(name)
	}
	records = append(records, header)
	for i, row := range rows {
		record := make([]string, 0, len(header))
		for _, column := range t.Columns {
			cell := column.Spelling(i)
			if column.Kind == table.Text {
				cell = exchange.Inert(cell)
			}
			record = append(record, cell)
		}
		for _, x := range row {
			record = append(record, x.String())
		}
		records = append(records, record)
	}
	return records
}

func checkLevel(level float64) error {
	if !(level > 0 && level < 1) {
		return fmt.Errorf("the level is %g, but must lie between 0 and 1, such as 0.95", level)
	}
	return nil
}

// Predict predicts new rows from a formula fit, or for nil the fitted ones, with intervals of the given
// probability. Groups that were not fitted, or that the rows do not name, are drawn from the spread between groups.
func Predict(ctx context.Context, f *fitcore.Fit, t *fitcore.Table, level float64) (*Forecast, error) {
	return predict(ctx, f, t, nil, PredictOptions{Level: level})
}

// PredictOptions are the Level of the intervals; the Groups, "fitted", "none" or "new"; the
// Response, if the model has several; and whether rows keep their Draws and their Inputs.
type PredictOptions = estimate.PredictOptions

// PredictWith is [Predict] with more choices.
func PredictWith(ctx context.Context, f *fitcore.Fit, t *fitcore.Table, options PredictOptions) (*Forecast, error) {
	return predict(ctx, f, t, nil, options)
}

// PredictRow predicts one row from typed values, by column name, which are read as the
// fitted columns were. An input without one is at its [Input.Typical] value.
func PredictRow(ctx context.Context, f *fitcore.Fit, values map[string]string, level float64) (*Forecast, error) {
	inputs, err := Inputs(ctx, f)
	if err != nil {
		return nil, err
	}
	t := &fitcore.Table{Rows: 1}
	var average []string
	for _, input := range inputs {
		if input.Averages && values[input.Name] == "" {
			average = append(average, input.Name)
		}
		t.Columns = append(t.Columns, table.Single(input.Name, cmp.Or(values[input.Name], input.Typical), input.Text))
	}
	return predict(ctx, f, t, average, PredictOptions{Level: level})
}

// predict takes an average group in place of those in the grouping columns that are named.
func predict(ctx context.Context, f *fitcore.Fit, t *fitcore.Table, average []string, options PredictOptions) (*Forecast, error) {
	model, err := contents.Of(f).Estimator(ctx, options.Response)
	if err = cmp.Or(checkLevel(options.Level), err); err != nil {
		return nil, err
	}
	predictions, notes, err := model.Predict(ctx, t, options, average...)
	if err != nil {
		return nil, err
	}
	t = cmp.Or(t, model.Table)
	forecast := &Forecast{
		Table: t, Response: model.Response, Level: fitcore.Number(options.Level), Bounded: model.Bounded, Categories: model.Categories,
		Notes: slices.Concat(t.Notes, notes, model.Coding()),
	}
	if options.Groups == estimate.None {
		average = model.Grouping
	}
	if average != nil {
		forecast.Notes = append(forecast.Notes, fmt.Sprintf("This is for an average %s, whose effects are 0. The intervals for a new one are wider.", strings.Join(average, " and ")))
	}
	spread := contents.Of(f).HasSpread()
	if !spread {
		forecast.Notes = append(forecast.Notes, "The fit is a single point, so it predicts a mean but no interval.")
	}
	for i, p := range predictions {
		if !spread {
			p.Expected = estimate.Band{Lower: math.NaN(), Median: math.NaN(), Upper: math.NaN()}
			p.Predictive = p.Expected
		}
		row := forecastRow(p, options.Level)
		if options.Inputs {
			row.Inputs = map[string]string{}
			for _, column := range t.Columns {
				row.Inputs[column.Name] = column.Spelling(i)
			}
		}
		forecast.Rows = append(forecast.Rows, row)
	}
	return forecast, nil
}

func forecastRow(p estimate.Prediction, level float64) ForecastRow {
	row := ForecastRow{
		Mean: fitcore.Number(p.Mean), MeanLower: fitcore.Number(p.Expected.Lower), MeanUpper: fitcore.Number(p.Expected.Upper),
		Lower: fitcore.Number(p.Predictive.Lower), Median: fitcore.Number(p.Predictive.Median), Upper: fitcore.Number(p.Predictive.Upper),
		Latent: fitcore.Number(p.Latent), Probabilities: draws.Numbers(p.Shares), ExpectedDraws: draws.Numbers(p.ExpectedDraws), NewDraws: draws.Numbers(p.NewDraws),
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
	// Averages means that it does nothing else, so that [PredictRow] takes an average group for no value.
	Averages bool
	// Text and Date mean that the column was fitted as categories, or as dates.
	Text, Date bool
}

// Inputs lists the columns that a formula fit needs in order to predict.
func Inputs(ctx context.Context, f *fitcore.Fit) ([]Input, error) {
	m, err := contents.Of(f).Regression(ctx)
	if err != nil {
		return nil, err
	}
	var inputs []Input
	needed, grouping := m.Design.Inputs()
	for _, name := range needed {
		c := m.Design.Bound().Column(name).Subset(m.Design.Rows)
		input := Input{Name: name, Typical: regress.Typical(c).Spelling(0), Grouping: slices.Contains(grouping, name), Text: c.Kind == table.Text, Date: c.Kind == table.Date}
		input.Averages = m.OnlyGroups(name)
		if c.Kind == table.Text || c.Kind == table.Logical || input.Grouping {
			input.Levels = c.AsText().Occurring()
		}
		inputs = append(inputs, input)
	}
	return inputs, nil
}
