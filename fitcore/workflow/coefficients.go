package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats/scalar"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/base/lazy"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/model/regress"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// CoefficientOptions choose what [CoefficientsOf] gives.
type CoefficientOptions struct {
	// Level is the probability of the intervals, or 0 for [UsualLevel].
	Level float64
	// Exponentiate gives ratios in place of the coefficients whose exponent is one.
	Exponentiate bool
	// Variables holds patterns. By default a fit's parameters are given; a fit may lack those that another has.
	Variables []string
}

// Coefficients holds the estimates of several fits as a paper gives them.
type Coefficients struct {
	Level fitcore.Number    `json:"level"`
	Fits  []FitCoefficients `json:"fits"`
	Notes []string          `json:"notes,omitempty"`
}

// FitCoefficients is one fit's part of [Coefficients].
type FitCoefficients struct {
	Name    string          `json:"name"`
	Verdict fitcore.Verdict `json:"verdict"`
	// Ratio names what the exponentiated terms are, such as "odds ratio". It is empty if there are none.
	Ratio string `json:"ratio,omitempty"`
	Terms []Term `json:"terms"`
	// References are the levels with which terms compare the others.
	References []Reference `json:"references,omitempty"`
	// Rows counts those used, Cases what they stand for if weights count cases, and Events the times that are not censored. Each may be 0.
	Rows   int          `json:"rows,omitempty"`
	Cases  int          `json:"cases,omitempty"`
	Events int          `json:"events,omitempty"`
	Groups []GroupCount `json:"groups,omitempty"`
	// ElpdLoo is NaN for a fit without a log-likelihood. Unreliable counts its high Pareto k.
	ElpdLoo    fitcore.Number `json:"elpd_loo"`
	SEElpdLoo  fitcore.Number `json:"se_elpd_loo"`
	Unreliable int            `json:"unreliable,omitempty"`
}

// Term is the posterior median of one variable, with its central interval.
type Term struct {
	Name  string `json:"name"`
	Label string `json:"label"`
	// Coefficient marks those of the response's mean, as against spreads, cut points and the like.
	Coefficient   bool           `json:"coefficient"`
	Exponentiated bool           `json:"exponentiated,omitempty"`
	Median        fitcore.Number `json:"median"`
	Lower         fitcore.Number `json:"lower"`
	Upper         fitcore.Number `json:"upper"`
}

// Reference is the level of a column that has no term of its own.
type Reference struct {
	Column string `json:"column"`
	Level  string `json:"level"`
}

// GroupCount is how many groups a grouping column makes.
type GroupCount struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
}

// CoefficientsOf gives the estimates of fits side by side.
func CoefficientsOf(ctx context.Context, fits []*fitcore.Fit, options CoefficientOptions) (*Coefficients, error) {
	options.Level = cmp.Or(options.Level, UsualLevel)
	chosen, err := chosenAmong(fits, options.Variables)
	if err != nil {
		return nil, err
	}
	all := &Coefficients{Level: fitcore.Number(options.Level)}
	for _, f := range fits {
		one, err := fitCoefficients(ctx, f, chosen, options)
		if err != nil {
			return nil, err
		}
		if options.Exponentiate && one.Ratio == "" {
			all.Notes = append(all.Notes, fmt.Sprintf("The coefficients of %s are not exponentiated, since they are not logarithms of ratios.", f.Name))
		}
		all.Fits = append(all.Fits, one)
	}
	if options.Exponentiate && len(all.Notes) == len(fits) {
		return nil, errors.New("no coefficient here is the logarithm of a ratio, as those of a formula with a log or logit link are: leave them as they are (without --exponentiate)")
	}
	if ranked := slices.DeleteFunc(slices.Clone(fits), func(f *fitcore.Fit) bool { return !f.Has(LogLik) }); len(ranked) > 1 {
		all.Notes = append(all.Notes, elpdRemark(ctx, ranked)...)
	}
	return all, nil
}

