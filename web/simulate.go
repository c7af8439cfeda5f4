package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/plots"
	"github.com/mixwell/mixwell/present"
	"github.com/mixwell/mixwell/templates"
)

// The pages whose checks run in the background.
const calibrationPage, crossValidationPage = "/calibration", "/crossvalidation"

// workflowRoutes are the pages that simulate from a model and check it.
func workflowRoutes() []route {
	hasModel := func(_ context.Context, fit *fitcore.Fit) bool { return fit.Length() > 0 && fit.CanRerun() }
	shows := func(kind string) func(context.Context, *fitcore.Fit) bool {
		return func(ctx context.Context, fit *fitcore.Fit) bool {
			return fit.Length() > 0 && len(linkedFigures(ctx, fit, nil, kind)) > 0
		}
	}
	return []route{
		needing(replicates, route{method: get, path: fitRoute + "/coverage", handle: onFit((*Server).showCoverage), section: checkSection, label: "Coverage", offered: shows("coverage-curve")}),
		needing(logLikelihood, route{method: get, path: fitRoute + "/crossvalidation", handle: onFit((*Server).showCrossValidation), section: checkSection, label: "Cross-validation", offered: shows("pareto-k")}),
		{method: get, path: fitRoute + "/prior", handle: onFit((*Server).showPrior), section: checkSection, label: "Prior", offered: shows("sensitivity")},
		{method: get, path: fitRoute + "/simulate", handle: onFit((*Server).showSimulate), section: checkSection, label: "Simulate", offered: hasModel, form: true},
		{method: get, path: fitRoute + "/calibration", handle: onFit((*Server).showCalibration), section: checkSection, label: "Calibration", offered: hasModel},

		{method: post, path: "/new/program/data", handle: (*Server).showDataFile},
		{method: post, path: "/new/simulate", handle: (*Server).simulateInEditor},
		{method: post, path: fitRoute + "/simulate", handle: onFit((*Server).previewSimulation)},
		{method: post, path: fitRoute + "/simulate/fit", handle: onFit((*Server).fitSimulation)},
		{method: post, path: fitRoute + "/coverage", handle: onFit((*Server).showNewDataCoverage)},
		{method: post, path: fitRoute + "/calibration", handle: inBackground(calibrationPage, "simulations", readCalibration)},
		{method: get, path: fitRoute + "/calibration/events", handle: streamCheck(calibrationPage)},
		{method: post, path: fitRoute + "/calibration/cancel", handle: cancelCheck(calibrationPage)},
		{method: post, path: fitRoute + "/crossvalidation", handle: inBackground(crossValidationPage, "refits", readCrossValidation)},
		{method: get, path: fitRoute + "/crossvalidation/events", handle: streamCheck(crossValidationPage)},
		{method: post, path: fitRoute + "/crossvalidation/cancel", handle: cancelCheck(crossValidationPage)},
		{method: post, path: fitRoute + "/loo/refit", handle: inBackground(crossValidationPage, "refits", readExactLoo)},
	}
}

// formSeed returns the seed in a field, or a fresh one.
func formSeed(c echo.Context, field string) (uint64, error) {
	seed := fitcore.DefaultSettings().Seed
	err := formNumber(c, field, &seed)
	return seed, err
}

func (s *Server) showSimulate(c echo.Context, fit *fitcore.Fit) error {
	ctx := c.Request().Context()
	values, err := workflow.TypicalValues(ctx, fit)
	if err != nil {
		return err
	}
	name, err := s.ws.FreeName(ctx, fit.Name+"-simulated")
	if err != nil {
		return err
	}
	return render(c, templates.SimulationForm(values, name))
}

func simulationOf(ctx context.Context, c echo.Context, fit *fitcore.Fit) (*workflow.Simulated, error) {
	return simulateFit(ctx, c, fit, "")
}

