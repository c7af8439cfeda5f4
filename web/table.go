package web

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/exchange"
	"github.com/mixwell/mixwell/plots"
	"github.com/mixwell/mixwell/templates"
)

const (
	tableRows = 100
	// autoDigits asks for the digits that suit each variable's spread.
	autoDigits = -1
	mostDigits = 12
)

// statistic is a column of the summary table. Its key is its name in JSON.
type statistic struct {
	key, label string
	of         func(summaryRow) fitcore.Number
}

type summaryRow = fitcore.VariableSummary

var statistics = []statistic{
	{"mean", "Mean", func(r summaryRow) fitcore.Number { return r.Mean }},
	{"mcse_mean", "MCSE", func(r summaryRow) fitcore.Number { return r.MCSEMean }},
	{"sd", "SD", func(r summaryRow) fitcore.Number { return r.SD }},
	{"mcse_sd", "MCSE of SD", func(r summaryRow) fitcore.Number { return r.MCSESD }},
	{"mad", "MAD-SD", func(r summaryRow) fitcore.Number { return r.MAD }},
	{"q2.5", "2.5%", func(r summaryRow) fitcore.Number { return r.Q2_5 }},
	{"q25", "25%", func(r summaryRow) fitcore.Number { return r.Q25 }},
	{"median", "Median", func(r summaryRow) fitcore.Number { return r.Median }},
	{"q75", "75%", func(r summaryRow) fitcore.Number { return r.Q75 }},
	{"q97.5", "97.5%", func(r summaryRow) fitcore.Number { return r.Q97_5 }},
	{"rhat", "R-hat", func(r summaryRow) fitcore.Number { return r.Rhat }},
	{"ess_bulk", "Bulk ESS", func(r summaryRow) fitcore.Number { return r.ESSBulk }},
	{"ess_tail", "Tail ESS", func(r summaryRow) fitcore.Number { return r.ESSTail }},
}

var defaultStatistics = []string{"mean", "mcse_mean", "sd", "q2.5", "median", "q97.5", "rhat", "ess_bulk", "ess_tail"}

// statisticsNamed returns the statistics with these keys, in their order, and skips unknown keys.
func statisticsNamed(keys ...string) (named []statistic) {
	for _, key := range keys {
		if i := slices.IndexFunc(statistics, func(s statistic) bool { return s.key == key }); i >= 0 {
			named = append(named, statistics[i])
		}
	}
	return named
}

func (s statistic) cell(row summaryRow, chains, digits int) templates.Cell {
	value := s.of(row)
	switch {
	case s.key == "rhat":
		return templates.Cell{Text: fixed(value, 3), Suspect: value > 1.01}
	case s.key == "ess_bulk" || s.key == "ess_tail":
		return templates.Cell{Text: whole(value), Suspect: value < fitcore.Number(100*chains)}
	case digits != autoDigits:
		return templates.Cell{Text: fixed(value, digits)}
	case s.key == "mcse_mean" || s.key == "mcse_sd":
		return templates.Cell{Text: atScale(value, 10*value)}
	case row.MAD > 0: // heavy tails inflate the sd, and would cost the quantiles their digits
		return templates.Cell{Text: atScale(value, row.MAD)}
	}
	return templates.Cell{Text: atScale(value, row.SD)}
}

// summaryTable links each variable to its own page.
func summaryTable(fit *fitcore.Fit, rows []summaryRow, columns []statistic, digits int) templates.TableView {
	table := templates.TableView{Label: "Summary of the posterior", Columns: templates.Columns("Variable")}
	for _, column := range columns {
		table.Columns = append(table.Columns, templates.Column{Label: column.label})
	}
	for _, row := range rows {
		cells := []templates.Cell{{Text: row.Name, Path: templates.VariablePath(fit.Name, row.Name)}}
		for _, column := range columns {
			cells = append(cells, column.cell(row, fit.Chains(), digits))
		}
		table.Rows = append(table.Rows, cells)
	}
	return table
}

