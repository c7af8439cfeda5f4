package web

import (
	"context"
	"fmt"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/templates"
)

func priorTable(priors []fitcore.Prior) templates.TableView {
	view := templates.TableView{Label: "Priors", Columns: []templates.Column{{Label: "Parameter"}, {Label: "Prior", Text: true}, {Label: "From", Text: true}}}
	for _, p := range priors[:min(len(priors), tableRows)] {
		origin := "you"
		if p.Default {
			origin = "default"
		}
		if p.Remark != "" {
			origin += "; " + p.Remark
		}
		view.Rows = append(view.Rows, templates.Cells(p.Name, p.Prior, origin))
	}
	return view
}

func regressionOf(ctx context.Context, _ echo.Context, fit *fitcore.Fit) (*fitcore.Regression, error) {
	return fit.Regression(ctx)
}

func (s *Server) showRegression(c echo.Context, fit *fitcore.Fit) error {
	ctx := c.Request().Context()
	r, err := fit.Regression(ctx)
	if err != nil {
		return err
	}
	view := templates.RegressionView{
		Facts: []templates.Fact{
			{Label: "Bayesian R²", Value: fixed(r.RSquared.Median, 2)},
			{Label: "Its 95% interval", Value: fmt.Sprintf("%s to %s", fixed(r.RSquared.Q2_5, 2), fixed(r.RSquared.Q97_5, 2))},
			{Label: "Rows", Value: whole(r.Rows)},
			{Label: "Family", Value: r.Family},
			{Label: "Link", Value: r.Link},
		},
		Priors: priorTable(r.Priors), Unit: r.StandardUnit, Notes: r.Notes, Warnings: r.Warnings,
		Standardized: templates.TableView{Label: "Standardised coefficients", Columns: templates.Columns("Coefficient", "Median", "MAD-SD", "2.5%", "97.5%")},
	}
	for _, v := range r.Standardized[:min(len(r.Standardized), tableRows)] {
		view.Standardized.Rows = append(view.Standardized.Rows, templates.Cells(v.Name, atScale(v.Median, v.SD), atScale(v.MAD, v.SD), atScale(v.Q2_5, v.SD), atScale(v.Q97_5, v.SD)))
	}
	if view.Program, err = fit.Program(ctx); err != nil {
		return err
	}
	return render(c, templates.Regression(view))
}

// sendStanFile answers with a formula fit's program or data, as CmdStan takes them.
func (s *Server) sendStanFile(c echo.Context, fit *fitcore.Fit) error {
	r, err := fit.AsStan(c.Request().Context())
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
