package web

import (
	"context"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/present"
	"github.com/mixwell/mixwell/templates"
)

func regressionOf(ctx context.Context, _ echo.Context, fit *fitcore.Fit) (*workflow.Regression, error) {
	return workflow.RegressionOf(ctx, fit)
}

func (s *Server) showRegression(c echo.Context, fit *fitcore.Fit) error {
	ctx := c.Request().Context()
	r, err := workflow.RegressionOf(ctx, fit)
	if err != nil {
		return err
	}
	view := templates.RegressionView{
		Info: fit.Info, Facts: present.RegressionFacts(r), Standardized: present.Regression(r).Head(tableRows),
		Priors: present.Priors(r.Priors).Head(tableRows), Notes: r.Notes, Warnings: r.Warnings,
	}
	view.Program, err = fit.Program(ctx)
	if err != nil {
		return err
	}
	return render(c, templates.Regression(view))
}

// sendStanFile answers with a formula fit's program or data, as CmdStan takes them.
func (s *Server) sendStanFile(c echo.Context, fit *fitcore.Fit) error {
	r, err := workflow.AsStan(c.Request().Context(), fit)
	if err != nil {
		return err
	}
	file, ok := map[string]fitcore.File{"model.stan": r.Program, "data.json": r.Data}[param(c, "file")]
	if !ok {
		return refuse(http.StatusNotFound, "The files are model.stan and data.json.")
	}
	attach(c, file.Name)
	return c.Blob(http.StatusOK, echo.MIMETextPlainCharsetUTF8, file.Content)
}