// chosenAmong returns the names that the patterns select in any of the fits, or nil without a pattern.
func chosenAmong(fits []*fitcore.Fit, patterns []string) ([]string, error) {
	var all []fitcore.Variable
	seen := map[string]bool{}
	for _, f := range fits {
		for _, v := range slices.Concat(contents.Of(f).Stored(), contents.Of(f).Asked()) {
			if !seen[v.Name] {
				all, seen[v.Name] = append(all, v), true
			}
		}
	}
	chosen, err := draws.NewIndex(all).Select(patterns...)
	return draws.Names(chosen), err
}

// elpdRemark warns a reader who would set the elpd of these fits against each other, if that misleads.
func elpdRemark(ctx context.Context, fits []*fitcore.Fit) []string {
	comparison, err := Compare(ctx, fits...)
	if err != nil {
		return []string{fmt.Sprintf("Do not compare the elpd across these fits: %v.", err)}
	}
	for _, standing := range comparison.Models {
		own, err := LooOf(ctx, fits[slices.IndexFunc(fits, func(f *fitcore.Fit) bool { return f.Name == standing.Name })])
		if err == nil && !scalar.EqualWithinAbsOrRel(float64(own.ElpdLoo), float64(standing.ElpdLoo), 1e-6, 1e-6) {
			return []string{"The responses are on different scales, so do not compare the elpd across these fits: their comparison corrects for that."}
		}
	}
	return nil
}

func fitCoefficients(ctx context.Context, f *fitcore.Fit, chosen []string, options CoefficientOptions) (FitCoefficients, error) {
	nan := fitcore.Number(math.NaN())
	c := FitCoefficients{Name: f.Name, Terms: []Term{}, ElpdLoo: nan, SEElpdLoo: nan}
	diagnosis, err := f.Diagnose(ctx)
	if err != nil {
		return c, err
	}
	c.Verdict = diagnosis.Verdict
	c.Terms, err = termsOf(ctx, f, chosen, options.Level)
	if err != nil {
		return c, err
	}
	// A fit without a log-likelihood that is finite has its coefficients all the same.
	if loo, err := LooOf(ctx, f); err == nil {
		c.ElpdLoo, c.SEElpdLoo, c.Unreliable, c.Rows = loo.ElpdLoo, loo.SEElpdLoo, len(loo.Unreliable), len(loo.Pointwise.ElpdLoo)
	}
	if f.Formula == nil {
		return c, ctx.Err()
	}
	if err := c.describeRows(ctx, f); err != nil {
		return c, err
	}
	return c, c.describeTerms(ctx, f, options)
}

// TermsOf gives just the terms of [CoefficientsOf] for one fit, by whole names, and what those that are exponentiated are.
func TermsOf(ctx context.Context, f *fitcore.Fit, options CoefficientOptions) (terms []Term, ratio string, err error) {
	var c FitCoefficients
	c.Terms, err = termsOf(ctx, f, options.Variables, cmp.Or(options.Level, UsualLevel))
	if err == nil && f.Formula != nil {
		err = c.describeTerms(ctx, f, options)
	}
	return c.Terms, c.Ratio, err
}

func termsOf(ctx context.Context, f *fitcore.Fit, chosen []string, level float64) ([]Term, error) {
	var variables []fitcore.Variable
	if len(chosen) == 0 {
		variables = f.Parameters()
	}
	for _, name := range chosen {
		if v, ok := f.Variable(name); ok {
			variables = append(variables, v)
		}
	}
	summary, err := f.SummaryOf(ctx, variables)
	if err == nil {
		err = SetLevel(ctx, f, summary.Variables, level)
	}
	if err != nil {
		return nil, err
	}
	terms := make([]Term, len(variables))
	for i, v := range summary.Variables {
		interval := cmp.Or(v.Interval, &fitcore.Interval{Lower: v.Q2_5, Upper: v.Q97_5})
		terms[i] = Term{Name: v.Name, Label: v.Name, Coefficient: f.Formula == nil, Median: v.Median, Lower: interval.Lower, Upper: interval.Upper}
	}
	return terms, nil
}

