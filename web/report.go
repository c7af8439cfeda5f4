package web

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workspace"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/plots"
	"github.com/mixwell/mixwell/present"
	"github.com/mixwell/mixwell/report"
	"github.com/mixwell/mixwell/templates"
)

// reportRoutes serve what takes results out of the app. All but a fit's own
// pages come twice: for one fit, and for a comparison.
func reportRoutes() []route {
	routes := []route{
		{method: get, path: fitRoute + "/coefficients", handle: onFit((*Server).showCoefficients), section: resultsSection, label: "Table for a paper"},
		{method: get, path: fitRoute + "/report", handle: onFit((*Server).showReportPage), section: resultsSection, label: "Report"},
		{method: post, path: fitRoute + "/notes", handle: onFit((*Server).saveText)},
		{method: post, path: fitRoute + "/pins/:pin/caption", handle: onFit((*Server).saveText)},
		{method: post, path: fitRoute + "/pins/:pin/earlier", handle: movePin(-1)},
		{method: post, path: fitRoute + "/pins/:pin/later", handle: movePin(1)},
		{method: post, path: fitRoute + "/pins/:pin/delete", handle: onFit((*Server).removePin)},
		{method: get, path: fitRoute + "/export/:format", handle: onFit((*Server).sendExport)},
		{method: get, path: fitRoute + "/present", handle: onFit((*Server).showSlide)},
	}
	for _, base := range []string{fitRoute, "/compare"} {
		routes = append(routes,
			route{method: get, path: base + "/report.html", handle: onFits(sendReport)},
			route{method: get, path: base + "/tables/:table", handle: onFits(sendTable)},
			route{method: get, path: base + "/plots/:kind/customise", handle: onFits(customise)},
			route{method: post, path: base + "/plots/:kind/pin", handle: onFits(pin)},
			route{method: post, path: base + "/tables/:table/pin", handle: onFits(pin)},
		)
	}
	return routes
}

// onFits opens the fit that the path names, or else those that the query does.
func onFits(handle func(echo.Context, []*fitcore.Fit) error) handler {
	return func(s *Server, c echo.Context) error {
		if param(c, "fit") != "" {
			return onFit(func(_ *Server, c echo.Context, fit *fitcore.Fit) error { return handle(c, []*fitcore.Fit{fit}) })(s, c)
		}
		fits, err := s.chosenFits(c)
		if err != nil {
			return err
		}
		if len(fits) < 2 {
			return errors.New("choose two or more fits to compare")
		}
		return handle(c, fits)
	}
}

func sendReport(c echo.Context, fits []*fitcore.Fit) error {
	var page bytes.Buffer
	if err := report.Write(c.Request().Context(), &page, c.QueryParam("title"), fits...); err != nil {
		return err
	}
	attach(c, fileName(fits, "report.html", nil))
	return c.HTMLBlob(http.StatusOK, page.Bytes())
}

// sendExport streams the draws, which may be far larger than memory should hold.
func (s *Server) sendExport(c echo.Context, fit *fitcore.Fit) error {
	format := fitcore.ExportFormat(param(c, "format"))
	if c.QueryParam("variables") == "" { // damage is named here, and would only break a download off
		if err := contents.Of(fit).CheckDraws(c.Request().Context()); err != nil {
			return err
		}
	}
	attach(c, fit.Name+format.Extension())
	c.Response().Header().Set(echo.HeaderContentType, echo.MIMEOctetStream)
	err := workspace.Export(c.Request().Context(), fit, c.Response(), format, c.QueryParams()["variables"]...)
	if err != nil && c.Response().Committed {
		panic(http.ErrAbortHandler) // so that half a file does not pass for a whole one
	}
	return err
}

// sendTable answers with a table as a file, named as summary.tex is.
func sendTable(c echo.Context, fits []*fitcore.Fit) error {
	file := param(c, "table")
	kind, format, _ := strings.Cut(file, ".")
	contentType := present.ContentType(format)
	if contentType == "" {
		return refuse(http.StatusNotFound, "A table's name ends in .md, .tex, .html, .csv or .xlsx.")
	}
	table, err := report.Tabulate(c.Request().Context(), fits, kind, c.QueryParams())
	if err != nil {
		return err
	}
	var content bytes.Buffer
	if err := table.Write(&content, format); err != nil {
		return err
	}
	attach(c, fileName(fits, file, c.QueryParams()))
	return c.Blob(http.StatusOK, contentType, content.Bytes())
}

