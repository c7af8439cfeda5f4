package web

import (
	"cmp"
	"context"
	"encoding/csv"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/plots"
	"github.com/mixwell/mixwell/present"
	"github.com/mixwell/mixwell/templates"
)

// predictorKey starts the query key of a typed predictor, so that no column's name is mistaken for an option.
const predictorKey = "at."

func formLevel(c echo.Context) (float64, error) {
	level := workflow.UsualLevel
	err := formNumber(c, "level", &level)
	return level, err
}

func predictAtLevel(c echo.Context, fit *fitcore.Fit, t *fitcore.Table) (*workflow.Forecast, error) {
	level, err := formLevel(c)
	if err != nil {
		return nil, err
	}
	return workflow.Predict(c.Request().Context(), fit, t, level)
}

func newRowsSource(c echo.Context) tableSource {
	return tableSource{upload: c.FormValue("upload"), sheet: c.FormValue("sheet"), newRows: true}
}

func forecastOf(ctx context.Context, c echo.Context, fit *fitcore.Fit) (*workflow.Forecast, error) {
	file, err := formFile(c, "newdata", "new rows")
	if err != nil {
		return nil, err
	}
	t, err := newRowsSource(c).read(file)
	if err != nil {
		return nil, err
	}
	level, err := formLevel(c)
	if err != nil {
		return nil, err
	}
	return workflow.PredictWith(ctx, fit, t, workflow.PredictOptions{
		Level: level, Groups: workflow.GroupChoice(c.FormValue("groups")), Response: c.FormValue("response"),
		Inputs: c.FormValue("inputs") == "1", Draws: c.FormValue("draws") == "1",
	})
}

// uploadNewRows keeps a table, and shows its predictions at the level that the page had.
func (s *Server) uploadNewRows(c echo.Context, fit *fitcore.Fit) error {
	file, err := formFile(c, "newdata", "new rows")
	if err != nil {
		return err
	}
	source, err := s.keepTable(c.Request().Context(), file, newRowsSource(c))
	if err != nil {
		return err
	}
	query := url.Values{"upload": {source.upload}, "sheet": {source.sheet}, "level": {c.FormValue("level")}}
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	return redirect(c, templates.WithQuery(templates.FitPath(fit.Ref(), "/predict"), query))
}

// showPredictions predicts the rows of an "upload", or else the row that the query gives.
func (s *Server) showPredictions(c echo.Context, fit *fitcore.Fit) error {
	inputs, err := workflow.Inputs(c.Request().Context(), fit)
	if err != nil {
		return err
	}
	view := templates.PredictView{Query: only(c.QueryParams(), "upload", "sheet", "level")}
	predict := predictTyped
	if view.Query.Get("upload") != "" {
		predict = s.predictUploaded
	}
	if err := predict(c, fit, inputs, &view); err != nil {
		view.Problem = err.Error()
	}
	return render(c, templates.Predict(view))
}

func (s *Server) predictUploaded(c echo.Context, fit *fitcore.Fit, inputs []workflow.Input, view *templates.PredictView) error {
	ctx, source := c.Request().Context(), newRowsSource(c)
	name, t, err := s.tableOf(ctx, source)
	view.Source = name
	view.Sheets, view.Sheet = s.sheetsOf(ctx, source, t)
	if err != nil {
		return err
	}
	forecast, err := predictAtLevel(c, fit, t)
	if err != nil {
		return err
	}
	view.Result = present.Forecast(forecast, t, inputs).Head(tableRows)
	return nil
}

func predictTyped(c echo.Context, fit *fitcore.Fit, inputs []workflow.Input, view *templates.PredictView) error {
	values := map[string]string{}
	for _, input := range inputs {
		values[input.Name] = strings.TrimSpace(c.QueryParam(predictorKey + input.Name))
		view.Fields = append(view.Fields, inputView(input, values[input.Name]))
	}
	level, err := formLevel(c)
	if err != nil {
		return err
	}
	forecast, err := workflow.PredictRow(c.Request().Context(), fit, values, level)
	if err != nil {
		return err
	}
	view.Facts, view.Result = present.OneForecast(forecast)
	return nil
}

// inputView is the field of an input. Without a value it shows what is taken instead.
func inputView(input workflow.Input, value string) templates.InputView {
	field := templates.InputView{
		Field: templates.Field{Name: predictorKey + input.Name, Label: input.Name, Value: cmp.Or(value, input.Typical)},
		Open:  input.Grouping || len(input.Levels) > previewLevels, Wide: input.Date || input.Averages,
	}
	if input.Averages {
		field.Value, field.Placeholder = value, "An average one"
	}
	for _, level := range input.Levels[:min(len(input.Levels), previewLevels)] {
		field.Choices = append(field.Choices, templates.Choice{Value: level})
	}
	if input.Grouping {
		field.Choices = append(field.Choices, templates.Choice{Value: "a new one"})
	}
	// A menu must show what is predicted, which may be spelt otherwise in an address or a file.
	field.Open = field.Open || !slices.Contains(input.Levels, field.Value)
	return field
}

func (s *Server) sendPredictions(c echo.Context, fit *fitcore.Fit) error {
	_, t, err := s.tableOf(c.Request().Context(), newRowsSource(c))
	if err != nil {
		return err
	}
	if t == nil {
		return refuse(http.StatusNotFound, "There are no rows to predict: choose a table on the Predict page.")
	}
	forecast, err := predictAtLevel(c, fit, t)
	if err != nil {
		return err
	}
	attach(c, fit.Name+"-predictions.csv")
	c.Response().Header().Set(echo.HeaderContentType, plots.ContentType("csv"))
	return csv.NewWriter(c.Response()).WriteAll(forecast.Beside(t))
}
