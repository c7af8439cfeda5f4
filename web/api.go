package web

import (
	"context"
	"net/http"
	"path"
	"reflect"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/present"
	"github.com/mixwell/mixwell/report"
	"github.com/mixwell/mixwell/templates"
)

const (
	fileFields     = "name replace:flag program:file data:file truth:file "
	settingsFields = "algorithm chains:integer warmup:integer draws:integer thin:integer seed:integer adapt-delta:number max-depth:integer plain:flag "
)

// apiRoutes are the routes for scripts. [OpenAPI] describes each from its entry here.
func apiRoutes() []route {
	return []route{
		api[FitList](get, "/fits", (*Server).sendFits, "The fits, newest first.", "").of("list"),
		api[fitcore.Info](post, "/fits", (*Server).submitFit, "Queue a fit of a program, or of a formula. Fields such as type:COLUMN and reference:COLUMN say how a table is read.",
			fileFields+settingsFields+"init:file formula family link prior[] subset complete[] sheet from").called("submit"),
		api[fitcore.Info](post, "/import", (*Server).importFit, "Import draws, or a bundle.", fileFields+"files:file[]").of("import"),
		api[workflow.Comparison](get, "/compare", (*Server).sendComparison, "Rank fits by their predictive accuracy.", "fits[]").of("compare"),
		api[workflow.Coefficients](get, "/coefficients", (*Server).sendCoefficients, "The estimates of fits, side by side.", "fits[] variables[] level:number exponentiate:flag"),
		api[programProblems](post, "/check", (*Server).checkProgram, "The errors or warnings of a program. The status is 200 even if there are errors.", "program:file").called("problems"),
		api[workflow.Called](post, "/call", (*Server).callFunction, "Call a function of a program.", "program:file function arguments:file seed:integer").of("call"),
		api[map[string]any](get, "/openapi.json", (*Server).sendOpenAPI, "This description.", "").called("describe"),

		api[fitcore.Info](get, fitRoute, (*Server).sendInfo, "A fit's status, settings and progress.", "").of("show"),
		api[Event](get, fitRoute+"/events", (*Server).streamEvents, "Server-sent events: progress, and then the fit as it ended.", ""),
		api[fitcore.Info](post, fitRoute+"/cancel", (*Server).cancelFit, "Stop a queued or running fit.", ""),
		api[fitcore.Info](post, fitRoute+"/retry", (*Server).retryFit, "Run an unfinished fit again.", ""),
		api[fitcore.Info](post, fitRoute+"/rename", (*Server).renameFit, "Give a fit another name.", "name"),
		api[nothing](post, fitRoute+"/delete", (*Server).deleteFit, "Move a fit to the bin.", ""),

		fitAPI(get, "summary", summaryOf, "Estimates, with R-hat and ESS.", "variables[] all:flag level:number"),
		fitAPI(get, "diagnose", diagnosisOf, "The verdict and its findings.", ""),
		fitAPI(get, "review", reviewOf, "Whether the model suits the data.", ""),
		fitAPI(post, "remedies", remediesOf, "The changes that answer the review's findings, fitted, with their gain in elpd.", ""),
		fitAPI(post, "robustness", awaited(readRobustness), "An expression, or else an estimate, across refits under other reasonable choices.", estimandFields+"newdata:file sheet expression against:number"),
		fitAPI(get, "recovery", recoveryOf, "The posterior against known values.", ""),
		fitAPI(get, "coverage", coverageOf, "The share of observations inside their predictive intervals.", "level:number observed predicted scope group"),
		fitAPI(get, "loo", looOf, "PSIS-LOO and WAIC.", ""),
		fitAPI(post, "loo/refit", awaited(readExactLoo), "PSIS-LOO, with a refit for each unreliable observation.", "").called("refitLoo"),
		fitAPI(get, "regression", regressionOf, "R², standardised coefficients and priors of a formula fit.", ""),
		fitAPI(get, "estimate", estimatesOf, "An average, contrast or slope of the expected response, or a saved one.", estimandFields+"saved"),
		fitAPI(post, "estimate", estimatesOf, "The same over new rows, or saved as a variable.", estimandFields+"newdata:file sheet save").called("estimateWith"),
		fitAPI(post, "predict", forecastOf, "Predictions for new rows.", "newdata:file sheet level:number groups response inputs:flag draws:flag"),
		fitAPI(get, "prior", priorOf, "The summary of the prior.", "variables[]"),
		fitAPI(get, "sensitivity", sensitivityOf, "The variables that hang on the prior.", "variables[]"),
		fitAPI(post, "simulate", simulationOf, "Data simulated from the model.", "truth:file seed:integer").called("simulateData"),
		fitAPI(post, "calibrate", awaited(readCalibration), "Simulation-based calibration.", "simulations:integer variables generator:file seed:integer"),
		fitAPI(post, "crossvalidate", awaited(readCrossValidation), "K-fold, grouped or leave-future-out cross-validation.",
			"folds:integer group future:flag start:integer step:integer horizon:integer rows level:number seed:integer"),
		fitAPI(get, "ask", answerOf, "The probability of a condition, or the summary of an expression.", "expression"),
		fitAPI(get, "questions", questionsOf, "The saved questions.", "").called("questions"),
		api[workflow.Answer](post, fitRoute+questionsPage, onFit((*Server).saveQuestion), "Save a question as a variable.", "name expression").called("saveQuestion"),
		api[nothing](post, fitRoute+questionsPage+"/:question/delete", onFit((*Server).removeQuestion), "Forget a saved question.", "").called("removeQuestion"),
	}
}

