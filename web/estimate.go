package web

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/stats/estimate"
	"github.com/mixwell/mixwell/present"
	"github.com/mixwell/mixwell/templates"
)

const (
	estimatePage   = "/estimate"
	estimandFields = "contrast values[] slope between scale pairs:flag by[] set[] weights groups survival:number[] median-survival:flag " +
		"restricted-mean:number parameter response level:number above:number rope "
)

// estimateRoutes ask by GET, which read-only mode allows. Saving and sending rows take a POST.
func estimateRoutes() []route {
	return []route{
		{method: get, path: fitRoute + estimatePage, handle: onFit((*Server).showEstimate), section: resultsSection, label: "Averages and contrasts", offered: fitsFormula},
		{method: post, path: fitRoute + estimatePage, handle: onFit((*Server).saveEstimate)},
		{method: post, path: fitRoute + estimatePage + "/rows", handle: onFit((*Server).uploadPopulation)},
	}
}

// estimatesOf reads the command's flags as fields. A POST may bring the file newdata, and a name to save under.
func estimatesOf(ctx context.Context, c echo.Context, fit *fitcore.Fit) (*workflow.Estimates, error) {
	if c.QueryParam("saved") != "" {
		return workflow.SavedEstimate(ctx, fit, c.QueryParam("saved"))
	}
	file, err := formFile(c, "newdata", "new rows")
	if err != nil {
		return nil, err
	}
	asked, err := estimate.Parse(c.Request().Form)
	asked.Newdata, asked.File = file.Content, file.Name
	switch name := c.FormValue("save"); {
	case err != nil:
		return nil, err
	case name == "":
		return workflow.Estimate(ctx, fit, asked)
	case c.Request().Method != post:
		return nil, refuse(http.StatusMethodNotAllowed, "Saving an estimate takes a POST.")
	default:
		return workflow.SaveEstimate(ctx, fit, name, asked)
	}
}

// pageEstimand reads the page's query, with the rows that it names: an upload, or those of a saved estimate.
func (s *Server) pageEstimand(ctx context.Context, fit *fitcore.Fit, query url.Values) (asked workflow.Estimand, err error) {
	asked, err = estimate.Parse(fromMenus(query))
	var file fitcore.File
	var failure error
	switch name := cmp.Or(query.Get("saved"), query.Get("rows")); {
	case query.Get("upload") != "":
		file, failure = s.ws.Upload(ctx, query.Get("upload"))
	case name != "":
		questions := workflow.Questions(fit)
		at, failure := contents.FindQuestion(questions, name)
		if failure != nil || questions[at].Estimate == nil {
			return asked, cmp.Or(failure, errors.New(name+" is a saved question, not an estimate"))
		}
		saved, failure := contents.Of(fit).SpecOf(ctx, questions[at])
		if failure != nil || query.Get("saved") != "" {
			return saved, failure
		}
		file = fitcore.File{Name: saved.File, Content: saved.Newdata}
	}
	asked.Newdata, asked.File = file.Content, file.Name
	return asked, cmp.Or(failure, err)
}

func (s *Server) showEstimate(c echo.Context, fit *fitcore.Fit) error {
	ctx, query := c.Request().Context(), c.QueryParams()
	if _, err := contents.Of(fit).Estimator(ctx, ""); err != nil {
		return err
	}
	asked, err := s.pageEstimand(ctx, fit, query)
	view := templates.EstimateView{Name: query.Get("saved"), Carried: only(query, "upload", "rows"), Source: asked.File}
	if view.Name != "" && asked.Newdata != nil {
		view.Carried.Set("rows", view.Name)
	}
	err = cmp.Or(err, fillEstimateForm(ctx, fit, &asked, query, &view))
	view.Query = asked.Query()
	var answer *workflow.Estimates
	if err == nil && view.Name != "" {
		answer, err = workflow.SavedEstimate(ctx, fit, view.Name)
	} else if err == nil {
		answer, err = workflow.Estimate(ctx, fit, asked)
	}
	if err != nil {
		view.Problem = err.Error()
	} else {
		view.Result = present.Estimates(answer).Head(tableRows)
		view.Figure = drawFigure(ctx, answer.Fit, "contrasts", url.Values{"variables": {answer.Name}})
		view.Figure.Unsaved = view.Name == ""
	}
	view.Saved = savedQuestions(fit, func(q workflow.Question) bool { return q.Estimate != nil })
	return render(c, templates.Estimate(view))
}

func (s *Server) saveEstimate(c echo.Context, fit *fitcore.Fit) error {
	ctx, name := c.Request().Context(), strings.TrimSpace(formText(c, "name"))
	asked, err := s.pageEstimand(ctx, fit, c.QueryParams())
	if err != nil {
		return err
	}
	at := slices.IndexFunc(workflow.Questions(fit), func(q workflow.Question) bool { return q.Name == name })
	if at >= 0 && unconfirmed(c, name) {
		return ask(c, name+" is already "+workflow.Questions(fit)[at].Expression+". The pins and questions that use it would change with it.", "Replace it", name)
	}
	if _, err := workflow.SaveEstimate(ctx, fit, name, asked); err != nil {
		return err
	}
	return redirect(c, templates.WithQuery(templates.FitPath(fit.Ref(), estimatePage), url.Values{"saved": {name}}))
}

// uploadPopulation keeps a table, and asks the page's question of its rows.
func (s *Server) uploadPopulation(c echo.Context, fit *fitcore.Fit) error {
	file, err := formFile(c, "newdata", "new rows")
	if err != nil {
		return err
	}
	source, err := s.keepTable(c.Request().Context(), file, tableSource{newRows: true})
	if err != nil {
		return err
	}
	query := changed(changed(changed(c.QueryParams(), "sheet"), "weights"), "upload", source.upload)
	return redirect(c, templates.WithQuery(templates.FitPath(fit.Ref(), estimatePage), query))
}
