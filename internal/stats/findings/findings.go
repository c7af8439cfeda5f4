// Package findings answers whether a fit can be trusted: it reads the draws, the
// sampler's columns and the program, and says what is wrong and what to do.
package findings

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/stan/flow"
	"github.com/mixwell/mixwell/internal/stats/diag"
	"github.com/mixwell/mixwell/internal/stats/draws"
	"github.com/mixwell/mixwell/internal/stats/loo"
)

// The limits by which chains are judged. Those of R-hat and ESS are from Vehtari and
// others (2021), and that of E-BFMI from Betancourt (2016).
const (
	RhatLimit    = 1.01 // above it the chains may disagree
	RhatHopeless = 1.05 // above it they do
	ESSPerChain  = 100  // below it R-hat and the MCSE are themselves unreliable
	EBFMILimit   = 0.3  // below it a chain is slow to reach the tails
)

// EnergyLimit returns the E-BFMI that catches the same models as [EBFMILimit] does in Stan.
// Mirroring a kinetic energy doubles the variance of its change, and 15 in 16 are mirrored.
// Beside CmdStan, E-BFMI is measured at 1.8 times as high; see docs/performance.md.
func EnergyLimit(mirrored bool) float64 {
	if mirrored {
		return 0.54
	}
	return EBFMILimit
}

// Verdict grades a finding, and a fit by its worst finding.
type Verdict string

// The verdicts.
const (
	OK      Verdict = "ok"
	Warning Verdict = "warning" // usable with care
	Failed  Verdict = "failed"  // the draws do not describe the posterior
)

// Kind names what a finding is about.
type Kind string

// The kinds of finding.
const (
	Improper     Kind = "improper"
	Stuck        Kind = "stuck"
	Modes        Kind = "modes"
	Unidentified Kind = "unidentified"
	Divergences  Kind = "divergences"
	Drift        Kind = "drift"
	Rhat         Kind = "rhat"
	Energy       Kind = "energy"
	NonFinite    Kind = "nonfinite"
	ESS          Kind = "ess"
	TreeDepth    Kind = "treedepth"
	Approximate  Kind = "approximate"
)

// weightOrder puts causes before their symptoms, among findings of one severity.
var weightOrder = []Kind{Unidentified, Improper, Stuck, Modes, Divergences, Drift, Rhat, Energy, NonFinite, ESS, TreeDepth, Approximate}

// Report is the verdict on a fit and the findings behind it, weightiest first.
type Report struct {
	Verdict Verdict `json:"verdict"`
	// Headline answers "can I trust this?" in a sentence, and Detail says why.
	Headline string    `json:"headline"`
	Detail   string    `json:"detail"`
	Findings []Finding `json:"findings"`
	// Notes are worth knowing but do not bear on the verdict.
	Notes []string `json:"notes,omitempty"`
	// Rerun joins the findings' reruns into one.
	Rerun    *Rerun   `json:"rerun,omitempty"`
	Measures Measures `json:"measures"`
}

// Measures are the worst values over the checked variables and the chains, for
// setting one run beside another. What cannot be measured is NaN.
type Measures struct {
	Variables     int          `json:"variables"`
	Rhat          draws.Number `json:"rhat"`
	ESSBulk       draws.Number `json:"ess_bulk"`
	ESSTail       draws.Number `json:"ess_tail"`
	Divergences   draws.Number `json:"divergences"`
	TreeDepthHits draws.Number `json:"treedepth_hits"`
	EBFMI         draws.Number `json:"ebfmi"`
}

// Finding is one thing that is wrong with a fit.
type Finding struct {
	Kind     Kind    `json:"kind"`
	Severity Verdict `json:"severity"`
	Title    string  `json:"title"`
	// Variables names at most mostNamed variables, worst first.
	Variables []string `json:"variables"`
	Message   string   `json:"message"`
	Remedy    string   `json:"remedy"`
	Plot      Plot     `json:"plot,omitzero"`
	// Line is the line of the program that the remedy would change, and Code its statement.
	Line int    `json:"line,omitempty"`
	Code string `json:"code,omitempty"`
	// Rewrite holds blocks to put in place of the program's own, which then compiles.
	Rewrite string `json:"rewrite,omitempty"`
	Rerun   *Rerun `json:"rerun,omitempty"`
}

func (f Finding) place() int {
	if (f.Kind == TreeDepth || f.Kind == Energy) && f.Severity == Failed { // then it is why the chains do not mix
		return slices.Index(weightOrder, Divergences)
	}
	return slices.Index(weightOrder, f.Kind)
}

// Plot names the figure that shows a finding.
type Plot struct {
	Kind      string   `json:"kind"`
	Variables []string `json:"variables,omitempty"`
	// Log lists those of the variables that belong on a log scale.
	Log []string `json:"log,omitempty"`
}

