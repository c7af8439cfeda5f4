package web

import (
	"cmp"
	"encoding/csv"
	"net/url"
	"slices"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/exchange"
	"github.com/mixwell/mixwell/plots"
	"github.com/mixwell/mixwell/report"
	"github.com/mixwell/mixwell/templates"
)

const (
	tableRows = 100
	// autoDigits asks for the digits that suit each variable's spread.
	autoDigits = report.AutoDigits
)

type summaryRow = fitcore.VariableSummary

var statistics = report.Statistics()

var defaultStatistics = []string{"mean", "mcse_mean", "sd", "q2.5", "median", "q97.5", "rhat", "ess_bulk", "ess_tail"}

// statisticsNamed returns the statistics with these keys, in their order, and skips unknown keys.
func statisticsNamed(keys ...string) (named []report.Statistic) {
	for _, key := range keys {
		if i := slices.IndexFunc(statistics, func(s report.Statistic) bool { return s.Key == key }); i >= 0 {
			named = append(named, statistics[i])
		}
	}
	return named
}

func statisticCell(s report.Statistic, row summaryRow, chains, digits int) templates.Cell {
	value := s.Of(row)
	switch {
	case s.Key == "rhat":
		return templates.Cell{Text: fixed(value, 3), Suspect: value > 1.01}
	case s.Key == "ess_bulk" || s.Key == "ess_tail":
		return templates.Cell{Text: effective(value), Suspect: value < fitcore.Number(100*chains)}
	case digits != autoDigits:
		return templates.Cell{Text: fixed(value, digits)}
	case s.Key == "mcse_mean" || s.Key == "mcse_sd":
		return templates.Cell{Text: atScale(value, 10*value)}
	case row.MAD > 0: // heavy tails inflate the sd, and would cost the quantiles their digits
		return templates.Cell{Text: atScale(value, row.MAD)}
	}
	return templates.Cell{Text: atScale(value, row.SD)}
}

// summaryTable links each variable to its own page.
func summaryTable(fit *fitcore.Fit, rows []summaryRow, columns []report.Statistic, digits int) templates.TableView {
	table := templates.TableView{Label: "Summary of the posterior", Columns: templates.Columns("Variable")}
	for _, column := range columns {
		table.Columns = append(table.Columns, templates.Column{Label: column.Label})
	}
	for _, row := range rows {
		cells := []templates.Cell{{Text: row.Name, Path: templates.VariablePath(fit.Ref(), row.Name)}}
		for _, column := range columns {
			cells = append(cells, statisticCell(column, row, fit.Chains(), digits))
		}
		table.Rows = append(table.Rows, cells)
	}
	return table
}

// tableVariables returns the variables that the query selects, and by default also the log density.
func tableVariables(fit *fitcore.Fit, query url.Values) ([]fitcore.Variable, error) {
	variables, err := report.Variables(fit, query)
	if lp, ok := fit.Variable("lp__"); ok && lp.Block == fitcore.Sampler && query.Get("variables") == "" {
		variables = append(variables, lp)
	}
	return variables, err
}

func (s *Server) showTable(c echo.Context, fit *fitcore.Fit) error {
	ctx, query := c.Request().Context(), c.QueryParams()
	path := templates.FitPath(fit.Ref(), "/table")
	if query.Has(worstKey) {
		return goToWorst(c, fit, path, tableRows/5)
	}
	view := templates.SummaryView{
		Controls: newControls(ctx, fit, path, query, []plots.Option{
			variablesOption, hideOption,
			{Key: "digits", Label: "Decimals", Type: "number", Default: "auto"},
			{Key: "all", Label: "Generated quantities too", Type: "switch"},
		}),
		Shown:    query["columns"],
		Download: templates.WithQuery(templates.FitPath(fit.Ref(), "/summary.csv"), only(query, "variables", "hide", "all")),
	}
	if len(statisticsNamed(view.Shown...)) == 0 {
		view.Shown = defaultStatistics
	}
	for _, s := range statistics {
		view.Statistics = append(view.Statistics, templates.Choice{Value: s.Key, Label: s.Label})
	}
	if err := fillTable(c, fit, path, &view); err != nil {
		view.Problem = err.Error()
	}
	return render(c, templates.Summary(view))
}

// fillTable summarises only the rows of the page asked for, unless the order needs them all.
func fillTable(c echo.Context, fit *fitcore.Fit, path string, view *templates.SummaryView) error {
	query := c.QueryParams()
	page := 1
	digits, err := report.Digits(query)
	if err := cmp.Or(formNumber(c, "page", &page), err); err != nil {
		return err
	}
	fit, err = withoutHidden(fit, query)
	if err != nil {
		return err
	}
	variables, err := tableVariables(fit, query)
	if err != nil {
		return err
	}
	pages := max((len(variables)+tableRows-1)/tableRows, 1)
	page = min(max(page, 1), pages)
	first, last := (page-1)*tableRows, min(page*tableRows, len(variables))
	sortBy, descending := statisticsNamed(query.Get("sort")), query.Get("order") == "descending"
	if len(sortBy) == 0 {
		variables, first, last = variables[first:last], 0, last-first
	}
	summary, err := fit.SummaryOf(c.Request().Context(), variables)
	if err != nil {
		return err
	}
	if len(sortBy) > 0 {
		sortBy[0].Sort(summary.Variables, descending)
	}

	columns := statisticsNamed(view.Shown...)
	view.Table = summaryTable(fit, summary.Variables[first:last], columns, digits)
	view.Pager = newPager(path, query, page, pages)
	unsorted := changed(changed(changed(query, "page"), "sort"), "order")
	view.Table.Columns[0].SortPath = templates.WithQuery(path, unsorted)
	for i, s := range columns {
		column, next := &view.Table.Columns[i+1], changed(unsorted, "sort", s.Key)
		sorted := s.Key == query.Get("sort")
		if sorted {
			column.Sorted = map[bool]string{false: "ascending", true: "descending"}[descending]
		}
		if sorted && !descending || !sorted && s.Key == "rhat" { // R-hat starts with the worst
			next.Set("order", "descending")
		}
		column.SortPath = templates.WithQuery(path, next)
	}
	return nil
}

// sendSummaryCSV answers with every row, statistic and digit of the table.
func (s *Server) sendSummaryCSV(c echo.Context, fit *fitcore.Fit) error {
	fit, err := withoutHidden(fit, c.QueryParams())
	if err != nil {
		return err
	}
	variables, err := tableVariables(fit, c.QueryParams())
	if err != nil {
		return err
	}
	summary, err := fit.SummaryOf(c.Request().Context(), variables)
	if err != nil {
		return err
	}
	lines := [][]string{{"name"}}
	for _, s := range statistics {
		lines[0] = append(lines[0], s.Key)
	}
	for _, row := range summary.Variables {
		line := []string{exchange.Inert(row.Name)}
		for _, s := range statistics {
			line = append(line, strconv.FormatFloat(float64(s.Of(row)), 'g', -1, 64))
		}
		lines = append(lines, line)
	}
	attach(c, fit.Name+"-summary.csv")
	c.Response().Header().Set(echo.HeaderContentType, plots.ContentType("csv"))
	return csv.NewWriter(c.Response()).WriteAll(lines)
}
