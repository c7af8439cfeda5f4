// Package review asks whether a model suits its data, and names the likeliest cause if it does not.
//
// Each observation is set against what the model predicts for it when it is left out. The
// residuals that result are independent noise if the model is right. A probe measures one
// departure from that, such as a curve along one predictor. It counts if it is significant
// among all probes of its kind, large enough to matter, and stronger than in every one of a
// hundred data sets that the model itself has replicated.
//
// One cause shows in many probes: a missed curve also looks like skew and a changing spread.
// So the probe that gains the most log-likelihood is taken first, its pattern is removed from
// the residuals, and the others are asked again.
package review

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/stats/draws"
	"github.com/mixwell/mixwell/internal/stats/findings"
)

// The kinds of finding.
const (
	Tails      findings.Kind = "tails"
	Skew       findings.Kind = "skew"
	Spread     findings.Kind = "spread"
	Shape      findings.Kind = "shape"
	Dependence findings.Kind = "dependence"
	Groups     findings.Kind = "groups"
	Dispersion findings.Kind = "dispersion"
	Zeros      findings.Kind = "zeros"
	Influence  findings.Kind = "influence"
	Prior      findings.Kind = "prior"
)

const (
	// kindLevel is the share of right models that get a finding of one kind. At most nine
	// kinds apply to a model, so fewer than 3% get any.
	kindLevel = 0.003
	// leastGain is the log-likelihood per row under which a misfit does not matter. It is that of
	// explaining 2% of the residual variance, or of a variance that is a fifth too small.
	leastGain = 0.01
	// From graveGain per row on, as from explaining 40% of the residual variance, a misfit fails the model.
	graveGain = 0.25
	// A finding with under symptomShare of the first one's gain is taken for what is left of that.
	symptomShare = 0.25
	// fewestRows are needed to look for a pattern, and FewestDraws to predict them.
	fewestRows, FewestDraws = 10, replicated
)

// Data is one response of a fit, as the review sees it. Any of Replicates, LogLik and LogPrior may be nil.
type Data struct {
	// Response names the observations, and Rows gives the number by which the user knows each.
	// The cases that one row counts have the same.
	Response string
	Observed []float64
	Rows     []int
	// Replicates and LogLik have, for each observation, a value for each draw.
	Replicates, LogLik [][]float64
	Columns            []Column
	// Categories means that the observations number classes, and count nothing.
	Categories bool
	// Endogenous means that a predictor is itself a response, whose errors may go with these by design.
	Endogenous bool
	// Parameters and LogPrior have the same draws.
	Parameters []Parameter
	LogPrior   []float64
}

// Column is a variable with a value for each observation.
type Column struct {
	Name string
	// Values holds numbers, or positions in Levels if there are any.
	Values []float64
	Levels []string
	// Date means days since 1970. Predictor and Grouping mean that the model has a coefficient
	// for the column, or effects that vary by it.
	Date, Predictor, Grouping bool
}

// Parameter is the draws of one parameter. Bounded means that it is declared with a limit.
type Parameter struct {
	Name    string
	Draws   []float64
	Bounded bool
}

// Report says whether a model suits its data. The likeliest cause comes first.
type Report struct {
	Verdict  findings.Verdict `json:"verdict"`
	Headline string           `json:"headline"`
	Detail   string           `json:"detail"`
	Findings []Finding        `json:"findings"`
	// Checked lists the kinds of misfit that could be looked for.
	Checked []findings.Kind `json:"checked"`
	Notes   []string        `json:"notes,omitempty"`
}

// Finding is one way in which a model misses its data.
type Finding struct {
	Kind     findings.Kind    `json:"kind"`
	Severity findings.Verdict `json:"severity"`
	Title    string           `json:"title"`
	// Response is empty unless there are several, and the finding is of one.
	Response string `json:"response,omitempty"`
	// Variables names columns of the data or, for influence and prior, parameters. Of two
	// columns, the first has a slope, or an order, that is taken within the second.
	Variables []string `json:"variables"`
	// Rows are those that decide the result.
	Rows    []int  `json:"rows,omitempty"`
	Message string `json:"message"`
	Remedy  string `json:"remedy"`
	// Weight is roughly the log-likelihood that the misfit costs. It orders the findings.
	Weight   draws.Number `json:"weight"`
	Evidence *Evidence    `json:"evidence,omitempty"`
}

