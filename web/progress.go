package web

import (
	"context"
	"net/url"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/stats/draws"
	"github.com/mixwell/mixwell/plots"
	"github.com/mixwell/mixwell/present"
	"github.com/mixwell/mixwell/templates"
)

// liveVariables is how many variables a running fit shows.
const liveVariables = 4

func (s *Server) streamProgress(c echo.Context) error {
	fit, err := s.ws.Info(c.Request().Context(), param(c, "fit"))
	if err != nil {
		return err
	}
	return stream(c, func(ctx context.Context) (templ.Component, error) {
		info, err := s.ws.Info(ctx, fit.Ref())
		if err != nil || !info.Status.Active() {
			return nil, err
		}
		return templates.Progress(newProgressView(info)), nil
	})
}

func newProgressView(info fitcore.Info) templates.ProgressView {
	view := templates.ProgressView{Rejections: present.Rejections(info.NotableRejections())}
	switch {
	case info.Status == fitcore.Queued:
		view.Phase = "Waiting for a free core."
	case len(info.Progress.Chains) == 0:
		view.Phase = "Preparing the model."
	}
	for _, chain := range info.Progress.Chains {
		state := "sampling"
		switch {
		case chain.Iteration == 0:
			state = "waiting"
		case chain.Iteration >= chain.Total:
			state = "done"
		case chain.Warmup:
			state = "warming up"
		}
		bar := templates.ChainBar{Done: chain.Iteration, Total: chain.Total, State: present.Thousands(chain.Iteration) + " of " + present.Thousands(chain.Total) + ", " + state}
		if chain.Divergences > 0 {
			bar.Trouble = present.Count(chain.Divergences, "divergence")
		}
		view.Chains = append(view.Chains, bar)
	}
	return view
}

// showLiveDraws shows the traces and R-hat of a running fit, so that a hopeless one can be stopped.
func (s *Server) showLiveDraws(c echo.Context, fit *fitcore.Fit) error {
	ctx := c.Request().Context()
	if fit.Length()+fit.WarmupLength() == 0 {
		return render(c, templ.NopComponent)
	}
	variables, _ := plots.DefaultOrder(fit)
	variables = variables[:min(len(variables), liveVariables)]
	query := url.Values{"variables": draws.Names(variables)}
	var table present.Table
	if fit.Length() == 0 {
		query.Set("warmup", "1")
	} else {
		summary, err := fit.SummaryOf(ctx, variables)
		if err != nil {
			return err
		}
		table = variableTable(fit, present.Summary(fit, summary.Variables, "mean,sd,rhat,ess_bulk").Table)
	}
	return render(c, templates.LiveDraws(drawFigure(ctx, fit, "trace", query), table))
}
