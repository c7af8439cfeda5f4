package web

import (
	"context"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/templates"
)

// asJSON answers with what compute finds of the fit that the path names.
func asJSON[T any](compute func(context.Context, echo.Context, *fitcore.Fit) (T, error)) handler {
	return onFit(func(_ *Server, c echo.Context, fit *fitcore.Fit) error {
		result, err := compute(c.Request().Context(), c, fit)
		if err != nil {
			return err
		}
		return c.JSON(http.StatusOK, result)
	})
}

// goToFit ends a request that made or changed a fit: a browser goes to its page, and a script gets its description.
func (s *Server) goToFit(c echo.Context, name string) error {
	info, err := s.ws.Info(c.Request().Context(), name)
	if err != nil {
		return err
	}
	if !fromScript(c) {
		return redirect(c, templates.FitPath(info.Ref(), ""))
	}
	return c.JSON(http.StatusOK, info)
}

func (s *Server) sendFits(c echo.Context) error {
	fits, err := s.ws.List(c.Request().Context())
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, map[string]any{"fits": fits})
}

func (s *Server) sendInfo(c echo.Context) error { return s.goToFit(c, param(c, "fit")) }

func (s *Server) sendComparison(c echo.Context) error {
	fits, err := s.chosenFits(c)
	if err != nil {
		return err
	}
	comparison, err := workflow.Compare(c.Request().Context(), fits...)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, comparison)
}

func summaryOf(ctx context.Context, c echo.Context, fit *fitcore.Fit) (*fitcore.Summary, error) {
	if c.QueryParam("all") == "1" && c.QueryParam("variables") == "" {
		return fit.SummaryAll(ctx)
	}
	return fit.Summary(ctx, c.QueryParams()["variables"]...)
}

func diagnosisOf(ctx context.Context, _ echo.Context, fit *fitcore.Fit) (*fitcore.Diagnosis, error) {
	return fit.Diagnose(ctx)
}

func recoveryOf(ctx context.Context, _ echo.Context, fit *fitcore.Fit) (*workflow.Recovery, error) {
	return workflow.RecoveryFromPrior(ctx, fit, nil)
}

func looOf(ctx context.Context, _ echo.Context, fit *fitcore.Fit) (*workflow.Loo, error) {
	return workflow.LooOf(ctx, fit)
}
