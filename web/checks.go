package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/plots"
	"github.com/mixwell/mixwell/present"
	"github.com/mixwell/mixwell/templates"
)

// checkedRows is how many variables or observations a check's table lists.
const checkedRows = 40

func priorOf(ctx context.Context, c echo.Context, fit *fitcore.Fit) (*workflow.PriorCheck, error) {
	return workflow.CheckPrior(ctx, fit, c.QueryParams()["variables"]...)
}

func sensitivityOf(ctx context.Context, c echo.Context, fit *fitcore.Fit) (*workflow.Sensitivity, error) {
	return workflow.SensitivityOf(ctx, fit, c.QueryParams()["variables"]...)
}

func (s *Server) showPrior(c echo.Context, fit *fitcore.Fit) error {
	ctx, query := c.Request().Context(), only(c.QueryParams(), "variables")
	variables, err := fit.Select(query["variables"]...)
	if err != nil {
		return err
	}
	variables, _ = plots.MainFirst(variables)
	names := lists.Map(variables[:min(len(variables), checkedRows)], func(v fitcore.Variable) string { return v.Name })
	view := templates.PriorView{Query: query}
	check, err := workflow.CheckPrior(ctx, fit, names...)
	if err != nil {
		view.Problem = err.Error()
	} else {
		view.Prior = present.Prior(check)
	}
	sensitivity, err := workflow.SensitivityOf(ctx, fit, names...)
	if err != nil {
		view.SensitivityProblem = err.Error()
	} else {
		view.Sensitivity, view.Scaled = present.Sensitivity(sensitivity), sensitivity.Scaled
	}
	return render(c, templates.Prior(view, changed(query, "prior", "1")))
}

// coverageChoice reads what a coverage is of from the query.
func coverageChoice(c echo.Context) (pair workflow.Pair, level float64, err error) {
	level, err = formLevel(c)
	return workflow.Pair{Observed: c.QueryParam("observed"), Predicted: c.QueryParam("predicted")}, level, err
}

func coverageOf(ctx context.Context, c echo.Context, fit *fitcore.Fit) (*workflow.Coverage, error) {
	pair, level, err := coverageChoice(c)
	if err != nil {
		return nil, err
	}
	return workflow.CoverageBy(ctx, fit, cmp.Or(workflow.Scope(c.QueryParam("scope")), workflow.InSample), pair, level, c.QueryParam("group"))
}

func (s *Server) showCoverage(c echo.Context, fit *fitcore.Fit) error {
	ctx, query := c.Request().Context(), only(c.QueryParams(), "observed", "predicted", "group", "level")
	kind, err := plots.Lookup("coverage")
	if err != nil {
		return err
	}
	options := slices.DeleteFunc(slices.Clone(kind.Options), func(o plots.Option) bool { return o.Key == "prior" })
	view := templates.CoverageView{Controls: newControls(ctx, fit, templates.FitPath(fit.Ref(), "/coverage"), query, options), CanPredict: fit.CanRerun()}
	for _, figure := range linkedFigures(ctx, fit, query, "coverage-curve", "loo-pit") {
		view.Figures = append(view.Figures, figure.Kind)
	}
	pair, level, err := coverageChoice(c)
	if err != nil {
		return err
	}
	var coverages []*workflow.Coverage
	var lacking []string
	workflow.PrepareCoverage(ctx, fit, pair, level)
	for _, scope := range workflow.Scopes(ctx, fit) {
		coverage, err := workflow.CoverageBy(ctx, fit, scope, pair, level, query.Get("group"))
		switch {
		case err == nil:
			coverages = append(coverages, coverage)
		case scope == workflow.InSample:
			view.Problem = err.Error()
		default:
			lacking = append(lacking, fmt.Sprintf("%s: %v.", scope.Title(), err))
		}
	}
	if len(coverages) > 0 {
		view.Result = present.Coverage(fit, coverages...).Head(tableRows)
		view.Result.Reading, view.Result.Notes = nil, lacking
	}
	return render(c, templates.Coverage(view))
}

func (s *Server) showNewDataCoverage(c echo.Context, fit *fitcore.Fit) error {
	pair, level, choiceErr := coverageChoice(c)
	file, err := formFile(c, "newdata", "new data")
	if err := errors.Join(choiceErr, err); err != nil {
		return err
	}
	coverage, err := workflow.HeldOutCoverage(c.Request().Context(), fit, file, pair, level)
	if err != nil {
		return err
	}
	return render(c, templates.Table(present.Coverage(fit, coverage).Table))
}

func readCrossValidation(c echo.Context, fit *fitcore.Fit) (longCheck[*workflow.CrossValidation], error) {
	o := workflow.CrossValidationOptions{
		Group: c.FormValue("group"), Future: c.FormValue("future") == "1", Rows: strings.Fields(strings.ReplaceAll(c.FormValue("rows"), ",", " ")),
	}
	var err error
	o.Seed, err = formSeed(c, "seed")
	if err := errors.Join(err, formNumber(c, "folds", &o.Folds), formNumber(c, "start", &o.Start), formNumber(c, "step", &o.Step),
		formNumber(c, "horizon", &o.Horizon), formNumber(c, "level", &o.Level)); err != nil {
		return nil, err
	}
	return func(ctx context.Context, progress func(done, total int)) (*workflow.CrossValidation, error) {
		return workflow.CrossValidate(ctx, fit, o, progress)
	}, nil
}

func readExactLoo(_ echo.Context, fit *fitcore.Fit) (longCheck[*workflow.Loo], error) {
	return func(ctx context.Context, progress func(done, total int)) (*workflow.Loo, error) {
		return workflow.RefitLoo(ctx, fit, workflow.CrossValidationOptions{Seed: fit.Settings.Seed}, progress)
	}, nil
}

func (s *Server) showCrossValidation(c echo.Context, fit *fitcore.Fit) error {
	ctx := c.Request().Context()
	view := templates.CrossValidationView{CanRefit: fit.CanRerun(), IsProgram: fit.Formula == nil, Groups: []templates.Choice{{Label: "No group"}}}
	view.Progress = s.checks.progress(checkKey{fit.ID, crossValidationPage})
	loo, err := workflow.LooOf(ctx, fit)
	if err != nil {
		view.Problem = err.Error()
		return render(c, templates.CrossValidation(view))
	}
	covariates, err := workflow.Covariates(ctx, fit, len(loo.Pointwise.ParetoK))
	if err != nil {
		return err
	}
	for _, covariate := range covariates[:min(len(covariates), mostMatches)] {
		view.Groups = append(view.Groups, templates.Choice{Value: covariate.Name})
	}
	view.Loo, err = present.Loo(ctx, fit, loo)
	if err != nil {
		return err
	}
	rows, err := workflow.RowNumbers(ctx, fit, len(loo.Pointwise.ParetoK))
	if err != nil {
		return err
	}
	view.Unreliable = present.Unreliable(loo, rows, covariates).Head(checkedRows)

	cv, err := workflow.LastCrossValidation(ctx, fit)
	if err != nil {
		return err
	}
	if cv != nil {
		view.Refits, view.HasFigure, view.HasForecast = present.CrossValidation(cv), cv.Coverage != nil, cv.Forecast != nil
	}
	return render(c, templates.CrossValidation(view))
}
