package main

import (
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/plots"
	"github.com/mixwell/mixwell/present"
	"github.com/mixwell/mixwell/report"
)

// namingFlags choose and name the variables of a plot or table.
type namingFlags struct {
	selectionFlags
	Hide  string   `help:"Chains to leave out, as in 2,3." placeholder:"CHAINS"`
	Label []string `help:"Another name for a variable, as in 'beta[1]=Slope'." sep:"none" placeholder:"NAME=TEXT"`
	Greek bool     `help:"Write beta[1] as β₁."`
}

// query returns the flags as a page's URL would hold them.
func (f namingFlags) query() url.Values {
	return url.Values{"variables": f.Variables, "hide": {f.Hide}, "label": f.Label, "greek": {fmt.Sprint(f.Greek)}}
}

// plotFlags are text, since plots.ParseOptions reads and checks them.
type plotFlags struct {
	namingFlags
	Page         string   `help:"Which page, if the variables do not fit one figure." placeholder:"N"`
	Warmup       bool     `help:"Show the warm-up in a trace."`
	From         string   `help:"First iteration of a trace." placeholder:"N"`
	To           string   `help:"Last iteration of a trace." placeholder:"N"`
	Level        string   `help:"Probability of intervals." placeholder:"0.95"`
	Transform    []string `help:"Transform a variable, as in log:tau." sep:"none" placeholder:"F:NAME"`
	Brush        []string `help:"Mark the draws in a range, as in 0:1::tau or 2:3:log:tau." sep:"none" placeholder:"LO:HI:F:NAME"`
	Color        string   `help:"Colour a scatter by a variable, or by chain." placeholder:"NAME"`
	Shared       bool     `help:"Keep variables of all sizes on one axis."`
	Prior        bool     `help:"Overlay the prior, or in a check predict from it."`
	Observed     string   `help:"Variable of the data, for a predictive check." placeholder:"NAME"`
	Predicted    string   `help:"Variable that predicts it." placeholder:"NAME"`
	Group        string   `help:"Variable of the data that splits a check into panels." placeholder:"NAME"`
	X            string   `help:"Variable of the data along the horizontal axis." placeholder:"NAME"`
	Stat         string   `help:"Test statistics, or a sampler column." placeholder:"NAME"`
	Set          []string `help:"Hold a column at a value, in a formula's effects or forecast." sep:"none" placeholder:"COLUMN=VALUE"`
	Parameter    string   `help:"Show the effects on a parameter of the family, such as sigma." placeholder:"NAME"`
	Survival     string   `help:"Show the effects on the chance of outliving this time." placeholder:"TIME"`
	Typical      bool     `help:"Hold the other columns at typical values, and do not average over the rows."`
	Exponentiate bool     `help:"The response of a forest plot is the logarithm of a ratio."`
	Ahead        string   `help:"Steps of a forecast beyond the data." placeholder:"N"`
	Width        string   `help:"Width in pixels, 96 to the inch." placeholder:"760"`
	Height       string   `help:"Height in pixels." placeholder:"N"`
	Title        string   `help:"Title, or - for none." placeholder:"TEXT"`
	Xlabel       string   `help:"Label of the horizontal axis." placeholder:"TEXT"`
	Ylabel       string   `help:"Label of the vertical axis." placeholder:"TEXT"`
	Theme        string   `help:"light, dark or grey." placeholder:"NAME"`
}

func (f plotFlags) options() (plots.Options, error) {
	query := f.query()
	query["transform"], query["brush"], query["set"] = f.Transform, f.Brush, f.Set
	for key, value := range map[string]any{
		"page": f.Page, "warmup": f.Warmup, "from": f.From, "to": f.To, "level": f.Level, "color": f.Color, "shared": f.Shared,
		"prior": f.Prior, "observed": f.Observed, "predicted": f.Predicted, "group": f.Group, "x": f.X, "stat": f.Stat,
		"typical": f.Typical, "exponentiate": f.Exponentiate, "ahead": f.Ahead, "parameter": f.Parameter, "survival": f.Survival,
		"width": f.Width, "height": f.Height, "title": f.Title, "xlabel": f.Xlabel, "ylabel": f.Ylabel, "theme": f.Theme,
	} {
		query.Set(key, fmt.Sprint(value))
	}
	return plots.ParseOptions(query)
}

type plotCommand struct {
	Name   string   `arg:"" help:"The fit."`
	Kind   string   `arg:"" help:"The kind of plot."`
	Output string   `help:"File to write: .svg, .png, .pdf, or .csv for the numbers behind the figure." short:"o" required:"" placeholder:"FILE"`
	With   []string `help:"Another fit, for the kinds that compare." sep:"none" placeholder:"NAME"`
	plotFlags
}

