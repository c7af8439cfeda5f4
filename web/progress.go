package web

import (
	"context"
	"net/url"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/plots"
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
	view := templates.ProgressView{Rejections: rejectionTable(info.NotableRejections())}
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
		bar := templates.ChainBar{Done: chain.Iteration, Total: chain.Total, State: whole(chain.Iteration) + " of " + whole(chain.Total) + ", " + state}
		if chain.Divergences > 0 {
			bar.Trouble = counted(chain.Divergences, "divergence")
		}
		view.Chains = append(view.Chains, bar)
	}
	return view
}

func rejectionTable(rejections []fitcore.Rejection) templates.TableView {
	table := templates.TableView{Label: "Rejected proposals", Columns: templates.Columns("Place", "Cause", "In warm-up", "In sampling")}
	table.Columns[1].Text = true
	for _, r := range rejections {
		table.Rows = append(table.Rows, templates.Cells(r.Place, r.Cause, whole(r.InWarmup), whole(r.Count-r.InWarmup)))
	}
	return table
}

// showLiveDraws shows the traces and R-hat of a running fit, so that a hopeless one can be stopped.
func (s *Server) showLiveDraws(c echo.Context, fit *fitcore.Fit) error {
	ctx := c.Request().Context()
	if fit.Length()+fit.WarmupLength() == 0 {
		return render(c, templ.NopComponent)
	}
	variables, _ := plots.DefaultOrder(fit)
	variables = variables[:min(len(variables), liveVariables)]
	query := url.Values{"variables": names(variables)}
	var table templates.TableView
	if fit.Length() == 0 {
		query.Set("warmup", "1")
	} else {
		summary, err := fit.SummaryOf(ctx, variables)
		if err != nil {
			return err
		}
		table = summaryTable(fit, summary.Variables, statisticsNamed("mean", "sd", "rhat", "ess_bulk"), autoDigits)
	}
	return render(c, templates.LiveDraws(drawFigure(ctx, fit, "trace", query), table))
}
