package web

import (
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/report"
	"github.com/mixwell/mixwell/templates"
)

// showCoefficients sets the fit's estimates beside those of the others that the query names.
func (s *Server) showCoefficients(c echo.Context, fit *fitcore.Fit) error {
	ctx, query := c.Request().Context(), c.QueryParams()
	all, err := s.ws.List(ctx)
	if err != nil {
		return err
	}
	view := templates.CoefficientsView{Query: only(query, "variables", "level", "exponentiate", "label", "greek"), Path: templates.FitPath(fit.Ref(), "/tables/coefficients")}
	fits := []*fitcore.Fit{fit}
	for _, info := range slices.Backward(all) {
		if info.Status != fitcore.Done || info.ID == fit.ID {
			continue
		}
		view.Offered = append(view.Offered, templates.Choice{Value: info.Ref(), Label: info.Name})
	}
	others, err := s.chosenFits(c)
	for _, other := range others {
		if other.ID != fit.ID {
			fits, view.Chosen = append(fits, other), append(view.Chosen, other.Ref())
		}
	}
	if len(fits) > 1 {
		view.Path, view.Query["fits"] = "/compare/tables/coefficients", append([]string{fit.Ref()}, view.Chosen...)
	}
	if err == nil {
		view.Result, err = report.Tabulate(ctx, fits, "coefficients", view.Query)
	}
	if err != nil {
		view.Problem = err.Error()
	}
	view.Result = view.Result.Head(5 * tableRows)
	return render(c, templates.Coefficients(view))
}