// Rerun holds sampler settings. As a remedy, its zero fields are to stay as they were.
type Rerun struct {
	AdaptDelta float64 `json:"adapt_delta,omitempty"`
	MaxDepth   int     `json:"max_depth,omitempty"`
	Warmup     int     `json:"warmup,omitempty"`
	Draws      int     `json:"draws,omitempty"`
	// Recentre asks for the default sampler in place of the plain one.
	Recentre bool `json:"recentre,omitempty"`
}

// Fit is what [Examine] reads.
type Fit struct {
	// Variables lists every column, the sampler's too.
	Variables []draws.Variable
	// Draws returns a variable's draws after warm-up, by chain.
	Draws func(draws.Variable) ([][]float64, error)
	// Summaries describes the variables, in their order.
	Summaries func([]draws.Variable) ([]diag.Summary, error)
	// NonFinite lists the variables that hold a NaN or an infinity, or may.
	NonFinite []draws.Variable
	// Settings are those of the run; zero where unknown.
	Settings Rerun
	// Plain marks a run of Stan's published sampler that could be made again with the default one.
	// Mirrored is for [EnergyLimit], and Recentred names the parameters that were sampled in other coordinates.
	Plain, Mirrored bool
	Recentred       []string
	// Model is the program, if there is one.
	Model *flow.Model
	// Survey is empty if the run did not make one.
	Survey Survey
	// Independent marks draws that come from no Markov chain, as those of a program without parameters.
	Independent bool
}

// measured is a variable with its summary.
type measured struct {
	draws.Variable
	diag.Summary
}

// examination gathers the report. The first error in reading draws sticks, and
// later reads give nothing, so that the checks need not pass errors along.
type examination struct {
	Fit
	report  Report
	err     error
	checked []measured // the variables that vary, lp__ among them
	chains  int
	length  int // of the shortest chain
	// troubled holds the variables that have failed a check of mixing.
	troubled map[string]bool
	// funnel is set if the chains could not enter the neck of one.
	funnel bool
}

// Examine diagnoses the chains of an MCMC run.
func Examine(fit Fit) (Report, error) {
	x := &examination{Fit: fit, troubled: map[string]bool{}}
	nan := draws.Number(math.NaN())
	x.report.Measures = Measures{0, nan, nan, nan, nan, nan, nan}
	if err := x.measure(); err != nil {
		return Report{}, err
	}
	x.checkFinite()
	// An imported run without a sampler may hold parameters, each chain at its own start.
	if x.Independent && !math.IsInf(float64(x.report.Measures.Rhat), 1) {
		x.checkCount()
		return x.concludeIndependent()
	}
	x.checkMixing()
	x.checkMissed()
	x.checkFlat()
	x.checkSums()
	x.checkDivergences()
	x.checkEnergy()
	x.checkTreeDepth()
	x.blameFunnelForESS()
	x.weighCauses()
	x.noteRounding()
	if x.err != nil {
		return Report{}, x.err
	}
	return x.report.conclude(), nil
}

// concludeIndependent leaves out R-hat and ESS, which measure nothing but chance in such draws.
func (x *examination) concludeIndependent() (Report, error) {
	m := &x.report.Measures
	nan := draws.Number(math.NaN())
	m.Rhat, m.ESSBulk, m.ESSTail = nan, nan, nan
	report := x.report.conclude()
	if report.Verdict == OK {
		report.Detail = "The draws are independent, so there is no mixing to check."
	}
	return report, x.err
}

// Checked returns the variables whose mixing is checked: all but the generated
// quantities, which mix if the parameters do. A run without parameters has only those.
func Checked(variables []draws.Variable) []draws.Variable {
	hasParameters := slices.ContainsFunc(variables, draws.Variable.Main)
	return lists.Filter(variables, func(v draws.Variable) bool {
		return v.Name == draws.LogDensity || v.Block != draws.Sampler && (v.Block != draws.Generated || !hasParameters)
	})
}

func (x *examination) measure() error {
	variables := Checked(x.Variables)
	summaries, err := x.Summaries(variables)
	if err != nil || len(variables) == 0 {
		return err
	}
	m := &x.report.Measures
	for i, s := range summaries {
		// A constant that is computed, such as the diagonal of a correlation
		// matrix, varies by its rounding.
		if s.SD > 1e-15*math.Abs(s.Mean) {
			x.checked = append(x.checked, measured{variables[i], s})
			m.Variables++
			m.Rhat = worse(m.Rhat, s.Rhat, math.Max)
			m.ESSBulk, m.ESSTail = worse(m.ESSBulk, s.ESSBulk, math.Min), worse(m.ESSTail, s.ESSTail, math.Min)
		}
	}
	x.length = math.MaxInt
	for _, chain := range x.draws(variables[0]) {
		x.chains, x.length = x.chains+1, min(x.length, len(chain))
	}
	return x.err
}

