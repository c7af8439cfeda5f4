package web

import (
	"cmp"
	"context"
	"errors"
	"net/url"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/plots"
	"github.com/mixwell/mixwell/present"
	"github.com/mixwell/mixwell/report"
	"github.com/mixwell/mixwell/templates"
)

// storyWidth is the width of a figure that shares its row with another.
const storyWidth = "440"

// showVariable tells the whole story of the first variable that the query selects.
func (s *Server) showVariable(c echo.Context, fit *fitcore.Fit) error {
	ctx, query := c.Request().Context(), c.QueryParams()
	path := templates.FitPath(fit.Ref(), "/variable")
	if query.Has(worstKey) {
		return goToWorst(c, fit, path, 1)
	}
	var view templates.VariableView
	if err := fillStory(ctx, fit, path, query, &view); err != nil {
		view.Problem = err.Error()
	} else {
		query = changed(query, "variables", view.Name)
	}
	view.Controls = newControls(ctx, fit, path, query, []plots.Option{
		{Key: "variables", Label: "Variable", Type: "variable"}, hideOption, {Key: "transform", Label: "Transform"},
		{Key: "warmup", Label: "Show warm-up", Type: "switch"}, {Key: "from", Type: "hidden"},
	})
	view.Trace.Problem = cmp.Or(view.Problem, view.Trace.Problem)
	view.Controls.Notices = append(view.Controls.Notices, figureNotices(path, query, view.Trace)...)
	return render(c, templates.Variable(view))
}

func fillStory(ctx context.Context, whole *fitcore.Fit, path string, query url.Values, view *templates.VariableView) error {
	fit, err := withoutHidden(whole, query)
	if err != nil {
		return err
	}
	selected, err := report.Variables(fit, tableQuery(only(query, "variables")))
	if err != nil {
		return err
	}
	if len(selected) == 0 {
		return errors.Join(contents.Of(fit).NeedDraws(), errors.New("there is no variable to show"))
	}
	summary, err := fit.SummaryOf(ctx, selected[:1])
	if err != nil {
		return err
	}
	view.Name = selected[0].Name
	view.Numbers = present.Summary(fit, summary.Variables, present.PageColumns).Facts()[1:]

	query = changed(query, "variables", view.Name)
	stored, at := contents.Of(fit).Stored(), selected[0].Column
	if at < len(stored) {
		if at > 0 && stored[at-1].Block != fitcore.Sampler {
			view.Pager.Previous = templates.WithQuery(path, changed(query, "variables", stored[at-1].Name))
		}
		if at+1 < len(stored) {
			view.Pager.Next = templates.WithQuery(path, changed(query, "variables", stored[at+1].Name))
		}
	}
	view.Trace = drawFigure(ctx, whole, "trace", query)
	view.Trace.Drag = "Drag along the trace to zoom."
	if view.Trace.Problem != "" {
		return nil // the others would only repeat it
	}
	small := changed(only(query, carriedKeys...), "width", storyWidth)
	view.Others = linkedFigures(ctx, whole, small, "histogram", "density", "rank-ecdf", "autocorrelation", "ess-evolution", "ess-quantile", "divergences")
	return nil
}
