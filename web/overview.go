package web

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/plots"
	"github.com/mixwell/mixwell/present"
	"github.com/mixwell/mixwell/templates"
)

// overviewRows is how many parameters the overview's table shows.
const overviewRows = 16

// quickToDiagnose reports whether a page can wait for the fit's verdict.
func quickToDiagnose(fit *fitcore.Fit) bool {
	draws := fit.Chains() * fit.Length()
	parameters, _ := plots.DefaultOrder(fit)
	return draws*len(parameters) <= 2e6 && draws*len(contents.Of(fit).Stored()) <= 2e7
}

func (s *Server) showOverview(c echo.Context, fit *fitcore.Fit) error {
	ctx := c.Request().Context()
	if fit.Status.Active() {
		head := &templates.SiteOf(ctx).Fit
		head.About, head.Caveat = nil, "" // their counts would be stale at once; the bars say it all
		return render(c, templates.Running(newProgressView(fit.Info)))
	}
	view := templates.OverviewView{Info: fit.Info, CanRerun: fit.CanRerun(), HasDraws: fit.Length() > 0, Rejections: present.Rejections(fit.NotableRejections())}
	if !view.HasDraws {
		return render(c, templates.Overview(view))
	}
	if quickToDiagnose(fit) {
		verdict, err := s.newVerdictView(ctx, fit)
		if err != nil {
			return err
		}
		view.Verdict = &verdict
	}
	view.NonCentred = workflow.NonCentredBlocks(ctx, fit)
	variables, _ := plots.DefaultOrder(fit)
	summary, err := fit.SummaryOf(ctx, variables[:min(len(variables), overviewRows)])
	if err != nil {
		return err
	}
	view.Estimates = variableTable(fit, present.Summary(fit, summary.Variables, present.BriefColumns).Table)
	if len(variables) > overviewRows {
		view.More = fmt.Sprintf("These are %d of %s.", overviewRows, present.Count(len(variables), "parameter"))
	}
	return render(c, templates.Overview(view))
}

func (s *Server) showVerdict(c echo.Context, fit *fitcore.Fit) error {
	view, err := s.newVerdictView(c.Request().Context(), fit)
	if err != nil {
		return err
	}
	return render(c, templates.Verdict(view))
}

func (s *Server) newVerdictView(ctx context.Context, fit *fitcore.Fit) (templates.VerdictView, error) {
	if err := contents.Of(fit).CheckDraws(ctx); err != nil {
		return templates.VerdictView{}, err
	}
	d, err := fit.Diagnose(ctx)
	if err != nil {
		return templates.VerdictView{}, err
	}
	view := templates.VerdictView{Judgement: present.Diagnosis(d), Measures: present.Measures(d)}
	for _, f := range d.Findings {
		view.Reruns = append(view.Reruns, rerunAction(fit, f.Rerun))
	}
	if d.Rerun != nil && !slices.ContainsFunc(d.Findings, func(f fitcore.Finding) bool { return f.Rerun != nil && *f.Rerun == *d.Rerun }) {
		view.AllRemedies = rerunAction(fit, d.Rerun)
	}
	if fit.RerunOf != "" {
		view.BeforeAndAfter, err = s.beforeAndAfter(ctx, fit, d)
	}
	return view, err
}

// beforeAndAfter sets a rerun beside the fit that it repeats. It is empty if that fit is gone.
func (s *Server) beforeAndAfter(ctx context.Context, fit *fitcore.Fit, after *fitcore.Diagnosis) (table present.Table, err error) {
	earlier, err := s.ws.Get(ctx, fit.RerunOf)
	// An older fit has only a name in RerunOf, which a later one may have taken.
	if errors.Is(err, fitcore.ErrNotFound) || err == nil && (earlier.Length() == 0 || earlier.DataHash != fit.DataHash || !earlier.Created.Before(fit.Created)) {
		return table, nil
	}
	if err != nil {
		return table, err
	}
	before, err := earlier.Diagnose(ctx)
	if err != nil {
		return table, err
	}
	table = present.BeforeAndAfter(present.Run{Info: earlier.Info, Diagnosis: before}, present.Run{Info: fit.Info, Diagnosis: after})
	table.Columns[1].Path = templates.FitPath(earlier.Ref(), "")
	return table, nil
}

// rerunAction is the button that applies a remedy, or nil if the remedy is no rerun.
func rerunAction(fit *fitcore.Fit, remedy *fitcore.Rerun) *templates.Action {
	if remedy == nil || !fit.CanRerun() {
		return nil
	}
	query, wording := rerunFields(remedy)
	return &templates.Action{Label: "Rerun with " + wording, Path: templates.WithQuery(templates.FitPath(fit.Ref(), "/rerun"), query)}
}

// rerunFields gives the settings of a remedy as the fields of a form, and in words.
func rerunFields(remedy *fitcore.Rerun) (url.Values, string) {
	query := url.Values{}
	var changes []string
	add := func(key, wording string, value float64) {
		if value != 0 {
			query.Set(key, strconv.FormatFloat(value, 'f', -1, 64))
			changes = append(changes, fmt.Sprintf(wording, query.Get(key)))
		}
	}
	if remedy.Recentre {
		query.Set("recentre", "1")
		changes = append(changes, "the default sampler")
	}
	add("adapt-delta", "adapt_delta %s", remedy.AdaptDelta)
	add("max-depth", "tree depth %s", float64(remedy.MaxDepth))
	add("warmup", "%s warm-up iterations", float64(remedy.Warmup))
	add("draws", "%s draws", float64(remedy.Draws))
	return query, english.WordSeries(changes, "and")
}

func (s *Server) rerunFit(c echo.Context, fit *fitcore.Fit) error {
	ctx := c.Request().Context()
	remedy := fitcore.Rerun{Recentre: c.FormValue("recentre") == "1"}
	if err := errors.Join(
		formNumber(c, "adapt-delta", &remedy.AdaptDelta), formNumber(c, "max-depth", &remedy.MaxDepth),
		formNumber(c, "warmup", &remedy.Warmup), formNumber(c, "draws", &remedy.Draws),
	); err != nil {
		return err
	}
	request, err := workflow.RerunRequest(ctx, fit, remedy)
	if err != nil {
		return err
	}
	request.Name, err = s.ws.FreeName(ctx, strings.TrimSuffix(fit.Name, "-rerun")+"-rerun")
	if err != nil {
		return err
	}
	request, err = s.ws.Version(ctx, fit, request)
	if err != nil {
		return err
	}
	name, err := s.ws.Submit(ctx, request)
	if err != nil {
		return err
	}
	return s.goToFit(c, name)
}