// endpoint is what a route under /api takes and gives.
type endpoint struct {
	id, summary string
	// fields are those of the query or form, with spaces between. Each is text unless :integer, :number,
	// :flag or :file follows its name, and may be repeated if it ends in [].
	fields string
	answer reflect.Type
	// command means that the command whose name is the id prints the same answer.
	command bool
}

// nothing is the answer of status 204.
type nothing struct{}

// api makes a route whose handler answers with a T.
func api[T any](method, below string, handle handler, summary, fields string) route {
	return route{method: method, path: "/api" + below, handle: handle, api: endpoint{id: path.Base(below), summary: summary, fields: fields, answer: reflect.TypeFor[T]()}}
}

// of says which command prints the route's answer.
func (r route) of(command string) route {
	r.api.id, r.api.command = command, true
	return r
}

// called names a route whose answer is no command's.
func (r route) called(id string) route {
	r.api.id, r.api.command = id, false
	return r
}

// fitResult computes a result of the fit that the path names.
type fitResult[T any] = func(context.Context, echo.Context, *fitcore.Fit) (T, error)

// fitAPI makes the route of a command that takes a fit.
func fitAPI[T any](method, command string, compute fitResult[T], summary, fields string) route {
	handle := onFit(func(_ *Server, c echo.Context, fit *fitcore.Fit) error {
		result, err := compute(c.Request().Context(), c, fit)
		if err != nil {
			return err
		}
		c.Response().Header().Set(echo.HeaderContentType, echo.MIMEApplicationJSON)
		return present.WriteJSON(c.Response(), result)
	})
	return api[T](method, fitRoute+"/"+command, handle, summary, fields).of(command)
}

// FitList is the fits of a workspace, or of its bin.
type FitList struct {
	Fits []fitcore.Info `json:"fits"`
}

// goToFit ends a request that made or changed a fit: a browser goes to its page, and a script gets its description.
func (s *Server) goToFit(c echo.Context, name string) error {
	info, err := s.ws.Info(c.Request().Context(), name)
	if err != nil {
		return err
	}
	if !fromScript(c) {
		return redirect(c, templates.FitPath(info.Ref(), ""))
	}
	return c.JSON(http.StatusOK, info)
}

func (s *Server) sendFits(c echo.Context) error {
	fits, err := s.ws.List(c.Request().Context())
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, FitList{fits})
}

func (s *Server) sendInfo(c echo.Context) error { return s.goToFit(c, param(c, "fit")) }

func (s *Server) sendComparison(c echo.Context) error {
	fits, err := s.chosenFits(c)
	if err != nil {
		return err
	}
	comparison, err := workflow.Compare(c.Request().Context(), fits...)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, comparison)
}

func (s *Server) sendCoefficients(c echo.Context) error {
	fits, err := s.chosenFits(c)
	if err != nil {
		return err
	}
	coefficients, err := report.Coefficients(c.Request().Context(), fits, c.QueryParams())
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, coefficients)
}

func summaryOf(ctx context.Context, c echo.Context, fit *fitcore.Fit) (summary *fitcore.Summary, err error) {
	level := workflow.UsualLevel
	if err := formNumber(c, "level", &level); err != nil {
		return nil, err
	}
	if c.QueryParam("all") == "1" && c.QueryParam("variables") == "" {
		summary, err = fit.SummaryAll(ctx)
	} else {
		summary, err = fit.Summary(ctx, c.QueryParams()["variables"]...)
	}
	if err != nil {
		return nil, err
	}
	return summary, workflow.SetLevel(ctx, fit, summary.Variables, level)
}

func diagnosisOf(ctx context.Context, _ echo.Context, fit *fitcore.Fit) (*fitcore.Diagnosis, error) {
	return fit.Diagnose(ctx)
}

func recoveryOf(ctx context.Context, _ echo.Context, fit *fitcore.Fit) (*workflow.Recovery, error) {
	return workflow.RecoveryFromPrior(ctx, fit, nil)
}

func looOf(ctx context.Context, _ echo.Context, fit *fitcore.Fit) (*workflow.Loo, error) {
	return workflow.LooOf(ctx, fit)
}
