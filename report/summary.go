package report

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/stats/draws"
	"github.com/mixwell/mixwell/plots"
	"github.com/mixwell/mixwell/present"
)

// Variables returns the rows that a query chooses for the summary table: those
// that its patterns match, or else the main parameters first. With all=1 the rest
// follow, and with lp=1 the log density. An order by R-hat or ESS is a search for
// trouble, so it takes in every variable that the verdict checks.
func Variables(fit *fitcore.Fit, query url.Values) ([]fitcore.Variable, error) {
	if query.Get("variables") != "" {
		return fit.Select(query["variables"]...)
	}
	variables, _ := plots.DefaultOrder(fit)
	if query.Get("all") == "1" {
		variables, _ = plots.MainFirst(slices.DeleteFunc(slices.Clone(fit.Variables()), func(v fitcore.Variable) bool { return v.Block == fitcore.Sampler }))
	} else if by, ok := SortedBy(query); ok && by.Diagnostic() {
		return contents.Of(fit).Checked(), nil
	}
	if lp, ok := fit.Variable(draws.LogDensity); ok && lp.Block == fitcore.Sampler && query.Get("lp") == "1" {
		variables = append(variables, lp)
	}
	return variables, nil
}

// SortedBy returns the statistic by which a query sorts the summary table, if it does.
func SortedBy(query url.Values) (present.Statistic, bool) {
	by, _ := present.StatisticsNamed(query.Get("sort"))
	if len(by) == 0 {
		return present.Statistic{}, false
	}
	return by[0], true
}

// Summarise returns the rows of these variables in the order that the query
// asks for, with undefined values last in either direction.
func Summarise(ctx context.Context, fit *fitcore.Fit, variables []fitcore.Variable, query url.Values) ([]fitcore.VariableSummary, error) {
	summary, err := fit.SummaryOf(ctx, variables)
	if err != nil {
		return nil, err
	}
	level, err := levelOf(query)
	if err == nil {
		err = workflow.SetLevel(ctx, fit, summary.Variables, level)
	}
	if err != nil {
		return nil, err
	}
	sign := fitcore.Number(-1)
	if query.Get("order") == "descending" {
		sign = 1
	}
	if by, ok := SortedBy(query); ok {
		slices.SortStableFunc(summary.Variables, func(a, b fitcore.VariableSummary) int { return cmp.Compare(sign*by.Of(b), sign*by.Of(a)) })
	}
	return summary.Variables, nil
}

func summaryTable(ctx context.Context, fit *fitcore.Fit, options *plots.Options, query url.Values) (r present.Result, err error) {
	columns, err := present.StatisticsNamed(cmp.Or(strings.Join(query["columns"], ","), present.FileColumns))
	if err == nil {
		fit, err = options.Shown(fit)
	}
	if err != nil {
		return r, err
	}
	digits, err := Digits(query)
	if err != nil {
		return r, err
	}
	variables, err := Variables(fit, query)
	if err != nil {
		return r, err
	}
	rows, err := Summarise(ctx, fit, variables, query)
	if err != nil {
		return r, err
	}
	return present.SummaryOf(fit, rows, columns, digits), nil
}

// Digits returns the decimals that a query chooses for the summary's estimates.
func Digits(query url.Values) (int, error) {
	const most = 12
	digits, err := strconv.Atoi(cmp.Or(strings.TrimSpace(query.Get("digits")), strconv.Itoa(present.AutoDigits)))
	if err != nil || digits < present.AutoDigits || digits > most {
		return 0, fmt.Errorf("the table shows from 0 to %d decimals; the download has every digit", most)
	}
	return digits, nil
}

func levelOf(query url.Values) (float64, error) {
	options, err := plots.ParseOptions(url.Values{"level": query["level"]})
	return cmp.Or(options.Level, workflow.UsualLevel), err
}
