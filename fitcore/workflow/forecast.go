package workflow

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stats/estimate"
	"github.com/mixwell/mixwell/internal/storage/exchange"
)

// Forecast holds a formula fit's predictions for new rows.
type Forecast struct {
	// Response names what is predicted, which for log(y) ~ x is log(y).
	Response string         `json:"response"`
	Level    fitcore.Number `json:"level"`
	// Quantity says in a few words what the mean of a row is, if it has one. YesNo means that it is the probability of one trial.
	Quantity string `json:"quantity,omitempty"`
	YesNo    bool   `json:"-"`
	// Categories are those of an ordinal or categorical response.
	Categories []string `json:"categories,omitempty"`
	// Bounded means that the response is censored or truncated.
	Bounded bool `json:"bounded"`
	// Table is what was predicted.
	Table *fitcore.Table `json:"-"`
	// Rows has an entry for each new row. One that lacks a predictor is all NaN.
	Rows []ForecastRow `json:"rows"`
	// Warnings limit the predictions, as when they extrapolate, and Notes say what was assumed.
	Warnings []string `json:"warnings,omitempty"`
	Notes    []string `json:"notes,omitempty"`
}

// ForecastRow is the prediction for one row:
//
//	Mean, MeanLower, MeanUpper        the expected value, and its interval
//	Lower, Median, Upper              a new observation; Q2_5 and Q97_5 repeat its ends when the level is 0.95
//	Latent                            Mean before any censoring or truncation
//	Probabilities                     those of [Forecast.Categories]; a typed row also has their ProbabilityIntervals
//	Inputs, ExpectedDraws, NewDraws   on request, the row's cells by column, and its draws, chain after chain
type ForecastRow = estimate.Prediction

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
	return PredictWith(ctx, f, t, PredictOptions{Level: level})
}

// PredictRow predicts one row from typed values, by column name, which are read as the
// fitted columns were. An input without one is at its [Input.Typical] value.
func PredictRow(ctx context.Context, f *fitcore.Fit, values map[string]string, level float64) (*Forecast, error) {
	row := map[string]string{}
	maps.Copy(row, values)
	return PredictWith(ctx, f, nil, PredictOptions{Level: level, Row: row})
}

// PredictOptions are the Level of the intervals; the Groups, "fitted", "none" or "new"; the Response, if the
// model has several; whether rows keep their Draws and their Inputs; and a Row as [PredictRow] takes it.
type PredictOptions = estimate.PredictOptions

// PredictWith is [Predict] with more choices.
func PredictWith(ctx context.Context, f *fitcore.Fit, t *fitcore.Table, options PredictOptions) (*Forecast, error) {
	model, err := contents.Of(f).Estimator(ctx, options.Response)
	if err = cmp.Or(checkLevel(options.Level), err); err != nil {
		return nil, err
	}
	p, err := model.Predict(ctx, t, options)
	if err != nil {
		return nil, err
	}
	return &Forecast{
		Response: model.Response, Level: fitcore.Number(options.Level), Categories: model.Categories, Bounded: model.Bounded,
		Quantity: model.RowMean(), YesNo: model.Proportion && model.Trials == nil,
		Table: p.Table, Rows: p.Rows, Warnings: p.Warnings, Notes: p.Notes,
	}, nil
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
	m, err := contents.Of(f).Estimator(ctx, "")
	if err != nil {
		return nil, err
	}
	var inputs []Input
	for _, name := range m.Inputs {
		in, err := m.Input(name)
		if err != nil {
			return nil, err
		}
		input := Input{
			Name: name, Typical: m.Spelling(in.Typical()), Grouping: slices.Contains(m.Grouping, name),
			Averages: m.OnlyGroups(name), Text: in.Kind == table.Text, Date: in.IsDate(),
		}
		if input.Text || in.Kind == table.Logical || input.Grouping {
			input.Levels = in.Subset(m.Rows).AsText().Occurring()
		} else if in.OnlySeen() {
			input.Levels = lists.Map(in.Values(), m.Spelling)
		}
		inputs = append(inputs, input)
	}
	return inputs, nil
}
