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
	"github.com/mixwell/mixwell/plots"
	"github.com/mixwell/mixwell/templates"
)

// checkedRows is how many variables or observations a check's table lists.
const checkedRows = 40

func priorOf(ctx context.Context, c echo.Context, fit *fitcore.Fit) (*fitcore.PriorCheck, error) {
	return fit.CheckPrior(ctx, c.QueryParams()["variables"]...)
}

func sensitivityOf(ctx context.Context, c echo.Context, fit *fitcore.Fit) (*fitcore.Sensitivity, error) {
	return fit.Sensitivity(ctx, c.QueryParams()["variables"]...)
}

func (s *Server) showPrior(c echo.Context, fit *fitcore.Fit) error {
	ctx, query := c.Request().Context(), only(c.QueryParams(), "variables")
	variables, err := fit.Select(query["variables"]...)
	if err != nil {
		return err
	}
	variables, _ = plots.MainFirst(variables)
	var names []string
	for _, v := range variables[:min(len(variables), checkedRows)] {
		names = append(names, v.Name)
	}
	view := templates.PriorView{Query: query}
	if check, err := fit.CheckPrior(ctx, names...); err != nil {
		view.Problem = err.Error()
	} else {
		view.Predictive, view.Table = check.Predictive, contractionTable(check)
	}
	if sensitivity, err := fit.Sensitivity(ctx, names...); err != nil {
		view.SensitivityProblem = err.Error()
	} else {
		view.Sensitivity, view.SensitivityTable = sensitivity, sensitivityTable(sensitivity)
	}
	return render(c, templates.Prior(view, changed(query, "prior", "1")))
}

func contractionTable(check *fitcore.PriorCheck) templates.TableView {
	table := templates.TableView{Label: "Prior and posterior", Columns: templates.Columns("Variable", "Prior 95% interval", "Posterior 95% interval", "Contraction")}
	interval := func(lower, upper fitcore.Number) string {
		return atScale(lower, (upper-lower)/4) + " to " + atScale(upper, (upper-lower)/4)
	}
	for _, v := range check.Variables {
		table.Rows = append(table.Rows, templates.Cells(v.Name, interval(v.PriorQ2_5, v.PriorQ97_5), interval(v.Q2_5, v.Q97_5), fixed(v.Contraction, 3)))
	}
	return table
}

func sensitivityTable(sensitivity *fitcore.Sensitivity) templates.TableView {
	table := templates.TableView{Label: "Sensitivity", Columns: templates.Columns("Variable", "To the prior", "To the likelihood", "Reading")}
	table.Columns[3].Text = true
	for _, v := range sensitivity.Variables {
		row := templates.Cells(v.Name, fixed(v.Prior, 3), fixed(v.Likelihood, 3), v.Reading)
		row[1].Suspect = v.Reading != ""
		table.Rows = append(table.Rows, row)
	}
	return table
}

// coverageChoice reads what a coverage is of from the query.
func coverageChoice(c echo.Context) (pair fitcore.Pair, level float64, err error) {
	level = 0.95
	err = formNumber(c, "level", &level)
	return fitcore.Pair{Observed: c.QueryParam("observed"), Predicted: c.QueryParam("predicted")}, level, err
}

func coverageOf(ctx context.Context, c echo.Context, fit *fitcore.Fit) (*fitcore.Coverage, error) {
	pair, level, err := coverageChoice(c)
	if err != nil {
		return nil, err
	}
	return fit.CoverageBy(ctx, cmp.Or(fitcore.Scope(c.QueryParam("scope")), fitcore.InSample), pair, level, c.QueryParam("group"))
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
	var coverages []*fitcore.Coverage
	fit.PrepareCoverage(ctx, pair, level)
	for _, scope := range fit.Scopes(ctx) {
		switch coverage, err := fit.CoverageBy(ctx, scope, pair, level, query.Get("group")); {
		case err == nil:
			coverages = append(coverages, coverage)
		case scope == fitcore.InSample:
			view.Problem = err.Error()
		default:
			view.Notes = append(view.Notes, fmt.Sprintf("%s: %v.", scope.Title(), err))
		}
	}
	view.Table = coverageTable(coverages...)
	return render(c, templates.Coverage(view))
}

func (s *Server) showNewDataCoverage(c echo.Context, fit *fitcore.Fit) error {
	pair, level, choiceErr := coverageChoice(c)
	file, err := formFile(c, "newdata", "new data")
	if err := errors.Join(choiceErr, err); err != nil {
		return err
	}
	coverage, err := fit.HeldOutCoverage(c.Request().Context(), file, pair, level)
	if err != nil {
		return err
	}
	return render(c, templates.Table(coverageTable(coverage)))
}

func coverageTable(coverages ...*fitcore.Coverage) templates.TableView {
	table := templates.TableView{Label: "Coverage", Columns: templates.Columns("Predictions", "Observations", "Inside", "Expected", "By chance", "Reading")}
	table.Columns[5].Text = true
	for _, coverage := range coverages {
		for _, share := range append([]fitcore.Share{coverage.Share}, coverage.Groups[:min(len(coverage.Groups), checkedRows)]...) {
			row := templates.Cells(strings.TrimSuffix(coverage.Scope.Title()+", "+share.Group, ", "), whole(share.N), percent(share.Coverage),
				percent(share.Expected), percent(share.Lower)+" to "+percent(share.Upper), share.Reading())
			row[2].Suspect = share.Coverage < share.Lower || share.Coverage > share.Upper
			table.Rows = append(table.Rows, row)
		}
	}
	return table
}

