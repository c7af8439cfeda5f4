package web

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/plots"
	"github.com/mixwell/mixwell/present"
	"github.com/mixwell/mixwell/templates"
)

func draw(ctx context.Context, fits []*fitcore.Fit, kind string, query url.Values) (*plots.Figure, error) {
	options, err := plots.ParseOptions(query)
	if err != nil {
		return nil, err
	}
	return plots.DrawComparison(ctx, fits, kind, options)
}

// drawFigure makes the view that templates.Figure shows. A plot that cannot be
// drawn gives its reason in its place, and the page around it still loads.
func drawFigure(ctx context.Context, fit *fitcore.Fit, kind string, query url.Values) templates.FigureView {
	return newFigureView(ctx, []*fitcore.Fit{fit}, templates.FitPath(fit.Ref(), "/plots/"+kind), kind, query)
}

func newFigureView(ctx context.Context, fits []*fitcore.Fit, path, kind string, query url.Values) templates.FigureView {
	view := templates.FigureView{Kind: kind, Path: path, Query: query}
	figure, err := draw(ctx, fits, kind, changed(query, "title", "-")) // the caption has the title
	fillFigure(&view, figure, err)
	return view
}

// fillFigure gives a view its figure, or the reason why there is none.
func fillFigure(view *templates.FigureView, figure *plots.Figure, err error) {
	var svg strings.Builder
	if err == nil {
		err = figure.Write(&svg, "svg")
	}
	if err != nil {
		view.Problem = err.Error()
		return
	}
	view.SVG, view.Title, view.Help, view.Marked = svg.String(), figure.Title, figure.Kind.Help, figure.Marked
	view.Pager = newPager(view.Path, view.Query, figure.Page, figure.Pages)
}

func newPager(path string, query url.Values, page, pages int) templates.Pager {
	pager := templates.Pager{Position: fmt.Sprintf("Page %s of %s", present.Thousands(page), present.Thousands(pages))}
	if page > 1 {
		pager.Previous = templates.WithQuery(path, changed(query, "page", strconv.Itoa(page-1)))
	}
	if page < pages {
		pager.Next = templates.WithQuery(path, changed(query, "page", strconv.Itoa(page+1)))
	}
	return pager
}

// showFigure answers templates.LaterFigure.
func (s *Server) showFigure(c echo.Context, fit *fitcore.Fit) error {
	return render(c, templates.Figure(drawFigure(c.Request().Context(), fit, param(c, "kind"), c.QueryParams())))
}

// fileName tells apart the files of different fits, and of different chains of one.
func fileName(fits []*fitcore.Fit, file string, query url.Values) string {
	names := lists.Map(fits, func(fit *fitcore.Fit) string { return fit.Name })
	kind, format, _ := strings.Cut(file, ".")
	return strings.Join(names, " against ") + " " + kind + hiddenSuffix(query) + "." + format
}

// sendPlot answers with a figure as a file, named as trace.svg is.
func sendPlot(c echo.Context, fits []*fitcore.Fit, file string) error {
	kind, format, _ := strings.Cut(file, ".")
	contentType := plots.ContentType(format)
	if contentType == "" {
		return refuse(http.StatusNotFound, "A plot's name ends in .svg, .png, .pdf or .csv.")
	}
	figure, err := draw(c.Request().Context(), fits, kind, c.QueryParams())
	if err != nil {
		return err
	}
	var content bytes.Buffer
	if err := figure.Write(&content, format); err != nil {
		return err
	}
	nameFile(c, "inline", fileName(fits, file, c.QueryParams()))
	return c.Blob(http.StatusOK, contentType, content.Bytes())
}
