package web

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/base/advice"
	"github.com/mixwell/mixwell/internal/stats/review"
	"github.com/mixwell/mixwell/present"
	"github.com/mixwell/mixwell/templates"
)

// Remedies are fitted unasked for a fit that took less than this many seconds.
const quickFitSeconds = 3

func reviewRoutes() []route {
	return []route{
		{method: get, path: fitRoute + "/review", handle: onFit((*Server).showReview)},
		{method: post, path: fitRoute + "/remedies", handle: onFit((*Server).showRemedy)},
		{method: post, path: fitRoute + "/remedies/apply", handle: onFit((*Server).applyRemedy)},
	}
}

func reviewOf(ctx context.Context, _ echo.Context, fit *fitcore.Fit) (*workflow.Review, error) {
	return workflow.ReviewOf(ctx, fit)
}

func remediesOf(ctx context.Context, _ echo.Context, fit *fitcore.Fit) ([]workflow.Remedy, error) {
	return workflow.Remedies(ctx, fit, nil)
}

// showReview is the overview's second verdict.
func (s *Server) showReview(c echo.Context, fit *fitcore.Fit) error {
	found, err := workflow.ReviewOf(c.Request().Context(), fit)
	if errors.Is(err, workflow.ErrNoReview) || errors.Is(err, fitcore.ErrNoSpread) {
		return render(c, templates.NoReview(err.Error()))
	}
	if err != nil {
		return err
	}
	view := templates.ReviewView{Judgement: present.Review(found), CanRemedy: fit.CanRerun(), Quick: fit.Seconds < quickFitSeconds}
	for _, m := range found.Findings {
		view.Figures = append(view.Figures, evidenceOf(m, url.Values{"width": {"500"}, "height": {"300"}, "title": {"-"}}))
	}
	return render(c, templates.Review(view))
}

// evidenceOf names the figure that shows a misfit, with the options that set its look.
func evidenceOf(m workflow.Misfit, look url.Values) templates.FigureView {
	if m.Kind == review.Prior {
		return templates.FigureView{Kind: "posterior", Query: changed(changed(look, "variables", m.Variables...), "prior", "1")}
	}
	return templates.FigureView{Kind: "review", Query: changed(look, "stat", m.Key())}
}

// chosenRemedy returns that of the finding which the query names, or nil if none helps.
func chosenRemedy(c echo.Context, fit *fitcore.Fit) (*workflow.Remedy, error) {
	var finding int
	if err := formNumber(c, "finding", &finding); err != nil {
		return nil, err
	}
	remedies, err := workflow.Remedies(c.Request().Context(), fit, nil)
	i := slices.IndexFunc(remedies, func(r workflow.Remedy) bool { return r.Finding == finding })
	if i < 0 {
		return nil, err
	}
	return &remedies[i], nil
}

func (s *Server) showRemedy(c echo.Context, fit *fitcore.Fit) error {
	remedy, err := chosenRemedy(c, fit)
	if err != nil {
		return err
	}
	if remedy == nil {
		return render(c, templates.NoRemedy())
	}
	if remedy.Repeated {
		return render(c, present.Paragraphs("note", present.RemedyGain(*remedy)))
	}
	path := templates.WithQuery(templates.FitPath(fit.Ref(), "/remedies/apply"), url.Values{"finding": {strconv.Itoa(remedy.Finding)}})
	return render(c, templates.Remedy(templates.Action{Label: advice.Capitalized(remedy.Label), Path: path, Class: "primary"}, present.RemedyGain(*remedy)))
}

func (s *Server) applyRemedy(c echo.Context, fit *fitcore.Fit) error {
	ctx := c.Request().Context()
	remedy, err := chosenRemedy(c, fit)
	if err != nil {
		return err
	}
	if remedy == nil {
		return refuse(http.StatusUnprocessableEntity, "That finding has no remedy that helps. Reload the page to see those that do.")
	}
	r, err := remedy.Request(ctx, fit)
	if err == nil {
		r, err = s.ws.Version(ctx, fit, r)
	}
	if err != nil {
		return err
	}
	name, err := s.ws.Submit(ctx, r)
	if err != nil {
		return err
	}
	return s.goToFit(c, name)
}
