package main

import (
	"encoding/csv"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/model/table"
)

// formulaFlags describe a regression model.
type formulaFlags struct {
	Formula   string            `group:"Formula" help:"Model of the table, as in R: 'y ~ x + (1 | group)'."`
	Sigma     string            `group:"Formula" help:"Terms for the log of sigma, such as 'x + g'. The same as ending the formula with '; sigma ~ x + g'." placeholder:"TERMS"`
	Family    string            `group:"Formula" help:"Distribution of the response: gaussian (the default), student, bernoulli, binomial, poisson, negbinomial, gamma, lognormal, beta or ordinal."`
	Link      string            `group:"Formula" help:"Link function, if not the family's usual one."`
	Prior     []string          `group:"Formula" help:"'flat', or a prior such as 'wt ~ normal(0, 5)'. May be repeated." sep:"none"`
	Sheet     string            `group:"Formula" help:"Name or number of the workbook's sheet. By default the first that holds a table."`
	Type      map[string]string `group:"Formula" help:"Read a column as number or text. May be repeated." mapsep:"none" placeholder:"COLUMN=TYPE"`
	Reference map[string]string `group:"Formula" help:"The level that a column's others are compared with. May be repeated." mapsep:"none" placeholder:"COLUMN=LEVEL"`
}

// formula returns nil if the flags describe none.
func (f formulaFlags) formula() (*fitcore.Formula, error) {
	if f.Formula == "" {
		if f.Family+f.Link+f.Sigma+f.Sheet != "" || len(f.Prior)+len(f.Type)+len(f.Reference) > 0 {
			return nil, usagef("--family, --link, --prior, --sigma, --sheet, --type and --reference need --formula")
		}
		return nil, nil
	}
	formula := &fitcore.Formula{Text: f.Formula, Family: f.Family, Link: f.Link, Priors: f.Prior}
	if f.Sigma != "" {
		formula.Text += "; sigma ~ " + strings.TrimSpace(f.Sigma[strings.IndexByte(f.Sigma, '~')+1:])
	}
	formula.Sheet, formula.References, formula.Types = f.Sheet, f.Reference, map[string]table.Kind{}
	for name, kind := range f.Type {
		formula.Types[name] = table.Kind(kind)
	}
	return formula, nil
}

// priorLines shows a formula fit's priors.
func priorLines(priors []fitcore.Prior) (lines []string) {
	const shown = 30
	for i, p := range priors {
		if i == shown && len(priors) > shown+1 {
			return append(lines, fmt.Sprintf("prior: and %d more, which `mixwell regression` lists", len(priors)-shown))
		}
		lines = append(lines, fmt.Sprintf("prior: %s ~ %s", p.Name, p.Prior))
	}
	return lines
}

type designCommand struct {
	Table string `arg:"" help:"A table (CSV, Excel or Parquet)."`
	formulaFlags
	Newdata string `help:"Print the matrix of these rows instead, with the levels, centres and knots of the first table." placeholder:"FILE"`
}

func (designCommand) Help() string {
	return example("mixwell design cars.csv --formula 'mpg ~ wt * factor(cyl)'")
}

func (c *designCommand) Run(a *app) error {
	formula, err := c.formula()
	if formula == nil {
		return usagef("design needs a formula, such as --formula 'y ~ x'")
	}
	var fitted, fresh *table.Table
	if err == nil {
		fitted, err = table.ReadFile(c.Table, c.Sheet)
	}
	if err == nil && c.Newdata != "" {
		fresh, err = table.ReadFile(c.Newdata, "")
	}
	if err != nil {
		return err
	}
	design, err := formula.Design(fitted, fresh)
	if err != nil {
		return err
	}
	a.noteAll(remarks(fitcore.Details{Notes: design.Notes}))
	g := newGrid(append([]string{"row"}, design.Columns...)...)
	for i, row := range design.Matrix {
		g.add(append([]any{design.Rows[i]}, cells(row)...)...)
	}
	for _, extra := range []struct {
		name   string
		values []fitcore.Number
	}{{"offset", design.Offset}, {"response", design.Response}, {"trials", design.Trials}} {
		for i, x := range extra.values {
			g.rows[i] = append(g.rows[i], x)
		}
		if len(extra.values) > 0 {
			g.columns = append(g.columns, extra.name)
		}
	}
	return a.print(design, g)
}