// Key tells a finding from the others of its report.
func (f Finding) Key() string { return strings.TrimSuffix(string(f.Kind)+" "+f.Response, " ") }

// reviewer gathers the findings of one response.
type reviewer struct {
	Data
	level       float64
	report      Report
	predictions []prediction
	// discrete means that all replicates are whole numbers, and binary that they are 0 or 1.
	discrete, binary bool

	// kept lists the observations that are not set aside as influential. The rest is of those alone.
	kept       []int
	columns    []Column
	residuals  *residuals
	replicates []*residuals
	// rates is nil unless the residuals are from it. bent means that it has shown a curve.
	rates *rates
	bent  bool
}

// Examine reviews each response of a fit. They share the level. Its only error is that of the context.
func Examine(ctx context.Context, responses ...Data) (Report, error) {
	all, predicted := &reviewer{report: Report{Findings: []Finding{}, Checked: []findings.Kind{}}}, false
	for _, d := range responses {
		r := &reviewer{Data: d, level: kindLevel / float64(len(responses))}
		r.examine(ctx)
		all.checked(r.report.Checked...)
		predicted = predicted || r.residuals != nil
		for _, f := range r.report.Findings {
			f.Severity = findings.Warning
			if float64(f.Weight) >= graveGain*math.Max(float64(len(r.predictions)), 100) {
				f.Severity = findings.Failed
			}
			ofAll := f.Kind == Influence || f.Kind == Prior
			if len(responses) > 1 && !ofAll {
				f.Response, f.Title = d.Response, "For "+d.Response+", "+strings.ToLower(f.Title[:1])+f.Title[1:]
			}
			if !ofAll || !all.found(f.Kind) {
				f.Variables = append([]string{}, f.Variables...)
				all.add(f)
			}
		}
	}
	return all.report.conclude(predicted), ctx.Err()
}

func (r *reviewer) examine(ctx context.Context) {
	r.predict()
	influence := r.checkInfluence()
	prior := r.checkPrior()
	if r.Replicates != nil && len(r.kept) >= fewestRows {
		r.prepareResiduals()
		trend := r.checkTrend(&influence, &prior)
		r.checkStructure(ctx)
		r.reportTrend(trend)
		r.checkDistribution(influence.certain)
	}
	r.reportInfluence(influence)
	if prior.certain {
		prior.Weight += prior.trend
		r.add(prior.Finding)
	}
}

func (r *reviewer) add(f Finding) { r.report.Findings = append(r.report.Findings, f) }

func (r *reviewer) found(kinds ...findings.Kind) bool {
	return slices.ContainsFunc(r.report.Findings, func(f Finding) bool { return slices.Contains(kinds, f.Kind) })
}

func (r *reviewer) checked(kinds ...findings.Kind) {
	for _, kind := range kinds {
		if !slices.Contains(r.report.Checked, kind) {
			r.report.Checked = append(r.report.Checked, kind)
		}
	}
}

func (report Report) conclude(predicted bool) Report {
	if len(report.Findings) == 0 {
		report.Verdict, report.Headline = findings.OK, "The model suits the data."
		report.Detail = "Its predictions show no misfit that matters."
		if !predicted {
			report.Headline, report.Detail = "The model could be checked only in part.", "Nothing was found, but its predictions were not set against the data."
		}
		return report
	}
	slices.SortStableFunc(report.Findings, func(a, b Finding) int { return cmp.Compare(b.Weight, a.Weight) })
	least := symptomShare * report.Findings[0].Weight
	report.Findings = slices.DeleteFunc(report.Findings, func(f Finding) bool { return f.Weight < least })
	first := report.Findings[0]
	report.Verdict, report.Headline, report.Detail = first.Severity, "The model misses something in the data.", findings.Gist(first.Title, len(report.Findings)-1)
	if first.Severity == findings.Failed {
		report.Headline = "The model does not suit the data."
	}
	return report
}
