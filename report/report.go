// Package report prepares results for those who do not have mixwell: a single
// HTML file, and tables for papers and spreadsheets. It also keeps the pins and
// notes with which a user arranges them.
package report

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/plots"
	"github.com/mixwell/mixwell/present"
)

//go:embed report.css
var stylesheet string

// document is everything that a report says.
type document struct {
	title      string
	comparison []Exhibit
	chapters   []chapter
}

// chapter is the part of a report about one fit.
type chapter struct {
	*fitcore.Fit
	diagnosis *fitcore.Diagnosis
	notes     string
	model     model
	// verdicts are on the draws and on the model, and judgements those of the other checks.
	verdicts   []present.Judgement
	judgements []judgement

	pins, estimates, parameters, checks, mixing []Exhibit
}

// Write writes the report of one fit, or the comparison of several, as one
// HTML file that has no script and fetches nothing. An empty title is that which the
// first line of a fit's notes gives after "Title:", or else the fits' names. Nothing is written if the report cannot be made.
//
// Figures from which single observations can be read appear only if pinned.
func Write(ctx context.Context, w io.Writer, title string, fits ...*fitcore.Fit) error {
	if len(fits) == 0 {
		return errors.New("a report needs at least one fit")
	}
	const titleKey = "Title:"
	var d document
	var names []string
	for _, fit := range fits {
		c, err := newChapter(ctx, fit, len(fits))
		if err != nil {
			return fmt.Errorf("report on %q: %w", fit.Name, err)
		}
		d.chapters, names = append(d.chapters, c), append(names, fit.Name)
	}
	heading, rest, _ := strings.Cut(d.chapters[0].notes, "\n")
	if title == "" && len(fits) == 1 && strings.HasPrefix(heading, titleKey) {
		title, d.chapters[0].notes = strings.TrimSpace(heading[len(titleKey):]), strings.TrimSpace(rest)
	}
	d.title = cmp.Or(title, strings.Join(names, " against "))
	if len(fits) > 1 {
		// Fits that cannot be ranked are still worth showing together, with the reason.
		d.comparison = []Exhibit{Pin{Table: true, Kind: "compare"}.ShowOf(ctx, fits)}
		if d.comparison[0].Err == nil {
			d.comparison = append(d.comparison, Pin{Kind: "elpd"}.ShowOf(ctx, fits))
		}
		if across := (Pin{Kind: "across-fits"}).ShowOf(ctx, fits); across.Err == nil {
			d.comparison = append(d.comparison, across)
		}
		d.comparison = append(d.comparison, coefficientTable(ctx, fits...)...)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return page(&d).Render(ctx, w)
}

func newChapter(ctx context.Context, fit *fitcore.Fit, among int) (c chapter, err error) {
	c.Fit = fit
	if err := contents.Of(fit).CheckDraws(ctx); err != nil {
		return c, err
	}
	c.diagnosis, err = fit.Diagnose(ctx)
	if err != nil {
		return c, err
	}
	c.notes, err = Notes(ctx, fit)
	if err != nil {
		return c, err
	}
	c.model, err = describeModel(ctx, fit)
	if err != nil {
		return c, err
	}
	pins, err := Pins(ctx, fit)
	if err != nil {
		return c, err
	}
	for _, pin := range pins {
		c.pins = append(c.pins, pin.Show(ctx, fit))
	}
	// usual shows those of the wanted exhibits that the fit can have and the user has not pinned.
	usual := func(wanted ...Pin) (exhibits []Exhibit) {
		for _, pin := range wanted {
			kind, err := plots.Lookup(pin.Kind)
			if (!pin.Table && (err != nil || kind.ShowsData || !kind.Applies(ctx, fit))) || slices.ContainsFunc(pins, func(p Pin) bool {
				return p.Table == pin.Table && p.Kind == pin.Kind && sameChoice(p.Query, pin.Query)
			}) {
				continue
			}
			if e := pin.ShowOf(ctx, []*fitcore.Fit{fit}); e.Err == nil {
				exhibits = append(exhibits, e)
			}
		}
		return exhibits
	}
	asked := plots.Options{Title: "Questions of the posterior"}
	for _, q := range workflow.Questions(fit) {
		if q.Estimate == nil {
			asked.Variables = append(asked.Variables, q.Name)
			continue
		}
		own := url.Values{"variables": {q.Name}}.Encode()
		c.estimates = append(c.estimates, usual(Pin{Table: true, Kind: "estimate", Query: own})...)
		if len(q.Labels) > 1 {
			c.estimates = append(c.estimates, usual(Pin{Kind: "contrasts", Query: own})...)
		}
	}
	if len(asked.Variables) > 0 {
		c.estimates = append(c.estimates, usual(Pin{Table: true, Kind: "summary", Query: asked.Query().Encode()})...)
	}
	if among == 1 && !slices.ContainsFunc(pins, func(p Pin) bool { return p.Table && p.Kind == "coefficients" }) {
		c.estimates = append(c.estimates, coefficientTable(ctx, fit)...)
	}
	c.parameters = usual(Pin{Table: true, Kind: "summary"}, Pin{Kind: "violin"}, Pin{Kind: "recovery"})
	c.verdicts = []present.Judgement{present.Diagnosis(c.diagnosis)}
	review, err := workflow.ReviewOf(ctx, fit)
	if err == nil {
		c.verdicts = append(c.verdicts, present.Review(review))
	} else if !errors.Is(err, workflow.ErrNoReview) && !errors.Is(err, fitcore.ErrNoSpread) {
		return c, err
	}
	// The coverage comes before the density, as its pass over the predictions leaves replicates for that.
	c.judgements, err = judgeAll(ctx, fit)
	if err != nil {
		return c, err
	}
	c.checks = usual(Pin{Kind: "review"}, Pin{Kind: "ppc-density"}, Pin{Kind: "ppc-calibration"}, Pin{Kind: "calibration"})
	followed, _ := workflow.KeptRobustness(ctx, fit) // the judgements have met its error
	for _, robustness := range followed {
		c.estimates = append(c.estimates, usual(Pin{Kind: "robustness", Query: url.Values{"stat": {robustness.Number}}.Encode()})...)
	}
	if among == 1 {
		if !hasCategories(ctx, fit) {
			c.checks = append(c.checks, usual(Pin{Kind: "ppc-stat", Query: "stat=mean,sd"})...)
		}
		c.checks = append(c.checks, usual(Pin{Table: true, Kind: "loo"})...)
	}
	if healthy := c.diagnosis.Verdict == fitcore.VerdictOK; !fit.Settings.Algorithm.Approximate() && (among == 1 || !healthy) {
		c.mixing = usual(Pin{Kind: "trace", Query: mixingQuery(fit, c.diagnosis)})
	}
	return c, nil
}

// coefficientTable is the table for a paper, in ratios where there are any. Only formulas have one.
func coefficientTable(ctx context.Context, fits ...*fitcore.Fit) []Exhibit {
	if slices.ContainsFunc(fits, func(fit *fitcore.Fit) bool { return fit.Formula == nil }) {
		return nil
	}
	for _, query := range []string{"exponentiate=1", ""} {
		e := Pin{Table: true, Kind: "coefficients", Query: query}.ShowOf(ctx, fits)
		if e.Err == nil {
			return []Exhibit{e}
		}
	}
	return nil
}

// hasCategories reports whether the response is a yes or no, or a category. The spread and the predictive intervals of those say nothing.
func hasCategories(ctx context.Context, fit *fitcore.Fit) bool {
	m, err := contents.Of(fit).Regression(ctx)
	return err == nil && (m.Categories != nil || m.Family.Name == "bernoulli")
}

// sameChoice reports whether two queries differ at most in the summary's columns, which the Table page always names.
func sameChoice(a, b string) bool {
	choice := func(query string) string {
		values, _ := url.ParseQuery(query) // one that cannot be read shows its error
		values.Del("columns")
		values.Del("lp")
		return values.Encode()
	}
	return choice(a) == choice(b)
}

// mixingQuery chooses a few variables for the traces: those that the findings name, then the main ones.
func mixingQuery(fit *fitcore.Fit, diagnosis *fitcore.Diagnosis) string {
	const shown = 4
	var names []string
	for _, finding := range diagnosis.Findings {
		names = append(names, finding.Variables[:min(len(finding.Variables), shown/2)]...)
	}
	main, _ := plots.DefaultOrder(fit)
	for _, variable := range main[:min(len(main), shown)] {
		names = append(names, variable.Name)
	}
	var options plots.Options
	for _, name := range names {
		if _, ok := fit.Variable(name); ok && len(options.Variables) < shown && !slices.Contains(options.Variables, name) {
			options.Variables = append(options.Variables, name)
		}
	}
	return options.Query().Encode()
}
