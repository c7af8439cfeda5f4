package web

import (
	"errors"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/present"
	"github.com/mixwell/mixwell/templates"
)

func (s *Server) showRecovery(c echo.Context, fit *fitcore.Fit) error {
	ctx := c.Request().Context()
	if fit.Status.Active() { // a fit to simulated data lands here, and is waited for
		return s.showOverview(c, fit)
	}
	known, err := workflow.TruthFile(ctx, fit)
	if err != nil {
		return err
	}
	view := templates.RecoveryView{Known: string(known.Content)}
	recovery, err := workflow.RecoveryFromPrior(ctx, fit, nil)
	if errors.Is(err, workflow.ErrNoTruth) {
		if known.Given() {
			view.Problem = err.Error()
		}
		return render(c, templates.Recovery(view))
	}
	if err != nil {
		return err
	}
	view.Figure, view.Unmatched = drawFigure(ctx, fit, "recovery", nil), recovery.Unmatched != nil
	view.Result = present.Recovery(recovery)
	view.Result.Table = variableTable(fit, view.Result.Table.Head(tableRows))
	view.Truncated = len(recovery.Variables) > tableRows
	return render(c, templates.Recovery(view))
}

// setTruth keeps the known values of the form, or without any removes those of the fit.
func (s *Server) setTruth(c echo.Context, fit *fitcore.Fit) error {
	file, err := formFile(c, "truth", "known values")
	if err != nil {
		return err
	}
	if err := workflow.SetTruth(c.Request().Context(), fit, file); err != nil {
		return err
	}
	return redirect(c, templates.FitPath(fit.Ref(), "/recovery"))
}