func readCrossValidation(c echo.Context, fit *fitcore.Fit) (longCheck[*fitcore.CrossValidation], error) {
	o := fitcore.CrossValidationOptions{
		Group: c.FormValue("group"), Future: c.FormValue("future") == "1", Rows: strings.Fields(strings.ReplaceAll(c.FormValue("rows"), ",", " ")),
	}
	var err error
	o.Seed, err = formSeed(c, "seed")
	if err := errors.Join(err, formNumber(c, "folds", &o.Folds), formNumber(c, "start", &o.Start), formNumber(c, "step", &o.Step),
		formNumber(c, "horizon", &o.Horizon), formNumber(c, "level", &o.Level)); err != nil {
		return nil, err
	}
	return func(ctx context.Context, progress func(done, total int)) (*fitcore.CrossValidation, error) {
		return fit.CrossValidate(ctx, o, progress)
	}, nil
}

func readExactLoo(_ echo.Context, fit *fitcore.Fit) (longCheck[*fitcore.Loo], error) {
	return func(ctx context.Context, progress func(done, total int)) (*fitcore.Loo, error) {
		return fit.RefitLoo(ctx, fitcore.CrossValidationOptions{Seed: fit.Settings.Seed}, progress)
	}, nil
}

func withError(estimate, se fitcore.Number) string { return fixed(estimate, 1) + " ± " + fixed(se, 1) }

func (s *Server) showCrossValidation(c echo.Context, fit *fitcore.Fit) error {
	ctx := c.Request().Context()
	view := templates.CrossValidationView{CanRefit: fit.CanRerun(), IsProgram: fit.Formula == nil, Groups: []templates.Choice{{Label: "No group"}}}
	view.Progress = s.checks.progress(checkKey{fit.ID, crossValidationPage})
	loo, err := fit.Loo(ctx)
	if err != nil {
		view.Problem = err.Error()
		return render(c, templates.CrossValidation(view))
	}
	covariates, err := fit.Covariates(ctx, len(loo.Pointwise.ParetoK))
	if err != nil {
		return err
	}
	for _, covariate := range covariates[:min(len(covariates), mostMatches)] {
		view.Groups = append(view.Groups, templates.Choice{Value: covariate.Name})
	}
	view.Loo = []templates.Fact{
		{Label: "elpd by PSIS-LOO", Value: withError(loo.ElpdLoo, loo.SEElpdLoo)}, {Label: "Effective parameters", Value: withError(loo.PLoo, loo.SEPLoo)},
		{Label: "elpd by WAIC", Value: withError(loo.ElpdWaic, loo.SEElpdWaic)}, {Label: "High Pareto k", Value: whole(len(loo.Unreliable)), Suspect: len(loo.Unreliable) > 0},
	}
	switch {
	case len(loo.Unreliable) > 0:
		view.Reading = "These observations sway the fit so much that the estimate is unreliable for them. Check them for errors."
	case loo.Troubled > 0:
		view.Reading = "The observations with a high Pareto k were refitted, but " + counted(loo.Troubled, "refit") + " had divergences or an R-hat above 1.05."
	case len(loo.Refitted) > 0:
		view.Reading = "The estimate is reliable: it is exact, by refitting, for the " + counted(len(loo.Refitted), "observation") + " with a high Pareto k."
	default:
		view.Reading = "The estimate is reliable: no observation has a high Pareto k."
	}
	rows, err := fit.RowNumbers(ctx, len(loo.Pointwise.ParetoK))
	if err != nil {
		return err
	}
	view.Unreliable = unreliableTable(loo, rows, covariates)

	cv, err := fit.CrossValidation(ctx)
	if err != nil {
		return err
	}
	if cv != nil {
		view.Method, view.HasFigure, view.HasForecast = cv.Method, cv.Coverage != nil, cv.Forecast != nil
		view.Refits = []templates.Fact{
			{Label: "elpd", Value: withError(cv.Elpd, cv.SEElpd)}, {Label: "Rows predicted", Value: whole(len(cv.Rows))},
			{Label: "Refits with trouble", Value: whole(cv.Troubled) + " of " + whole(cv.Refits), Suspect: cv.Troubled > 0},
		}
	}
	return render(c, templates.CrossValidation(view))
}

// unreliableTable shows the observations with a high Pareto k beside their data.
func unreliableTable(loo *fitcore.Loo, rows []int, covariates []*fitcore.Covariate) templates.TableView {
	const mostColumns = 12
	covariates = covariates[:min(len(covariates), mostColumns)]
	table := templates.TableView{Label: "Observations with a high Pareto k", Columns: templates.Columns("Row", "Pareto k", "elpd")}
	for _, covariate := range covariates {
		table.Columns = append(table.Columns, templates.Column{Label: covariate.Name, Text: covariate.Levels != nil})
	}
	for _, observation := range loo.Unreliable[:min(len(loo.Unreliable), checkedRows)] {
		i := observation - 1
		row := templates.Cells(whole(rows[i]), fixed(loo.Pointwise.ParetoK[i], 2), fixed(loo.Pointwise.ElpdLoo[i], 1))
		row[1].Suspect = true
		for _, covariate := range covariates {
			text := atScale(covariate.Values[i], 0)
			if covariate.Levels != nil {
				text = covariate.Label(covariate.Values[i])
			}
			row = append(row, templates.Cell{Text: text})
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}
