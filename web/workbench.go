package web

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/plots"
	"github.com/mixwell/mixwell/present"
	"github.com/mixwell/mixwell/templates"
)

// plotGroupRoute is the page of one group of plots, which opens on the first that suits the fit.
func plotGroupRoute(group, section, label, key string) route {
	return route{
		method: get, path: fitRoute + "/" + group, section: section, label: label, key: key,
		offered: func(ctx context.Context, fit *fitcore.Fit) bool {
			return fit.Length() > 0 && slices.ContainsFunc(plots.Kinds(), func(k plots.Kind) bool { return k.Group == group && k.Applies(ctx, fit) })
		},
		handle: onFit(func(s *Server, c echo.Context, fit *fitcore.Fit) error {
			kinds := kindsOf(c.Request().Context(), fit, group)
			if len(kinds) == 0 { // any of them says what the fit lacks
				kinds = slices.DeleteFunc(plots.Kinds(), func(k plots.Kind) bool { return k.Group != group })
			}
			return s.showKind(c, fit, kinds[0])
		}),
	}
}

func kindsOf(ctx context.Context, fit *fitcore.Fit, group string) []plots.Kind {
	return slices.DeleteFunc(plots.Kinds(), func(k plots.Kind) bool { return k.Group != group || !k.Applies(ctx, fit) })
}

// showPlot answers with the page of a kind of plot, or with a file if its name has an extension.
func (s *Server) showPlot(c echo.Context, fit *fitcore.Fit) error {
	name := param(c, "kind")
	if strings.Contains(name, ".") {
		return sendPlot(c, []*fitcore.Fit{fit}, name)
	}
	kind, err := plots.Lookup(name)
	if err != nil {
		return err
	}
	return s.showKind(c, fit, kind)
}

func (s *Server) showKind(c echo.Context, fit *fitcore.Fit, kind plots.Kind) error {
	ctx, query := c.Request().Context(), c.QueryParams()
	path := templates.FitPath(fit.Ref(), "/plots/"+kind.Name)
	if query.Has(worstKey) {
		return goToWorst(c, fit, path, worstShown)
	}
	view := templates.WorkbenchView{
		Title:    kind.Title,
		Controls: newControls(ctx, fit, path, query, kind.Options),
		Figure:   drawFigure(ctx, fit, kind.Name, query),
	}
	view.Controls.Notices = append(view.Controls.Notices, figureNotices(path, query, view.Figure)...)
	view.Figure.Main = true
	view.Figure.Drag = dragHint(kind)

	kinds := kindsOf(ctx, fit, kind.Group)
	at := slices.IndexFunc(kinds, func(k plots.Kind) bool { return k.Name == kind.Name })
	for i, k := range kinds {
		link := templates.Link{
			Label: cmp.Or(shortTitles[k.Name], k.Title), Current: i == at,
			Path: templates.WithQuery(templates.FitPath(fit.Ref(), "/plots/"+k.Name), carried(query, k.Ranks)),
		}
		link.Key = map[int]string{at - 1: "k", at + 1: "j"}[i]
		view.Kinds = append(view.Kinds, link)
	}
	if (kind.Name == "pairs" || kind.Name == "scatter") && view.Figure.Problem == "" {
		view.Linked = linkedFigures(ctx, fit, only(query, carriedKeys...), "trace", "parallel")
	}
	if kind.Group == plots.Sampler {
		var err error
		view.Chains, err = chainTable(ctx, fit, query)
		if err != nil {
			return err
		}
	}
	return render(c, templates.Workbench(view))
}

func dragHint(kind plots.Kind) string {
	switch {
	case kind.Reads("from"):
		return "Drag along a trace to zoom."
	case slices.Contains([]string{"pairs", "scatter", "histogram"}, kind.Name):
		return "Drag over draws to mark them in every plot."
	}
	return ""
}

// linkedFigures names those of the kinds that suit the fit, to be loaded after the page.
func linkedFigures(ctx context.Context, fit *fitcore.Fit, query url.Values, kinds ...string) (figures []templates.FigureView) {
	for _, name := range kinds {
		kind, err := plots.Lookup(name)
		if err == nil && kind.Applies(ctx, fit) {
			figures = append(figures, templates.FigureView{Kind: name, Query: query})
		}
	}
	return figures
}

// shortTitles fit a group's kinds on a line or two.
var shortTitles = map[string]string{
	"violin": "Violins", "intervals": "Intervals", "ridges": "Ridges", "histogram": "Histograms",
	"posterior": "Densities", "recovery": "Against known values",
	"rank": "Ranks", "rank-ecdf": "Rank ECDFs", "ess-evolution": "ESS over time", "rhat-evolution": "R-hat over time",
	"ess-quantile": "Quantile ESS", "rhat": "Worst R-hat", "ess": "Worst ESS", "mcse": "Worst MCSE",
	"divergences": "Divergences", "acceptance": "Acceptance", "adaptation": "Warm-up", "sampler-variables": "By variable",
	"correlation": "Correlations", "coverage": "Coverage", "ppc-density": "Densities", "ppc-ecdf": "ECDFs",
	"ppc-intervals": "Along the data", "pareto-k": "Pareto k",
}

func chainTable(ctx context.Context, fit *fitcore.Fit, query url.Values) (present.Table, error) {
	shown, err := withoutHidden(fit, query)
	if err == nil { // otherwise the figure says what is wrong
		fit = shown
	}
	chains, err := workflow.SamplerByChain(ctx, fit)
	return present.Chains(fit, chains), err
}
