package web

import (
	"errors"
	"fmt"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/templates"
)

func (s *Server) showRecovery(c echo.Context, fit *fitcore.Fit) error {
	ctx := c.Request().Context()
	if fit.Status.Active() { // a fit to simulated data lands here, and is waited for
		return s.showOverview(c, fit)
	}
	known, err := fit.TruthFile(ctx)
	if err != nil {
		return err
	}
	view := templates.RecoveryView{Known: string(known.Content)}
	recovery, err := fit.RecoveryFromPrior(ctx, nil)
	if errors.Is(err, fitcore.ErrNoTruth) {
		if known.Given() {
			view.Problem = err.Error()
		}
		return render(c, templates.Recovery(view))
	}
	if err != nil {
		return err
	}
	view.Figure, view.Notes, view.Unmatched = drawFigure(ctx, fit, "recovery", nil), recovery.Notes, recovery.Unmatched != nil
	view.Table = templates.TableView{Label: "Recovery of the known values", Columns: templates.Columns("Variable", "Known", "Mean", "SD", "2.5%", "97.5%", "z", "In the interval", "Contraction")}
	inside := 0
	for i, v := range recovery.Variables {
		if v.Inside95 {
			inside++
		}
		if i >= tableRows {
			continue
		}
		at := func(x fitcore.Number) string { return atScale(x, v.SD) }
		row := templates.Cells(v.Name, at(v.Truth), at(v.Mean), at(v.SD), at(v.Q2_5), at(v.Q97_5), fixed(v.Z, 1), map[bool]string{true: "yes", false: "no"}[v.Inside95], fixed(v.Contraction, 3))
		row[0].Path = templates.VariablePath(fit.Ref(), v.Name)
		row[6].Suspect, row[7].Suspect = !v.Inside95, !v.Inside95
		view.Table.Rows = append(view.Table.Rows, row)
	}
	view.Reading = fmt.Sprintf("The 95%% intervals hold %s of %s.", whole(inside), counted(len(recovery.Variables), "known value"))
	view.Truncated = len(recovery.Variables) > tableRows
	return render(c, templates.Recovery(view))
}

// setTruth keeps the known values of the form, or without any removes those of the fit.
func (s *Server) setTruth(c echo.Context, fit *fitcore.Fit) error {
	file, err := formFile(c, "truth", "known values")
	if err != nil {
		return err
	}
	if err := fit.SetTruth(c.Request().Context(), file); err != nil {
		return err
	}
	return redirect(c, templates.FitPath(fit.Ref(), "/recovery"))
}
