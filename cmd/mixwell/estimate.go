package main

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/stats/estimate"
	"github.com/mixwell/mixwell/present"
)

// estimandFlags say what to estimate. They are text, since estimate.Parse reads and checks them.
type estimandFlags struct {
	Contrast string   `group:"Compare" help:"Set this column to each of its levels in every row, and compare each average with the first." placeholder:"COLUMN"`
	Values   []string `group:"Compare" help:"The values to contrast, the reference first." sep:"none" placeholder:"A,B"`
	Slope    string   `group:"Compare" help:"The average derivative along this column." placeholder:"COLUMN"`
	Between  string   `group:"Compare" help:"Split the rows by this column, and compare its groups." placeholder:"COLUMN"`
	Scale    string   `group:"Compare" help:"difference (the default), ratio or odds-ratio."`
	Pairs    bool     `group:"Compare" help:"Compare each with each, not just with the first."`

	By      []string `group:"Rows" help:"Average within each group of these columns." sep:"none" placeholder:"COLUMNS"`
	Set     []string `group:"Rows" help:"Give a column one value in every row. Repeat it for other columns, or other values." sep:"none" placeholder:"COLUMN=VALUE"`
	Newdata string   `group:"Rows" help:"Average over this table, not the fitted rows." placeholder:"FILE"`
	Sheet   string   `group:"Rows" help:"Name or number of its sheet, if it is a workbook."`
	Weights string   `group:"Rows" help:"Weigh the rows by this column, or 'equal'. By default fitted rows have the formula's weights." placeholder:"COLUMN"`
	Groups  string   `group:"Rows" help:"Group effects: fitted, none or new." placeholder:"WHICH"`

	Survival       []string `group:"Quantity" help:"The chance of outliving these times." sep:"none" placeholder:"TIME"`
	MedianSurvival bool     `group:"Quantity" help:"The time that half outlive."`
	RestrictedMean string   `group:"Quantity" help:"The mean time lived up to this one." placeholder:"TIME"`
	Parameter      string   `group:"Quantity" help:"A parameter of the family, such as sigma; link for the linear predictor; mean for an ordinal score." placeholder:"NAME"`
	Response       string   `group:"Quantity" help:"Which response, if the model has several." placeholder:"NAME"`

	Level string `group:"Summary" help:"Probability of the interval." placeholder:"0.95"`
	Above string `group:"Summary" help:"Give the probability of exceeding this value. By default that of no difference." placeholder:"VALUE"`
	Rope  string `group:"Summary" help:"Give the probability of this range of practical equivalence, as in --rope=-0.05,0.05." placeholder:"LOW,HIGH"`
}

func (f estimandFlags) estimand() (workflow.Estimand, error) {
	query := url.Values{"values": f.Values, "by": f.By, "set": f.Set, "survival": f.Survival}
	for key, value := range map[string]any{
		"contrast": f.Contrast, "slope": f.Slope, "between": f.Between, "scale": f.Scale, "pairs": f.Pairs, "sheet": f.Sheet,
		"weights": f.Weights, "groups": f.Groups, "median-survival": f.MedianSurvival, "restricted-mean": f.RestrictedMean,
		"parameter": f.Parameter, "response": f.Response, "level": f.Level, "above": f.Above, "rope": f.Rope,
	} {
		query.Set(key, fmt.Sprint(value))
	}
	e, err := estimate.Parse(query)
	if err == nil {
		err = e.Check()
	}
	if err != nil {
		return e, usageError{err}
	}
	if f.Newdata != "" {
		e.File = filepath.Base(f.Newdata)
		e.Newdata, err = os.ReadFile(f.Newdata)
	}
	return e, err
}

type estimateCommand struct {
	Name string `arg:"" help:"The fit of a formula."`
	estimandFlags
	Save string `help:"Keep the answer as a variable of the fit." placeholder:"VARIABLE"`
}

func (estimateCommand) Help() string {
	return example("mixwell estimate trial --contrast arm --scale ratio --by sex --save risk_ratio",
		"mixwell estimate poll --newdata census.csv --weights N --by region", "mixwell estimate lung --survival 180,365 --set sex=f --set sex=m")
}

func (c *estimateCommand) Run(a *app) error {
	asked, err := c.estimand()
	if err != nil {
		return err
	}
	fit, err := a.fit(c.Name)
	if err != nil {
		return err
	}
	var answer *workflow.Estimates
	if c.Save != "" {
		answer, err = workflow.SaveEstimate(a.ctx, fit, c.Save, asked)
	} else {
		answer, err = workflow.Estimate(a.ctx, fit, asked)
	}
	if err == nil {
		err = a.warnOfDivergences(fit)
	}
	if err != nil {
		return err
	}
	return a.print(answer, present.Estimates(answer))
}