type predictCommand struct {
	Name    string  `arg:"" help:"The fit of a formula."`
	Newdata string  `required:"" help:"A table of the rows to predict." placeholder:"FILE"`
	Sheet   string  `help:"Name or number of the sheet, if the rows are in a workbook."`
	Level   float64 `help:"Probability of each interval." default:"0.95"`
}

func (predictCommand) Help() string { return example("mixwell predict cars --newdata new-cars.csv") }

func (c *predictCommand) Run(a *app) error {
	fit, err := a.fit(c.Name)
	if err != nil {
		return err
	}
	t, err := table.ReadFileWith(c.Newdata, table.Choices{Sheet: c.Sheet, NewRows: true})
	if err != nil {
		return err
	}
	forecast, err := fit.Predict(a.ctx, t, c.Level)
	if err != nil {
		return err
	}
	a.noteAll(remarks(fitcore.Details{Notes: forecast.Notes}))
	if a.format == "csv" {
		return csv.NewWriter(a.stdout).WriteAll(numbered(forecast.Beside(t)))
	}
	names, rows := forecast.Columns()
	g := newGrid(append([]string{"row"}, names...)...)
	for i, row := range rows {
		g.add(append([]any{i + 1}, cells(row)...)...)
	}
	g.say("mean is the expected %s, with its interval; the quantiles are those of a new observation.", forecast.Response)
	return a.print(forecast, g)
}

// numbered puts a column row before records, unless they have one.
func numbered(records [][]string) [][]string {
	if slices.Contains(records[0], "row") {
		return records
	}
	for i, record := range records {
		records[i] = append([]string{strconv.Itoa(i)}, record...)
	}
	records[0][0] = "row"
	return records
}

type regressionCommand struct {
	Name string `arg:"" help:"The fit of a formula."`
	Stan string `help:"Instead write the model as PREFIX.stan and PREFIX.json, to edit or to give to CmdStan." placeholder:"PREFIX"`
}

func (regressionCommand) Help() string {
	return example("mixwell regression cars", "mixwell regression cars --stan cars")
}

func (c *regressionCommand) Run(a *app) error {
	fit, err := a.fit(c.Name)
	if err != nil {
		return err
	}
	if c.Stan != "" {
		return c.writeStan(a, fit)
	}
	r, err := fit.Regression(a.ctx)
	if err != nil {
		return err
	}
	g := newGrid("standardized", "mean", "sd", "median", "q2.5", "q97.5")
	for _, v := range r.Standardized {
		g.add(slices.Concat([]any{v.Name}, onScale(v.SD, v.Mean, v.SD, v.Median, v.Q2_5, v.Q97_5))...)
	}
	interval := ""
	if fit.HasSpread() {
		interval = fmt.Sprintf(" (95%% interval %.3f to %.3f)", r.RSquared.Q2_5, r.RSquared.Q97_5)
	}
	g.say("Bayesian R²: %.3f%s, from %s.\n\nPriors:", r.RSquared.Median, interval, count(r.Rows, "row"))
	for _, p := range r.Priors {
		g.say("  %s ~ %s", p.Name, p.Prior)
	}
	return a.print(r, g)
}

func (c *regressionCommand) writeStan(a *app, fit *fitcore.Fit) error {
	r, err := fit.AsStan(a.ctx)
	if err != nil {
		return err
	}
	program, data := c.Stan+".stan", c.Stan+".json"
	for _, path := range []string{program, data} {
		if _, err := os.Stat(path); err == nil {
			return fmt.Errorf("%s exists and may have been edited; remove it, or choose another prefix", path)
		}
	}
	if err := os.WriteFile(program, r.Program.Content, 0o666); err != nil {
		return err
	}
	if err := os.WriteFile(data, r.Data.Content, 0o666); err != nil {
		return err
	}
	a.note("Wrote %s and %s.", program, data)
	return nil
}