// customise shows a figure as it will be downloaded, with the fields that change its look.
func customise(c echo.Context, fits []*fitcore.Fit) error {
	kind, err := plots.Lookup(param(c, "kind"))
	if err != nil {
		return err
	}
	query := c.QueryParams()
	path := "/compare/plots/" + kind.Name
	if len(fits) == 1 {
		path = templates.FitPath(fits[0].Ref(), "/plots/"+kind.Name)
	}
	// One field of several lines holds all the labels.
	fields := changed(query, "label", strings.Join(query["label"], "\n"))
	return render(c, templates.Customise(templates.CustomiseView{
		Controls: templates.ControlsView{Path: path + "/customise", Query: fields, Options: plots.Appearance()},
		Figure:   templates.FigureView{Kind: kind.Name, Path: path, Query: query},
		Exhibit:  report.Pin{Kind: kind.Name, Query: query.Encode()}.ShowOf(c.Request().Context(), fits),
	}))
}

// pin adds a plot or table to the report of the first fit.
func pin(c echo.Context, fits []*fitcore.Fit) error {
	table := param(c, "table")
	p := report.Pin{Kind: param(c, "kind") + table, Table: table != "", Query: changed(c.QueryParams(), "fits").Encode()}
	for _, other := range fits[1:] {
		p.With = append(p.With, other.ID)
	}
	if err := report.AddPin(c.Request().Context(), fits[0], p); err != nil {
		return err
	}
	return render(c, templates.Pinned(fits[0].Info))
}

func (s *Server) showReportPage(c echo.Context, fit *fitcore.Fit) error {
	ctx := c.Request().Context()
	pins, err := report.Pins(ctx, fit)
	if err != nil {
		return err
	}
	view := templates.ReportView{FitID: fit.ID}
	view.Notes, err = report.Notes(ctx, fit)
	if err != nil {
		return err
	}
	for _, p := range pins {
		view.Exhibits = append(view.Exhibits, p.Show(ctx, fit))
	}
	return render(c, templates.Report(view))
}

// movePin shifts a pin by so many places.
func movePin(places int) handler {
	return onFit(func(_ *Server, c echo.Context, fit *fitcore.Fit) error {
		if err := report.MovePin(c.Request().Context(), fit, param(c, "pin"), places); err != nil {
			return err
		}
		return goToPin(c, fit)
	})
}

func (s *Server) removePin(c echo.Context, fit *fitcore.Fit) error {
	ctx, id := c.Request().Context(), param(c, "pin")
	pins, err := report.Pins(ctx, fit)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(pins, func(p report.Pin) bool { return p.ID == id && p.Caption != "" }) && unconfirmed(c, id) {
		return ask(c, "Its caption goes with it.", "Remove both", id)
	}
	if err := report.RemovePin(ctx, fit, id); err != nil {
		return err
	}
	return goToPin(c, fit)
}

func goToPin(c echo.Context, fit *fitcore.Fit) error {
	// A browser does not load an address that differs only in its fragment.
	return redirect(c, templates.FitPath(fit.Ref(), fmt.Sprintf("/report?at=%d#pin-%s", time.Now().UnixMilli(), url.PathEscape(param(c, "pin")))))
}

func (s *Server) showSlide(c echo.Context, fit *fitcore.Fit) error {
	ctx := c.Request().Context()
	pins, err := report.Pins(ctx, fit)
	if err != nil {
		return err
	}
	if len(pins) == 0 {
		return redirect(c, templates.FitPath(fit.Ref(), "/report")) // which says how to pin
	}
	page, _ := strconv.Atoi(c.QueryParam("page"))
	page = min(max(page, 1), len(pins))
	pager := newPager(templates.FitPath(fit.Ref(), "/present"), nil, page, len(pins))
	pager.Position = fmt.Sprintf("%d / %d", page, len(pins))
	return render(c, templates.Slide(pins[page-1].Show(ctx, fit), pager))
}
