package web

import (
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/examples"
	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/fitcore/workspace"
	"github.com/mixwell/mixwell/present"
	"github.com/mixwell/mixwell/templates"
)

func (s *Server) showFits(c echo.Context) error {
	ctx := c.Request().Context()
	fits, err := s.ws.List(ctx)
	if err != nil {
		return err
	}
	bin, err := s.ws.Bin(ctx)
	if err != nil {
		return err
	}
	view := templates.FitsView{Models: workspace.Series(fits), InBin: len(bin), Examples: examples.All()}
	i := slices.IndexFunc(bin, func(fit fitcore.Info) bool { return fit.ID == c.QueryParam("deleted") })
	if i >= 0 {
		view.JustDeleted = &bin[i]
	}
	return render(c, templates.Fits(view))
}

// showBadge gives the list of fits one fit's state, with its verdict if that is quick to reach.
func (s *Server) showBadge(c echo.Context, fit *fitcore.Fit) error {
	var verdict fitcore.Verdict
	if fit.Status == fitcore.Done && quickToDiagnose(fit) {
		diagnosis, err := fit.Diagnose(c.Request().Context())
		if err == nil { // the fit's own page explains an error
			verdict = diagnosis.Verdict
		}
	}
	if verdict == fitcore.VerdictOK && fit.Settings.Algorithm.Approximate() {
		verdict = "" // there are no chains to have converged
	}
	return render(c, templates.Badge(fit.Info, verdict))
}

// observations counts those of a fit, or is 0 if it has no log likelihood.
func observations(fit *fitcore.Fit) int {
	variables, _ := workflow.LogLikelihood(fit)
	return len(variables)
}

// showStanding gives the list a fit's review, rows and elpd, as far as they are quick to reach.
func (s *Server) showStanding(c echo.Context, fit *fitcore.Fit) error {
	const mostValues = 5e7 // of the log likelihood
	var view templates.StandingView
	rows := observations(fit)
	if rows > 0 {
		view.Rows = present.Int(rows)
	}
	if fit.Status != fitcore.Done || rows*fit.Chains()*fit.Length() > mostValues {
		review, known := workflow.KnownReview(c.Request().Context(), fit)
		if known {
			view.Review, view.Finding = review.Verdict, present.ReviewWord(&review)
		}
		return render(c, templates.Standing(view))
	}
	loo, err := workflow.LooOf(c.Request().Context(), fit)
	if err == nil { // the fit's own pages explain an error
		view.Elpd = present.Elpd(loo)
	}
	review, err := workflow.ReviewOf(c.Request().Context(), fit)
	if err == nil {
		view.Review, view.Finding = review.Verdict, present.ReviewWord(review)
	}
	return render(c, templates.Standing(view))
}

func (s *Server) showGlossary(c echo.Context) error { return render(c, templates.Glossary()) }

func (s *Server) showBin(c echo.Context) error {
	bin, err := s.ws.Bin(c.Request().Context())
	if err != nil {
		return err
	}
	return render(c, templates.Bin(bin))
}

func (s *Server) emptyBin(c echo.Context) error {
	if _, err := s.ws.EmptyBin(c.Request().Context()); err != nil {
		return err
	}
	return redirect(c, "/bin")
}

func (s *Server) restoreFit(c echo.Context) error {
	name, err := s.ws.Restore(c.Request().Context(), param(c, "id"), "")
	if err != nil {
		return err
	}
	return s.goToFit(c, name)
}

func (s *Server) renameFit(c echo.Context) error {
	name := strings.TrimSpace(c.FormValue("name"))
	if err := s.ws.Rename(c.Request().Context(), param(c, "fit"), name, false); err != nil {
		return err
	}
	return s.goToFit(c, name)
}

func (s *Server) deleteFit(c echo.Context) error {
	ctx := c.Request().Context()
	fit, err := s.ws.Info(ctx, param(c, "fit"))
	if err != nil {
		return err
	}
	if err := s.ws.Delete(ctx, fit.Ref()); err != nil {
		return err
	}
	if fromScript(c) {
		return c.NoContent(http.StatusNoContent)
	}
	return redirect(c, templates.WithQuery("/", changed(nil, "deleted", fit.ID)))
}

func (s *Server) cancelFit(c echo.Context) error {
	if err := s.ws.Cancel(c.Request().Context(), param(c, "fit")); err != nil {
		return err
	}
	return s.goToFit(c, param(c, "fit"))
}

func (s *Server) retryFit(c echo.Context) error {
	ctx := c.Request().Context()
	fit, err := s.ws.Get(ctx, param(c, "fit"))
	if err != nil {
		return err
	}
	ended := fit.Status != fitcore.Done && !fit.Status.Active()
	if ended && fit.Length() > 0 && unconfirmed(c, fit.ID) {
		return ask(c, "This starts from the beginning, and discards the draws that the fit has.", "Discard them and run", fit.ID)
	}
	if err := s.ws.Resubmit(ctx, fit.Ref()); err != nil {
		return err
	}
	return s.goToFit(c, fit.Ref())
}
