package web

import (
	"context"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/templates"
)

// quantity is a generated quantity that some pages need.
type quantity struct {
	templates.Quantity
	generated func(context.Context, *fitcore.Fit) bool
}

var (
	replicates = quantity{
		templates.Quantity{
			Name: "y_rep", Meaning: "data drawn from the fitted model", Example: "array[N] real y_rep = normal_rng(mu, sigma);", Renamable: true,
		},
		func(ctx context.Context, fit *fitcore.Fit) bool {
			pairs, err := workflow.Pairs(ctx, fit)
			return err != nil || len(pairs) > 0 // the page itself explains an error
		},
	}
	logLikelihood = quantity{
		templates.Quantity{
			Name: workflow.LogLik, Meaning: "the log density of each observation",
			Example: "vector[N] log_lik;\nfor (n in 1:N) log_lik[n] = normal_lpdf(y[n] | mu[n], sigma);",
		},
		func(_ context.Context, fit *fitcore.Fit) bool { return fit.Has(workflow.LogLik) },
	}
)

// lackedBy reports whether the fit is of a program and data, and the program does not generate the quantity.
func (q quantity) lackedBy(ctx context.Context, fit *fitcore.Fit) bool {
	return fit.Length() > 0 && fit.Formula == nil && fit.CanRerun() && fit.DataHash != "" && !q.generated(ctx, fit)
}

// needing keeps a page of a fit in the contents when the program lacks a quantity that it needs. The page then offers to add it.
func needing(q quantity, page route) route {
	offered, handle := page.offered, page.handle
	page.offered = func(ctx context.Context, fit *fitcore.Fit) bool { return offered(ctx, fit) || q.lackedBy(ctx, fit) }
	page.handle = onFit(func(s *Server, c echo.Context, fit *fitcore.Fit) error {
		ctx := c.Request().Context()
		if c.QueryParam("predicted") != "" || !q.lackedBy(ctx, fit) {
			return handle(s, c)
		}
		return render(c, templates.Lacking(page.label, strings.TrimPrefix(page.path, fitRoute), q.Quantity))
	})
	return page
}
