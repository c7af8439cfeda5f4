package main

import (
	"encoding/csv"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/present"
)

// formulaFlags describe a regression model.
type formulaFlags struct {
	Formula   string            `group:"Formula" help:"Model of the table, as in R: 'y ~ x + (1 | group)'."`
	Sigma     string            `group:"Formula" help:"Terms for the log of sigma, such as 'x + g'. The same as ending the formula with '; sigma ~ x + g'." placeholder:"TERMS"`
	Family    string            `group:"Formula" help:"Distribution of the response: gaussian (the default), student, bernoulli, binomial, poisson, negbinomial, gamma, lognormal, beta, ordinal, categorical, weibull, cox, or another of brms's such as zero_inflated_poisson."`
	Link      string            `group:"Formula" help:"Link function, if not the family's usual one."`
	Prior     []string          `group:"Formula" help:"'flat', or a prior such as 'wt ~ normal(0, 5)'. May be repeated." sep:"none"`
	Subset    string            `group:"Formula" help:"Fit only the rows in which this holds, such as 'age >= 18'." placeholder:"CONDITION"`
	Sheet     string            `group:"Formula" help:"Name or number of the workbook's sheet. By default the first that holds a table."`
	Type      map[string]string `group:"Formula" help:"Read a column as number or text. May be repeated." mapsep:"none" placeholder:"COLUMN=TYPE"`
	Reference map[string]string `group:"Formula" help:"The level that a column's others are compared with. May be repeated." mapsep:"none" placeholder:"COLUMN=LEVEL"`
}

// formula returns nil if the flags describe none.
func (f formulaFlags) formula() (*fitcore.Formula, error) {
	if f.Formula == "" {
		if f.Family+f.Link+f.Sigma+f.Subset+f.Sheet != "" || len(f.Prior)+len(f.Type)+len(f.Reference) > 0 {
			return nil, usagef("--family, --link, --prior, --sigma, --subset, --sheet, --type and --reference need --formula")
		}
		return nil, nil
	}
	formula := &fitcore.Formula{Text: f.Formula, Family: f.Family, Link: f.Link, Priors: f.Prior, Subset: f.Subset}
	if f.Sigma != "" {
		formula.Text += "; sigma ~ " + strings.TrimSpace(f.Sigma[strings.IndexByte(f.Sigma, '~')+1:])
	}
	formula.Sheet, formula.References, formula.Types = f.Sheet, f.Reference, map[string]table.Kind{}
	for name, kind := range f.Type {
		formula.Types[name] = table.Kind(kind)
	}
	return formula, nil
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
	design, err := workflow.DesignOf(formula, fitted, fresh)
	if err != nil {
		return err
	}
	return a.print(design, present.Design(design))
}

type predictCommand struct {
	Name     string  `arg:"" help:"The fit of a formula."`
	Newdata  string  `help:"A table of the rows to predict. By default, the fitted one." placeholder:"FILE"`
	Sheet    string  `help:"Name or number of the sheet, if the rows are in a workbook."`
	Level    float64 `help:"Probability of each interval." default:"0.95"`
	Groups   string  `help:"Group effects: fitted, none or new. By default, rows that name no group are in a new one." placeholder:"WHICH"`
	Response string  `help:"Which response, if the model has several." placeholder:"NAME"`
	Inputs   bool    `help:"Give the columns of each row too, as CSV always does."`
	Draws    bool    `help:"Give every draw of the expected value and of a new observation."`
}

func (predictCommand) Help() string { return example("mixwell predict cars --newdata new-cars.csv") }

func (c *predictCommand) Run(a *app) error {
	fit, err := a.fit(c.Name)
	if err != nil {
		return err
	}
	var t *table.Table
	if c.Newdata != "" {
		t, err = table.ReadFileWith(c.Newdata, table.Choices{Sheet: c.Sheet, NewRows: true})
	}
	if err != nil {
		return err
	}
	forecast, err := workflow.PredictWith(a.ctx, fit, t, workflow.PredictOptions{
		Level: c.Level, Groups: workflow.GroupChoice(c.Groups), Response: c.Response, Inputs: c.Inputs, Draws: c.Draws,
	})
	if err != nil {
		return err
	}
	result := present.Forecast(forecast, nil)
	if c.Draws {
		result = present.ForecastDraws(forecast, c.Inputs || a.format == "csv")
	} else if a.format == "csv" {
		a.noteAll(result.Remarks())
		return csv.NewWriter(a.stdout).WriteAll(numbered(forecast.Beside(forecast.Table)))
	}
	return a.print(forecast, result)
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
	r, err := workflow.RegressionOf(a.ctx, fit)
	if err != nil {
		return err
	}
	result := present.Regression(r)
	result.Say("\nPriors:")
	for _, p := range r.Priors {
		result.Say("  %s ~ %s", p.Name, p.Prior)
	}
	return a.print(r, result)
}

func (c *regressionCommand) writeStan(a *app, fit *fitcore.Fit) error {
	r, err := workflow.AsStan(a.ctx, fit)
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
