package web

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/plots"
	"github.com/mixwell/mixwell/present"
	"github.com/mixwell/mixwell/templates"
)

// route is one row of the table from which come the router, the guards, the
// navigation and the tests of the guards.
type route struct {
	method, path string
	handle       handler
	// A label puts the page in the menu, or with a section, in a fit's table of
	// contents. The key is its keyboard shortcut.
	section, label, key string
	// offered says whether the table of contents lists the page for a fit; nil means any fit with draws.
	offered func(context.Context, *fitcore.Fit) bool
	// form marks a page that serves only to run or change something.
	form bool
	// api is set for the routes of [apiRoutes].
	api endpoint
}

type handler func(*Server, echo.Context) error

// changes reports whether read-only mode refuses the route.
func (r route) changes() bool { return r.form || r.method != get }

const (
	get  = http.MethodGet
	post = http.MethodPost

	fitRoute = "/fits/:fit"
)

// The sections of a fit's table of contents, in order.
const (
	resultsSection  = "Results"
	diagnoseSection = "Diagnose"
	checkSection    = "Check"
	aboutSection    = "This fit"
)

var sections = []string{resultsSection, diagnoseSection, checkSection, aboutSection}

func routeTable() []route {
	return slices.Concat([]route{
		{method: get, path: assetRoute, handle: (*Server).sendAsset},

		// The workspace.
		{method: get, path: "/", handle: (*Server).showFits, label: "Fits", key: "f"},
		{method: get, path: "/new", handle: (*Server).showFormulaForm, label: "Editor", form: true},
		{method: post, path: "/new/live", handle: (*Server).showEdit},
		{method: post, path: "/new/live/close", handle: (*Server).closeEditor},
		{method: get, path: "/new/formula", handle: (*Server).showFormulaForm, form: true},
		{method: post, path: "/new/formula", handle: (*Server).submitFit},
		{method: get, path: "/new/program", handle: (*Server).showProgramForm, form: true},
		{method: post, path: "/new/program", handle: (*Server).submitFit},
		{method: post, path: "/new/call", handle: (*Server).callFunction},
		{method: get, path: "/import", handle: (*Server).showImportForm, label: "Import", form: true},
		{method: post, path: "/import", handle: (*Server).importFit},
		{method: get, path: "/compare", handle: (*Server).showComparison, label: "Compare"},
		{method: post, path: "/compare/shared-rows", handle: (*Server).refitOnSharedRows},
		{method: get, path: "/compare/plots/:kind", handle: (*Server).sendComparisonPlot},
		{method: get, path: "/examples", handle: (*Server).showExamples, label: "Examples"},
		{method: get, path: "/examples/:example", handle: (*Server).showExample},
		{method: post, path: "/examples/:example", handle: (*Server).runExample},
		{method: get, path: "/examples/:example/data", handle: (*Server).sendExampleData},
		{method: get, path: "/glossary", handle: (*Server).showGlossary, label: "Glossary", key: "g"},
		{method: get, path: "/bin", handle: (*Server).showBin, form: true},
		{method: post, path: "/bin/empty", handle: (*Server).emptyBin},
		{method: post, path: "/bin/:id/restore", handle: (*Server).restoreFit},

		// The pages of a fit.
		{method: get, path: fitRoute, handle: onFit((*Server).showOverview), section: resultsSection, label: "Overview", key: "o", offered: always},
		plotGroupRoute(plots.Estimates, resultsSection, "Estimates", "e"),
		{method: get, path: fitRoute + "/table", handle: onFit((*Server).showTable), section: resultsSection, label: "Table", key: "t"},
		{method: get, path: fitRoute + "/variable", handle: onFit((*Server).showVariable), section: resultsSection, label: "One variable", key: "v"},
		{method: get, path: fitRoute + questionsPage, handle: onFit((*Server).showQuestions), section: resultsSection, label: "Questions", key: "q"},
		plotGroupRoute(plots.Mixing, diagnoseSection, "Mixing", "m"),
		plotGroupRoute(plots.Sampler, diagnoseSection, "Sampler", "s"),
		plotGroupRoute(plots.Explore, diagnoseSection, "Explore", "x"),
		{method: get, path: fitRoute + "/recovery", handle: onFit((*Server).showRecovery), section: checkSection, label: "Recovery", key: "r"},
		needing(replicates, plotGroupRoute(plots.Checks, checkSection, "Predictive checks", "c")),
		{method: get, path: fitRoute + "/model", handle: onFit((*Server).showModel), section: aboutSection, label: "Model and settings", key: "i", offered: always},
		{method: get, path: fitRoute + "/plots/:kind", handle: onFit((*Server).showPlot)},
		{method: get, path: fitRoute + "/summary.csv", handle: onFit((*Server).sendSummaryCSV)},

		// Parts of those pages.
		{method: get, path: fitRoute + "/figures/:kind", handle: onFit((*Server).showFigure)},
		{method: get, path: fitRoute + "/verdict", handle: onFit((*Server).showVerdict)},
		{method: get, path: fitRoute + "/badge", handle: onFit((*Server).showBadge)},
		{method: get, path: fitRoute + "/standing", handle: onFit((*Server).showStanding)},
		{method: get, path: fitRoute + "/search", handle: onFit((*Server).searchVariables)},
		{method: get, path: fitRoute + "/events", handle: (*Server).streamProgress},
		{method: get, path: fitRoute + "/live", handle: onFit((*Server).showLiveDraws)},

		// What can be done to a fit.
		{method: post, path: fitRoute + "/cancel", handle: (*Server).cancelFit},
		{method: post, path: fitRoute + "/retry", handle: (*Server).retryFit},
		{method: post, path: fitRoute + "/rerun", handle: onFit((*Server).rerunFit)},
		{method: post, path: fitRoute + "/rename", handle: (*Server).renameFit},
		{method: post, path: fitRoute + "/delete", handle: (*Server).deleteFit},
		{method: post, path: fitRoute + "/truth", handle: onFit((*Server).setTruth)},
	}, apiRoutes(), formulaRoutes(), estimateRoutes(), questionRoutes(), reportRoutes(), workflowRoutes(), reviewRoutes(), robustnessRoutes(), shareRoutes())
}