// describeRows says what a formula was fitted to.
func (c *FitCoefficients) describeRows(ctx context.Context, f *fitcore.Fit) error {
	model, err := contents.Of(f).Estimator(ctx, "")
	if err != nil {
		return err
	}
	c.Rows, c.Events = len(slices.Compact(slices.Clone(model.Rows))), model.Events()
	if c.Rows < len(model.Rows) {
		c.Cases = len(model.Rows)
	}
	if model.Categories != nil && !model.Ordered {
		c.References = []Reference{{model.Name, model.Categories[0]}}
	}
	for _, level := range model.References() {
		c.References = append(c.References, Reference{level.Column(), level.String()})
	}
	effects, err := GroupEffects(ctx, f)
	for _, effect := range effects {
		count := GroupCount{effect.Group, len(effect.Levels)}
		if !slices.Contains(c.Groups, count) {
			c.Groups = append(c.Groups, count)
		}
	}
	return err
}

// describeTerms labels and exponentiates those of a formula. Quantiles pass through exp unchanged in order, so a ratio's are exact.
func (c *FitCoefficients) describeTerms(ctx context.Context, f *fitcore.Fit, options CoefficientOptions) error {
	m, err := contents.Of(f).Regression(ctx)
	if err != nil {
		return err
	}
	labels, err := labelsOf(ctx, f, m)
	if err != nil {
		return err
	}
	ratio := ""
	if options.Exponentiate && len(m.Responses) == 1 { // several may have different links
		ratio = ratioName(outline(m))
	}
	classes := map[string]regress.Class{}
	for _, p := range m.Parameters {
		classes[p.Name] = p.Class
	}
	if m.Family.Name == "cox" && strings.Join(options.Variables, "") == "" { // the baseline hazard is no result, as in coxph
		c.Terms = slices.DeleteFunc(c.Terms, func(t Term) bool { return classes[t.Name] == regress.Intercept || IsBaselineHazard(t.Name) })
	}
	exp := func(x fitcore.Number) fitcore.Number { return fitcore.Number(math.Exp(float64(x))) }
	for i := range c.Terms {
		t := &c.Terms[i]
		t.Label = labels.parameter(t.Name)
		t.Coefficient = classes[t.Name] == regress.Intercept || classes[t.Name] == regress.Coefficient && !strings.HasSuffix(t.Label, straightPart)
		if t.Coefficient && ratio != "" {
			c.Ratio = ratio
			t.Exponentiated, t.Median, t.Lower, t.Upper = true, exp(t.Median), exp(t.Lower), exp(t.Upper)
		}
	}
	return nil
}

// IsBaselineHazard reports whether a variable of a formula fit is a weight of the spline in a Cox model's baseline hazard.
func IsBaselineHazard(name string) bool { return strings.HasPrefix(name, "sbhaz[") }

// ratioName says what the exponent of a coefficient is, or is empty if it is no ratio.
func ratioName(o *Outline) string {
	is := func(families ...string) bool {
		return slices.ContainsFunc(families, func(family string) bool { return strings.HasSuffix(o.Family, family) })
	}
	switch {
	case is("cox"), o.Link == "cloglog" && is("bernoulli", "binomial") && !is("negbinomial"):
		return "hazard ratio"
	case o.Link == "logit":
		return "odds ratio"
	case o.Link == "identity" && (is("lognormal") || naturalLog().MatchString(o.Response)):
		return "ratio of geometric means"
	case o.Link != "log":
		return ""
	case is("poisson", "negbinomial"):
		return "rate ratio"
	case is("bernoulli", "binomial"):
		return "risk ratio"
	case is("weibull", "exponential"):
		return "time ratio"
	}
	return "ratio of means"
}

var naturalLog = lazy.Regexp(`^log\(([^(),]|\([^()]*\))*\)$`)
