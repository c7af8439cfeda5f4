package web

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/plots"
	"github.com/mixwell/mixwell/present"
	"github.com/mixwell/mixwell/report"
	"github.com/mixwell/mixwell/templates"
)

// tableRows is as many as a page shows of a table.
const tableRows = 100

// variableTable links each variable of a table to its page.
func variableTable(fit *fitcore.Fit, t present.Table) present.Table {
	return t.Named(func(c *present.Cell) { c.Path = templates.VariablePath(fit.Ref(), c.Name) })
}

// tableQuery spells out what the Table page shows by default, so that its downloads and pins show the same.
func tableQuery(query url.Values) url.Values {
	query = changed(changed(query, "page"), "lp", "1")
	if query.Get("columns") == "" {
		query.Set("columns", present.PageColumns)
	}
	return query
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
			{Key: "level", Label: "Interval", Type: "number", Default: "0.95"},
			{Key: "digits", Label: "Decimals", Type: "number", Default: "auto"},
			{Key: "all", Label: "Generated quantities too", Type: "switch"},
		}),
		Query: tableQuery(query),
	}
	view.Shown = strings.Split(strings.Join(view.Query["columns"], ","), ",")
	for _, s := range present.Statistics() {
		view.Statistics = append(view.Statistics, templates.Choice{Value: s.Key, Label: s.Label})
	}
	if by, ok := report.SortedBy(query); ok && by.Diagnostic() && query.Get("variables") != "" {
		view.Controls.Notices = append(view.Controls.Notices, templates.Notice{
			Text: "Only the chosen variables are sorted.", Undo: "Sort all that the verdict checks", Path: without(path, query, "variables", "page"),
		})
	}
	if err := fillTable(c, fit, path, &view); err != nil {
		view.Problem = err.Error()
		view.Controls.Notices = append(view.Controls.Notices, afresh(path, query)...)
	}
	return render(c, templates.Summary(view))
}

// fillTable summarises only the rows of the page asked for, unless the order needs them all.
func fillTable(c echo.Context, fit *fitcore.Fit, path string, view *templates.SummaryView) error {
	query, page := c.QueryParams(), 1
	options, optionsErr := plots.ParseOptions(only(query, "label", "greek"))
	columns, columnsErr := present.StatisticsNamed(view.Shown...)
	digits, digitsErr := report.Digits(query)
	fit, err := withoutHidden(fit, query)
	if err := cmp.Or(formNumber(c, "page", &page), optionsErr, columnsErr, digitsErr, err); err != nil {
		return err
	}
	variables, err := report.Variables(fit, view.Query)
	if err != nil {
		return err
	}
	pages := max((len(variables)+tableRows-1)/tableRows, 1)
	page = min(max(page, 1), pages)
	first, last := (page-1)*tableRows, min(page*tableRows, len(variables))
	if _, sorted := report.SortedBy(query); !sorted {
		variables, first, last = variables[first:last], 0, last-first
	}
	rows, err := report.Summarise(c.Request().Context(), fit, variables, query)
	if err != nil {
		return err
	}
	view.Table = variableTable(fit, report.Relabel(present.SummaryOf(fit, rows[first:last], columns, digits).Table, &options))
	view.Pager = newPager(path, query, page, pages)
	linkHeadings(view.Table.Columns, columns, path, query)
	return nil
}

// linkHeadings makes each heading sort by its column, or reverse the order in force.
func linkHeadings(headings []present.Column, columns []present.Statistic, path string, query url.Values) {
	descending := query.Get("order") == "descending"
	unsorted := changed(changed(changed(query, "page"), "sort"), "order")
	headings[0].Path = templates.WithQuery(path, unsorted)
	for i, s := range columns[:min(len(columns), len(headings)-1)] {
		if headings[i+1].Key != s.Key { // the end of another interval than the usual
			continue
		}
		heading, next := &headings[i+1], changed(unsorted, "sort", s.Key)
		sorted := s.Key == query.Get("sort")
		if sorted {
			heading.Sorted = map[bool]string{false: "ascending", true: "descending"}[descending]
		}
		if sorted && !descending || !sorted && s.Key == "rhat" { // R-hat starts with the worst
			next.Set("order", "descending")
		}
		heading.Path = templates.WithQuery(path, next)
	}
}

// sendSummaryCSV answers with every row, statistic and digit of the table.
func (s *Server) sendSummaryCSV(c echo.Context, fit *fitcore.Fit) error {
	query, statistics := tableQuery(c.QueryParams()), present.Statistics()
	fit, err := withoutHidden(fit, query)
	if err != nil {
		return err
	}
	variables, err := report.Variables(fit, query)
	if err != nil {
		return err
	}
	rows, err := report.Summarise(c.Request().Context(), fit, variables, query)
	if err != nil {
		return err
	}
	attach(c, fit.Name+"-summary"+hiddenSuffix(query)+".csv")
	c.Response().Header().Set(echo.HeaderContentType, plots.ContentType("csv"))
	return present.SummaryOf(fit, rows, statistics, present.AutoDigits).WriteExact(c.Response())
}
