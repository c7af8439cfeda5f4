package web

import (
	"context"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/stats/estimate"
	"github.com/mixwell/mixwell/templates"
)

const robustnessPage = "/robustness"

func robustnessRoutes() []route {
	offered := func(_ context.Context, fit *fitcore.Fit) bool { return fit.Length() > 1 && fit.CanRerun() }
	return []route{
		{method: get, path: fitRoute + robustnessPage, handle: onFit((*Server).showRobustness), section: checkSection, label: "Robustness", offered: offered},
		{method: post, path: fitRoute + robustnessPage, handle: inBackground(robustnessPage, "refits", readRobustness)},
		{method: get, path: fitRoute + robustnessPage + "/events", handle: streamCheck(robustnessPage)},
		{method: post, path: fitRoute + robustnessPage + "/cancel", handle: cancelCheck(robustnessPage)},
	}
}

func readRobustness(c echo.Context, fit *fitcore.Fit) (longCheck[*workflow.Robustness], error) {
	options := workflow.RobustnessOptions{Expression: c.FormValue("expression")}
	if options.Expression == "" {
		file, err := formFile(c, "newdata", "new rows")
		if err != nil {
			return nil, err
		}
		asked, err := estimate.Parse(c.Request().Form)
		if err != nil {
			return nil, err
		}
		asked.Newdata, asked.File = file.Content, file.Name
		options.Estimand = &asked
	}
	if strings.TrimSpace(c.FormValue("against")) != "" {
		options.Against = new(float64)
		if err := formNumber(c, "against", options.Against); err != nil {
			return nil, err
		}
	}
	return func(ctx context.Context, progress func(done, total int)) (*workflow.Robustness, error) {
		return workflow.CheckRobustness(ctx, fit, options, progress)
	}, nil
}

func (s *Server) showRobustness(c echo.Context, fit *fitcore.Fit) error {
	all, err := workflow.KeptRobustness(c.Request().Context(), fit)
	if err != nil {
		return err
	}
	return render(c, templates.Robustness(all, s.checks.progress(checkKey{fit.ID, robustnessPage})))
}
