package web

import (
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/exchange"
	"github.com/mixwell/mixwell/internal/table"
	"github.com/mixwell/mixwell/plots"
	"github.com/mixwell/mixwell/templates"
)

// predictorKey starts the query key of a typed predictor, so that no column's name is mistaken for an option.
const predictorKey = "at."

func predictAtLevel(c echo.Context, fit *fitcore.Fit, t *fitcore.Table) (*fitcore.Forecast, error) {
	level := 0.95
	if err := formNumber(c, "level", &level); err != nil {
		return nil, err
	}
	return fit.Predict(c.Request().Context(), t, level)
}

func forecastOf(_ context.Context, c echo.Context, fit *fitcore.Fit) (*fitcore.Forecast, error) {
	file, err := formFile(c, "newdata", "new rows")
	if err != nil {
		return nil, err
	}
	t, err := fitcore.ReadTable(file)
	if err != nil {
		return nil, err
	}
	return predictAtLevel(c, fit, t)
}

func (s *Server) uploadNewRows(c echo.Context, fit *fitcore.Fit) error {
	file, err := formFile(c, "newdata", "new rows")
	if err != nil {
		return err
	}
	id, err := s.keepTable(c.Request().Context(), file)
	if err != nil {
		return err
	}
	return redirect(c, templates.WithQuery(templates.FitPath(fit.Name, "/predict"), url.Values{"upload": {id}}))
}

// showPredictions predicts the rows of an "upload", or else the row that the query gives.
func (s *Server) showPredictions(c echo.Context, fit *fitcore.Fit) error {
	ctx := c.Request().Context()
	inputs, err := fit.Inputs(ctx)
	if err != nil {
		return err
	}
	view := templates.PredictView{Download: templates.WithQuery(templates.FitPath(fit.Name, "/predict.csv"), c.QueryParams())}
	var t *fitcore.Table
	if view.Source, t, err = s.tableOf(ctx, c.QueryParam("upload"), "", ""); err != nil {
		return err
	}
	if t == nil {
		view.Fields, t = typedRow(c.QueryParams(), inputs)
	}
	forecast, err := predictAtLevel(c, fit, t)
	if err != nil {
		view.Problem = err.Error()
		return render(c, templates.Predict(view))
	}
	view.Notes = forecast.Notes
	view.Reading = fmt.Sprintf("The expected value is the average %s of many such rows. A single one varies more, which the wider interval allows for.", forecast.Response)
	if view.Source == "" {
		view.Facts, view.Table = oneForecast(forecast)
	} else if view.Table = manyForecasts(forecast, t, inputs); t.Rows > tableRows {
		view.Notes = append(view.Notes, fmt.Sprintf("These are the first %d of %s.", tableRows, counted(t.Rows, "row")))
	}
	return render(c, templates.Predict(view))
}

// typedRow returns a field for each input, and the table of their values. Those not given are typical ones.
func typedRow(query url.Values, inputs []fitcore.Input) (fields []templates.InputView, t *fitcore.Table) {
	t = &fitcore.Table{Rows: 1}
	for _, input := range inputs {
		value := cmp.Or(strings.TrimSpace(query.Get(predictorKey+input.Name)), input.Typical)
		field := templates.InputView{
			Field: templates.Field{Name: predictorKey + input.Name, Label: input.Name, Value: value},
			Open:  input.Grouping || len(input.Levels) > previewLevels,
		}
		for _, level := range input.Levels[:min(len(input.Levels), previewLevels)] {
			field.Choices = append(field.Choices, templates.Choice{Value: level})
		}
		if input.Grouping {
			field.Choices = append(field.Choices, templates.Choice{Value: "a new one"})
		}
		fields, t.Columns = append(fields, field), append(t.Columns, table.Single(input.Name, value, input.Text))
	}
	return append(fields, templates.InputView{Field: templates.Field{Name: "level", Label: "Interval level", Value: query.Get("level"), Placeholder: "0.95"}}), t
}

// forecastCells gives a row's expected value, its interval and that of an observation.
func forecastCells(row fitcore.ForecastRow) []string {
	spread := (row.MeanUpper - row.MeanLower) / 4
	between := func(lower, upper fitcore.Number) string {
		if lower == fitcore.Number(int(lower)) && upper == fitcore.Number(int(upper)) {
			return whole(lower) + " to " + whole(upper)
		}
		return atScale(lower, spread) + " to " + atScale(upper, spread)
	}
	return []string{atScale(row.Mean, spread), between(row.MeanLower, row.MeanUpper), between(row.Lower, row.Upper)}
}

func forecastLabels(f *fitcore.Forecast) []string {
	level := fmt.Sprintf("%.4g%%", 100*f.Level)
	return []string{"Expected " + f.Response, "Its " + level + " interval", level + " of new observations"}
}

func oneForecast(f *fitcore.Forecast) (facts []templates.Fact, shares templates.TableView) {
	row, labels := f.Rows[0], forecastLabels(f)
	for i, cell := range forecastCells(row) {
		facts = append(facts, templates.Fact{Label: labels[i], Value: cell})
	}
	if f.Bounded {
		facts = append(facts, templates.Fact{Label: "Expected without the bounds", Value: atScale(row.Latent, (row.MeanUpper-row.MeanLower)/4)})
	}
	shares = templates.TableView{Label: "Probabilities of the categories", Columns: templates.Columns("Category", "Probability")}
	for i, p := range row.Probabilities {
		shares.Rows = append(shares.Rows, templates.Cells(f.Categories[i], percent(p)))
	}
	return facts, shares
}

func manyForecasts(f *fitcore.Forecast, t *fitcore.Table, inputs []fitcore.Input) templates.TableView {
	const mostInputs = 4
	var shown []*table.Column
	labels := []string{"Row"}
	for _, input := range inputs {
		if column := t.Column(input.Name); column != nil && len(shown) < mostInputs {
			shown, labels = append(shown, column), append(labels, input.Name)
		}
	}
	view := templates.TableView{Label: "Predictions", Columns: templates.Columns(slices.Concat(labels, forecastLabels(f), f.Categories)...)}
	for i, row := range f.Rows[:min(len(f.Rows), tableRows)] {
		cells := []string{whole(i + 1)}
		for _, column := range shown {
			cells = append(cells, column.Cell(i))
		}
		cells = append(cells, forecastCells(row)...)
		for _, p := range row.Probabilities {
			cells = append(cells, percent(p))
		}
		view.Rows = append(view.Rows, templates.Cells(cells...))
	}
	return view
}

func (s *Server) sendPredictions(c echo.Context, fit *fitcore.Fit) error {
	file, err := s.ws.Upload(c.Request().Context(), c.QueryParam("upload"))
	if err != nil {
		return err
	}
	t, err := fitcore.ReadTable(file)
	if err != nil {
		return err
	}
	forecast, err := predictAtLevel(c, fit, t)
	if err != nil {
		return err
	}
	names, rows := forecast.Columns()
	lines := [][]string{slices.Concat(t.Names(), names)}
	for i, name := range lines[0] {
		lines[0][i] = exchange.Inert(name)
	}
	for i, row := range rows {
		var line []string
		for _, column := range t.Columns {
			if line = append(line, column.Cell(i)); column.Kind == table.Text {
				line[len(line)-1] = exchange.Inert(column.Cell(i))
			}
		}
		for _, x := range row {
			line = append(line, x.String())
		}
		lines = append(lines, line)
	}
	attach(c, fit.Name+"-predictions.csv")
	c.Response().Header().Set(echo.HeaderContentType, plots.ContentType("csv"))
	return csv.NewWriter(c.Response()).WriteAll(lines)
}