// simulateFit reads the fields truth and seed, whose names may have a prefix.
func simulateFit(ctx context.Context, c echo.Context, fit *fitcore.Fit, prefix string) (*workflow.Simulated, error) {
	r, modelErr := workflow.ModelOf(ctx, fit)
	values, valuesErr := formFile(c, prefix+"truth", "true values")
	seed, err := formSeed(c, prefix+"seed")
	if err := errors.Join(modelErr, valuesErr, err); err != nil {
		return nil, err
	}
	return workflow.Simulate(ctx, r, workflow.Simulation{Values: values, Seed: seed})
}

func (s *Server) previewSimulation(c echo.Context, fit *fitcore.Fit) error {
	simulated, err := simulationOf(c.Request().Context(), c, fit)
	if err != nil {
		return err
	}
	view, err := newSimulationView(c.Request().Context(), simulated)
	if err != nil {
		return err
	}
	return render(c, templates.SimulationPreview(view, formText(c, "truth-text")))
}

// fitSimulation draws the data that the preview showed again, from its values and seed.
func (s *Server) fitSimulation(c echo.Context, fit *fitcore.Fit) error {
	ctx := c.Request().Context()
	simulated, err := simulateFit(ctx, c, fit, "shown-")
	if err != nil {
		return err
	}
	simulated.Request.Name = strings.TrimSpace(c.FormValue("name"))
	info, err := s.queue(ctx, simulated.Request)
	if err != nil {
		return err
	}
	return redirect(c, templates.FitPath(info.Ref(), "/recovery"))
}

func (s *Server) simulateInEditor(c echo.Context) error {
	const mostBytes = 2 << 20 // that a text field holds without slowing the page
	ctx := c.Request().Context()
	r, err := s.formRequest(c)
	if err == nil {
		err = s.inherit(c, &r)
	}
	if err != nil {
		return err
	}
	simulated, err := workflow.Simulate(ctx, r, workflow.Simulation{
		Values: r.Truth, Seed: r.Settings.Seed, Function: strings.TrimSpace(c.FormValue("simulator")), As: strings.TrimSpace(c.FormValue("as")),
	})
	if err != nil {
		return err
	}
	if len(simulated.Request.Data.Content) > mostBytes {
		return refuse(http.StatusRequestEntityTooLarge, "These data are too large for the form. Simulate fewer, or fit the program first and use the Simulate page of that fit.")
	}
	view, err := newSimulationView(ctx, simulated)
	if err != nil {
		return err
	}
	return render(c, templates.SimulationInEditor(view, string(simulated.Request.Data.Content), carriedFrom(simulated.Request)))
}

func newSimulationView(ctx context.Context, simulated *workflow.Simulated) (templates.SimulationView, error) {
	var svg strings.Builder
	err := plots.DrawSimulated(ctx, simulated).Write(&svg, "svg")
	view := templates.SimulationView{
		Reading: fmt.Sprintf("Simulated %s, with seed %d.", simulated.Method, simulated.Seed), SVG: svg.String(), Seed: simulated.Seed,
		Truth: present.Truth(simulated, tableRows),
	}
	return view, err
}

func readCalibration(c echo.Context, fit *fitcore.Fit) (longCheck[*workflow.Calibration], error) {
	options := workflow.CalibrationOptions{Variables: []string{c.FormValue("variables")}}
	var seedErr, generatorErr error
	options.Seed, seedErr = formSeed(c, "seed")
	options.Generator, generatorErr = formFile(c, "generator", "generator.stan")
	if err := errors.Join(seedErr, generatorErr, formNumber(c, "simulations", &options.Simulations)); err != nil {
		return nil, err
	}
	return func(ctx context.Context, progress func(done, total int)) (*workflow.Calibration, error) {
		return workflow.CalibrateFit(ctx, fit, options, progress)
	}, nil
}

func (s *Server) showCalibration(c echo.Context, fit *fitcore.Fit) error {
	ctx := c.Request().Context()
	progress := s.checks.progress(checkKey{fit.ID, calibrationPage}) // first, or a result that lands in between would be missed
	result, err := workflow.LastCalibration(ctx, fit)
	if err != nil {
		return err
	}
	return render(c, templates.Calibration(result, drawFigure(ctx, fit, "calibration", nil), fit.Formula == nil, progress))
}