func (plotCommand) Help() string {
	var text strings.Builder
	text.WriteString("The kinds:\n")
	for _, kind := range plots.Kinds() {
		fmt.Fprintf(&text, "\n  %-23s %s", kind.Name, kind.Title)
	}
	return text.String() + "\n\n" + example("mixwell plot cars violin --variables wt,qsec --output violin.pdf")
}

func (c *plotCommand) Run(a *app) error {
	format := extension(c.Output)
	if plots.ContentType(format) == "" {
		return usagef("the output %q must end in .svg, .png, .pdf or .csv", c.Output)
	}
	options, err := c.options()
	if err == nil {
		_, err = plots.Lookup(c.Kind)
	}
	if err != nil {
		return usageError{err}
	}
	fits, err := a.fits(append([]string{c.Name}, c.With...))
	if err != nil {
		return err
	}
	figure, err := plots.DrawComparison(a.ctx, fits, c.Kind, options)
	if err != nil {
		return err
	}
	if figure.Pages > 1 {
		a.note("note: this is page %d of %d; choose with --variables or --page", figure.Page, figure.Pages)
	}
	return writeFile(c.Output, func(w io.Writer) error { return figure.Write(w, format) })
}

type tableCommand struct {
	Name         string   `arg:"" help:"The fit."`
	Kind         string   `arg:"" help:"The table: ${enum}." enum:"summary,coefficients,estimate,recovery,loo,compare" default:"summary"`
	Output       string   `help:"File to write: .md, .tex, .html (for Word), .csv or .xlsx. By default Markdown is printed." short:"o" placeholder:"FILE"`
	With         []string `help:"Another fit, for coefficients or compare." sep:"none" placeholder:"NAME"`
	Columns      string   `help:"Columns of the summary, as in median,mad,rhat." placeholder:"C"`
	Digits       string   `help:"Decimals of the summary's estimates. By default, those that Monte Carlo error supports." placeholder:"N"`
	Level        string   `help:"Probability of the intervals." placeholder:"0.95"`
	Exponentiate bool     `help:"Give the coefficients as odds, rate or hazard ratios."`
	namingFlags
}

func (tableCommand) Help() string {
	return example("mixwell table cars --greek --output estimates.tex")
}

func (c *tableCommand) Run(a *app) error {
	format := extension(c.Output)
	if c.Output != "" && present.ContentType(format) == "" {
		return usagef("the output %q must end in .md, .tex, .html, .csv or .xlsx", c.Output)
	}
	fits, err := a.fits(append([]string{c.Name}, c.With...))
	if err != nil {
		return err
	}
	query := c.query()
	query.Set("columns", c.Columns)
	query.Set("digits", c.Digits)
	query.Set("level", c.Level)
	query.Set("exponentiate", fmt.Sprint(c.Exponentiate))
	if c.Kind == "summary" && (c.Exponentiate || len(fits) > 1) {
		c.Kind = "coefficients"
	}
	if c.Exponentiate && c.Kind != "coefficients" {
		return usagef("--exponentiate goes with the table of coefficients")
	}
	if c.Kind == "coefficients" && c.Output == "" && a.format == "json" {
		coefficients, err := report.Coefficients(a.ctx, fits, query)
		if err != nil {
			return err
		}
		return a.print(coefficients, present.Result{})
	}
	table, err := report.Tabulate(a.ctx, fits, c.Kind, query)
	if err != nil {
		return err
	}
	if c.Output == "" {
		return table.Write(a.stdout, "md")
	}
	return writeFile(c.Output, func(w io.Writer) error { return table.Write(w, format) })
}

type reportCommand struct {
	Names  []string `arg:"" help:"One fit, or several to compare."`
	Output string   `help:"HTML file to write." short:"o" required:"" placeholder:"FILE"`
	Title  string   `help:"Title. By default the names of the fits." placeholder:"TEXT"`
}

func (reportCommand) Help() string {
	return example("mixwell report normal student --output report.html")
}

func (c *reportCommand) Run(a *app) error {
	if format := extension(c.Output); format != "html" && format != "htm" {
		return usagef("the output %q must end in .html; a browser prints that to PDF", c.Output)
	}
	fits, err := a.fits(c.Names)
	if err != nil {
		return err
	}
	collector.spare()
	return writeFile(c.Output, func(w io.Writer) error { return report.Write(a.ctx, w, c.Title, fits...) })
}

func (a *app) fits(names []string) (fits []*fitcore.Fit, err error) {
	fits = make([]*fitcore.Fit, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		fits[i], err = a.fit(names[i])
	}
	return fits, err
}

func extension(path string) string {
	return strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
}
