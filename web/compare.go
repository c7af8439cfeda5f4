package web

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/present"
	"github.com/mixwell/mixwell/report"
	"github.com/mixwell/mixwell/templates"
)

// chosenFits opens the fits that the query names, as fits=a&fits=b.
func (s *Server) chosenFits(c echo.Context) (fits []*fitcore.Fit, err error) {
	for _, name := range c.QueryParams()["fits"] {
		fit, err := s.ws.Get(c.Request().Context(), name)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(fits, func(f *fitcore.Fit) bool { return f.ID == fit.ID }) {
			fits = append(fits, fit)
		}
	}
	return fits, nil
}

func (s *Server) sendComparisonPlot(c echo.Context) error {
	fits, err := s.chosenFits(c)
	if err != nil {
		return err
	}
	return sendPlot(c, fits, param(c, "kind"))
}

func (s *Server) showComparison(c echo.Context) error {
	ctx, query := c.Request().Context(), c.QueryParams()
	all, err := s.ws.List(ctx)
	if err != nil {
		return err
	}
	fits, err := s.chosenFits(c)
	if err != nil {
		return err
	}
	view := templates.ComparisonView{Variables: query.Get("variables")}
	refs := map[string]string{}
	for _, fit := range fits {
		refs[fit.Name] = fit.Ref()
		view.Chosen = append(view.Chosen, fit.Ref())
	}
	query = changed(query, "fits", view.Chosen...)
	for _, info := range all {
		if info.Status == fitcore.Done || slices.Contains(view.Chosen, info.Ref()) {
			view.Offered = append(view.Offered, templates.Choice{Value: info.Ref(), Label: info.Name})
		}
	}
	if len(fits) < 2 {
		return render(c, templates.Comparison(view))
	}

	view.Waiting = slices.ContainsFunc(fits, func(f *fitcore.Fit) bool { return f.Status.Active() })
	if view.Waiting {
		return render(c, templates.Comparison(view))
	}
	figure := func(kind string) templates.FigureView {
		view := newFigureView(ctx, fits, "/compare/plots/"+kind, kind, query)
		view.Main, view.Pager = true, templates.Pager{}
		return view
	}
	link := func(page string) func(*present.Cell) {
		return func(c *present.Cell) { c.Path = templates.FitPath(refs[c.Name], page) }
	}
	view.Standings, err = report.Tabulate(ctx, fits, "compare", nil)
	if err != nil {
		view.Problem = err.Error()
		_, view.SharedRows, _ = workflow.OnSharedRows(ctx, fits...) // without them the problem stands alone
	} else {
		view.Standings.Table = view.Standings.Named(link(""))
		for _, row := range view.Standings.Rows {
			highK := &row[len(row)-1]
			if highK.Trouble {
				highK.Path = row[0].Path + "/plots/pareto-k"
			}
		}
		view.Accuracy = []templates.FigureView{figure("elpd"), figure("elpd-pointwise")}
	}
	view.Models = modelsTable(ctx, fits).Named(link("/model"))
	view.Estimates, view.OneScale = figure("across-fits"), workflow.OnOneScale(ctx, fits...)
	view.Misses, err = missesTable(ctx, fits)
	if err != nil {
		return err
	}
	view.Misses = view.Misses.Named(link("/recovery"))
	view.Differences, err = programDifferences(ctx, fits)
	if err != nil {
		return err
	}
	return render(c, templates.Comparison(view))
}

func missesTable(ctx context.Context, fits []*fitcore.Fit) (present.Table, error) {
	var names []string
	var recoveries []*workflow.Recovery
	for _, fit := range fits {
		recovery, err := workflow.RecoveryOf(ctx, fit, nil)
		if errors.Is(err, workflow.ErrNoTruth) || errors.Is(err, fitcore.ErrNoDraws) || errors.Is(err, fitcore.ErrNoSpread) {
			continue
		}
		if err != nil {
			return present.Table{}, err
		}
		names, recoveries = append(names, fit.Name), append(recoveries, recovery)
	}
	return present.Misses(names, recoveries), nil
}

// programDifferences sets each fit's program against the first one's.
func programDifferences(ctx context.Context, fits []*fitcore.Fit) (differences []templates.Difference, err error) {
	first, err := fits[0].Program(ctx)
	if err != nil || first == "" {
		return nil, err
	}
	for _, fit := range fits[1:] {
		program, err := fit.Program(ctx)
		if err != nil {
			return nil, err
		}
		if program != "" {
			lines := strings.Split(udiff.Unified("a", "b", strings.TrimSpace(first)+"\n", strings.TrimSpace(program)+"\n"), "\n")
			const header = 3 // two file names and the first hunk's position
			differences = append(differences, templates.Difference{From: fits[0].Name, To: fit.Name, Lines: lines[min(header, len(lines)):]})
		}
	}
	return differences, nil
}

func modelsTable(ctx context.Context, fits []*fitcore.Fit) present.Table {
	runs, rows := make([]present.Run, len(fits)), make([]int, len(fits))
	for i, fit := range fits {
		diagnosis, _ := fit.Diagnose(ctx) // without one, the table gives the fit's state
		runs[i], rows[i] = present.Run{Info: fit.Info, Diagnosis: diagnosis}, observations(fit)
	}
	return present.Models(runs, rows)
}

// refitOnSharedRows makes a version of each fit that has rows which the others lack, and compares with those.
func (s *Server) refitOnSharedRows(c echo.Context) error {
	ctx := c.Request().Context()
	fits, err := s.chosenFits(c)
	if err != nil {
		return err
	}
	formulas, _, err := workflow.OnSharedRows(ctx, fits...)
	if err != nil {
		return err
	}
	if formulas == nil {
		return errors.New("these are not fits of formulas to one table that dropped different rows")
	}
	query := url.Values{}
	for i, fit := range fits {
		info := fit.Info
		if formulas[i] != nil {
			info, err = s.submitVersion(ctx, fit, formulas[i])
		}
		if err != nil {
			return err
		}
		query.Add("fits", info.Ref())
	}
	return redirect(c, templates.WithQuery("/compare", query))
}

// submitVersion queues a fit's next version, which has another formula.
func (s *Server) submitVersion(ctx context.Context, fit *fitcore.Fit, formula *fitcore.Formula) (fitcore.Info, error) {
	r, err := fit.Request(ctx)
	if err == nil {
		r.Formula, r.RerunOf = formula, ""
		r, err = s.ws.Version(ctx, fit, r)
	}
	if err != nil {
		return fitcore.Info{}, err
	}
	return s.queue(ctx, r)
}