func always(context.Context, *fitcore.Fit) bool { return true }

// onFit opens the fit that the path names, and gives templates.FitPage its heading and contents.
func onFit(handle func(*Server, echo.Context, *fitcore.Fit) error) handler {
	return func(s *Server, c echo.Context) error {
		ctx := c.Request().Context()
		fit, err := s.ws.Get(ctx, param(c, "fit"))
		if err != nil {
			return err
		}
		head := fitHead(fit)
		head.Contents = func() []templates.Section { return s.contents(c, fit) }
		templates.SiteOf(ctx).Fit = head
		return handle(s, c, fit)
	}
}

func fitHead(fit *fitcore.Fit) templates.FitHead {
	head := templates.FitHead{Ref: fit.Ref(), Name: fit.Name, Title: fit.Title, CanRerun: fit.CanRerun()}
	if fit.Length() > 0 {
		head.About, head.Caveat = []string{present.Extent(fit)}, fit.Caveat()
	}
	if fit.Formula != nil && fit.Formula.Family != "" {
		head.About = append([]string{present.Family(fit.Details)}, head.About...)
	}
	switch {
	case fit.Status != fitcore.Done:
		head.About = append(head.About, string(fit.Status))
	case fit.Origin != fitcore.FromImport && fit.Seconds > 0:
		head.About = append(head.About, present.Seconds(fit.Seconds))
	}
	return head
}

func (s *Server) menu(site *templates.Site, path string) (links []templates.Link) {
	for _, r := range s.routes {
		if r.label != "" && r.section == "" && r.isOpenOn(site) {
			current := path == r.path || strings.HasPrefix(path, r.path+"/") || r.path == "/" && strings.HasPrefix(path, "/fits/")
			links = append(links, templates.Link{Label: r.label, Path: r.path, Key: r.key, Current: current})
		}
	}
	return links
}

func (r route) isOpenOn(site *templates.Site) bool { return !site.ReadOnly || !r.changes() }

// contents lists the pages of a fit. Their links carry the chosen variables and chains along.
func (s *Server) contents(c echo.Context, fit *fitcore.Fit) (all []templates.Section) {
	current := c.Path()
	kind, err := plots.Lookup(param(c, "kind"))
	if err == nil {
		current = fitRoute + "/" + kind.Group
	}
	for _, title := range sections {
		section := templates.Section{Title: title}
		for _, r := range s.routes {
			if r.section != title || !r.isOpenOn(templates.SiteOf(c.Request().Context())) {
				continue
			}
			if r.offered == nil && fit.Length() == 0 || r.offered != nil && !r.offered(c.Request().Context(), fit) {
				continue
			}
			var query url.Values
			if r.path != fitRoute {
				query = carried(c.QueryParams(), false)
			}
			path := templates.WithQuery(templates.FitPath(fit.Ref(), strings.TrimPrefix(r.path, fitRoute)), query)
			section.Links = append(section.Links, templates.Link{Label: r.label, Path: path, Key: r.key, Current: r.path == current})
		}
		if len(section.Links) > 0 {
			all = append(all, section)
		}
	}
	return all
}