// tableVariables returns the variables that the query selects, and by default the main parameters first.
func tableVariables(fit *fitcore.Fit, query url.Values) ([]fitcore.Variable, error) {
	if query.Get("variables") != "" {
		return fit.Select(query["variables"]...)
	}
	variables := fit.Parameters()
	if query.Get("all") == "1" {
		variables = slices.DeleteFunc(slices.Clone(fit.Variables()), func(v fitcore.Variable) bool { return v.Block == fitcore.Sampler })
	}
	variables, _ = plots.MainFirst(variables)
	if lp, ok := fit.Variable("lp__"); ok && lp.Block == fitcore.Sampler {
		variables = append(variables, lp)
	}
	return variables, nil
}

func (s *Server) showTable(c echo.Context, fit *fitcore.Fit) error {
	ctx, query := c.Request().Context(), c.QueryParams()
	path := templates.FitPath(fit.Name, "/table")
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
		Download: templates.WithQuery(templates.FitPath(fit.Name, "/summary.csv"), only(query, "variables", "hide", "all")),
	}
	if len(statisticsNamed(view.Shown...)) == 0 {
		view.Shown = defaultStatistics
	}
	for _, s := range statistics {
		view.Statistics = append(view.Statistics, templates.Choice{Value: s.key, Label: s.label})
	}
	if err := fillTable(c, fit, path, &view); err != nil {
		view.Problem = err.Error()
	}
	return render(c, templates.Summary(view))
}

// fillTable summarises only the rows of the page asked for, unless the order needs them all.
func fillTable(c echo.Context, fit *fitcore.Fit, path string, view *templates.SummaryView) error {
	query := c.QueryParams()
	page, digits := 1, autoDigits
	if err := cmp.Or(formNumber(c, "page", &page), formNumber(c, "digits", &digits)); err != nil {
		return err
	}
	if digits < autoDigits || digits > mostDigits {
		return fmt.Errorf("the table shows from 0 to %d decimals; the download has every digit", mostDigits)
	}
	fit, err := withoutHidden(fit, query)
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
		sortRows(summary.Variables, sortBy[0], descending)
	}

	columns := statisticsNamed(view.Shown...)
	view.Table = summaryTable(fit, summary.Variables[first:last], columns, digits)
	view.Pager = newPager(path, query, page, pages)
	unsorted := changed(changed(changed(query, "page"), "sort"), "order")
	view.Table.Columns[0].SortPath = templates.WithQuery(path, unsorted)
	for i, s := range columns {
		column, next := &view.Table.Columns[i+1], changed(unsorted, "sort", s.key)
		sorted := s.key == query.Get("sort")
		if sorted {
			column.Sorted = map[bool]string{false: "ascending", true: "descending"}[descending]
		}
		if sorted && !descending || !sorted && s.key == "rhat" { // R-hat starts with the worst
			next.Set("order", "descending")
		}
		column.SortPath = templates.WithQuery(path, next)
	}
	return nil
}

// sortRows puts undefined values last in either direction.
func sortRows(rows []summaryRow, by statistic, descending bool) {
	slices.SortStableFunc(rows, func(a, b summaryRow) int {
		x, y := float64(by.of(a)), float64(by.of(b))
		if descending || math.IsNaN(x) || math.IsNaN(y) {
			return cmp.Compare(y, x)
		}
		return cmp.Compare(x, y)
	})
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
		lines[0] = append(lines[0], s.key)
	}
	for _, row := range summary.Variables {
		line := []string{exchange.Inert(row.Name)}
		for _, s := range statistics {
			line = append(line, strconv.FormatFloat(float64(s.of(row)), 'g', -1, 64))
		}
		lines = append(lines, line)
	}
	attach(c, fit.Name+"-summary.csv")
	c.Response().Header().Set(echo.HeaderContentType, plots.ContentType("csv"))
	return csv.NewWriter(c.Response()).WriteAll(lines)
}