// worse picks between two values, of which NaNs do not count.
func worse(sofar draws.Number, v float64, pick func(a, b float64) float64) draws.Number {
	switch {
	case math.IsNaN(v):
		return sofar
	case math.IsNaN(float64(sofar)):
		return draws.Number(v)
	}
	return draws.Number(pick(float64(sofar), v))
}

func (x *examination) draws(v draws.Variable) [][]float64 {
	if x.err != nil {
		return nil
	}
	var chains [][]float64
	chains, x.err = x.Draws(v)
	return chains
}

// column returns the draws of one of the sampler's columns, or nil.
func (x *examination) column(name string) [][]float64 {
	i := slices.IndexFunc(x.Variables, func(v draws.Variable) bool { return v.Name == name })
	if i >= 0 {
		return x.draws(x.Variables[i])
	}
	return nil
}

func (x *examination) add(f Finding) { x.report.Findings = append(x.report.Findings, f) }

func (x *examination) found(kinds ...Kind) bool {
	return slices.ContainsFunc(x.report.Findings, func(f Finding) bool { return slices.Contains(kinds, f.Kind) })
}

// weighCauses keeps the reader from treating symptoms. No sampler setting mends
// an improper posterior, and a faulty line is as grave as the mixing that it spoils.
func (x *examination) weighCauses() {
	improper := x.found(Improper)
	spoiled := slices.ContainsFunc(x.report.Findings, func(f Finding) bool { return (f.Kind == Rhat || f.Kind == ESS) && f.Severity == Failed })
	for i := range x.report.Findings {
		f := &x.report.Findings[i]
		switch {
		case improper && f.Rerun != nil:
			f.Remedy, f.Rerun = "Mend the cause found above; other sampler settings will not.", nil
		case x.funnel && f.Rerun != nil && !f.Rerun.Recentre:
			f.Remedy, f.Rerun = "Mend the funnel found above; smaller steps or more draws will not.", nil
		case spoiled && f.Line > 0 && (f.Kind == Divergences || f.Kind == Energy):
			f.Severity = Failed
		}
	}
}

// OfApproximation reports on draws that are not chains, from the named method.
// k is the Pareto shape of their importance ratios, or NaN if it is unknown.
func OfApproximation(method string, k float64) Report {
	f := Finding{
		Kind: Approximate, Severity: Warning, Title: "An approximation, not MCMC",
		Message: "This fit comes from " + method + ", so R-hat, ESS and divergences say nothing about it.",
		Remedy:  "Fit the model with NUTS before you rely on its intervals.",
	}
	switch {
	case k > loo.KLimit:
		f.Severity = Failed
		f.Message += fmt.Sprintf(" Its Pareto k is %.2f, above %v: the approximation is far from the posterior.", k, loo.KLimit)
	case !math.IsNaN(k):
		f.Message += fmt.Sprintf(" Its Pareto k is %.2f, below %v: it is close to the posterior where it has draws.", k, loo.KLimit)
	}
	nan := draws.Number(math.NaN())
	return Report{Findings: []Finding{f}, Measures: Measures{0, nan, nan, nan, nan, nan, nan}}.conclude()
}

func (r Report) conclude() Report {
	if len(r.Findings) == 0 {
		r.Verdict, r.Findings = OK, []Finding{}
		r.Headline, r.Detail = "The draws can be trusted.", r.Measures.reassurance()
		return r
	}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), // "failed" sorts before "warning"
			cmp.Compare(a.place(), b.place()))
	})
	var joined Rerun
	for i, f := range r.Findings {
		r.Findings[i].Variables = append([]string{}, f.Variables[:min(len(f.Variables), mostNamed)]...)
		if f.Rerun != nil {
			joined = Rerun{max(joined.AdaptDelta, f.Rerun.AdaptDelta), max(joined.MaxDepth, f.Rerun.MaxDepth),
				max(joined.Warmup, f.Rerun.Warmup), max(joined.Draws, f.Rerun.Draws), joined.Recentre || f.Rerun.Recentre}
		}
	}
	if joined != (Rerun{}) {
		r.Rerun = &joined
	}
	r.Verdict, r.Headline = r.Findings[0].Severity, "Use these draws with care."
	if r.Verdict == Failed {
		r.Headline = "Do not trust these draws."
	}
	r.Detail = Gist(r.Findings[0].Title, len(r.Findings)-1)
	return r
}

// Gist names the first finding of a verdict, and counts the others.
func Gist(first string, more int) string {
	if more > 0 {
		first += ", and " + counted(more, "more finding")
	}
	return first + "."
}
