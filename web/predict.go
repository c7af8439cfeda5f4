package web

import (
	"cmp"
	"context"
	"encoding/csv"
	"maps"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/fit/contents"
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

// predictOptions reads the command's flags as fields.
func predictOptions(c echo.Context) (workflow.PredictOptions, error) {
	level, err := formLevel(c)
	return workflow.PredictOptions{
		Level: level, Groups: workflow.GroupChoice(c.FormValue("groups")), Response: c.FormValue("response"),
		Inputs: c.FormValue("inputs") == "1", Draws: c.FormValue("draws") == "1",
	}, err
}

func newRowsSource(c echo.Context) tableSource {
	return tableSource{upload: c.FormValue("upload"), sheet: c.FormValue("sheet"), newRows: true}
}

func forecastOf(ctx context.Context, c echo.Context, fit *fitcore.Fit) (*workflow.Forecast, error) {
	file, err := formFile(c, "newdata", "new rows")
	if err != nil {
		return nil, err
	}
	options, err := predictOptions(c)
	var t *fitcore.Table
	if err == nil && file.Given() {
		t, err = newRowsSource(c).read(file)
	}
	if err != nil {
		return nil, err
	}
	return workflow.PredictWith(ctx, fit, t, options)
}

// uploadNewRows keeps a table, and shows its predictions with the choices that the page had.
func (s *Server) uploadNewRows(c echo.Context, fit *fitcore.Fit) error {
	file, err := formFile(c, "newdata", "new rows")
	if err != nil {
		return err
	}
	source, err := s.keepTable(c.Request().Context(), file, newRowsSource(c))
	if err != nil {
		return err
	}
	query := changed(changed(c.QueryParams(), "upload", source.upload), "sheet", source.sheet)
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	return redirect(c, templates.WithQuery(templates.FitPath(fit.Ref(), "/predict"), query))
}

// pageForecast predicts the rows of an "upload", the fitted ones for "rows", or else the row that the query gives.
func (s *Server) pageForecast(c echo.Context, fit *fitcore.Fit, view *templates.PredictView) (*workflow.Forecast, error) {
	ctx, source := c.Request().Context(), newRowsSource(c)
	options, problem := predictOptions(c)
	name, t, err := s.tableOf(ctx, source)
	switch {
	case source.upload != "":
		view.Source = name
		view.Sheets, view.Sheet = s.sheetsOf(ctx, source, t)
	case c.QueryParam("rows") != "":
		view.Source = "the fitted rows"
	default:
		options.Row = map[string]string{}
		for key := range c.QueryParams() {
			if column, ok := strings.CutPrefix(key, predictorKey); ok {
				options.Row[column] = strings.TrimSpace(c.QueryParam(key))
			}
		}
	}
	if err = cmp.Or(err, problem); err != nil {
		return nil, err
	}
	return workflow.PredictWith(ctx, fit, t, options)
}

func (s *Server) showPredictions(c echo.Context, fit *fitcore.Fit) error {
	const mostInputs = 4
	ctx := c.Request().Context()
	model, err := contents.Of(fit).Estimator(ctx, "")
	if err != nil {
		return err
	}
	inputs, err := workflow.Inputs(ctx, fit)
	if err != nil {
		return err
	}
	view := templates.PredictView{Query: c.QueryParams()}
	forecast, err := s.pageForecast(c, fit, &view)
	typed := view.Source == "" && c.QueryParam("upload") == ""
	switch {
	case err != nil:
		view.Problem = err.Error()
	case typed:
		view.Facts, view.Result = present.OneForecast(forecast)
	default:
		view.Result = present.Forecast(forecast, inputs[:min(len(inputs), mostInputs)]).Head(tableRows)
	}
	for i := 0; typed && i < len(inputs); i++ {
		view.Fields = append(view.Fields, inputView(inputs[i], strings.TrimSpace(c.QueryParam(predictorKey+inputs[i].Name))))
	}
	view.Choices = slices.Concat(responseMenu(model, c.QueryParam("response")), groupsMenu(model, c.QueryParam("groups")))
	return render(c, templates.Predict(view))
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
	forecast, err := s.pageForecast(c, fit, &templates.PredictView{})
	if err != nil {
		return err
	}
	c.Response().Header().Set(echo.HeaderContentType, plots.ContentType("csv"))
	if c.QueryParam("draws") == "1" {
		attach(c, fit.Name+"-prediction-draws.csv")
		return present.ForecastDraws(forecast, true).WriteExact(c.Response())
	}
	attach(c, fit.Name+"-predictions.csv")
	return csv.NewWriter(c.Response()).WriteAll(forecast.Beside(forecast.Table))
}
