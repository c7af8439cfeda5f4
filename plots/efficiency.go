package plots

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/chart"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/stats/diag"
	"github.com/mixwell/mixwell/internal/stats/findings"
	"github.com/mixwell/mixwell/present"
)

var rankingOptions = []Option{variablesOption, hideOption}

var efficiencyKinds = []Kind{
	{
		Name: "ess-evolution", Title: "ESS as draws accumulate", Group: Mixing, draw: drawESSEvolution, Options: drawOptions(), applies: hasChains,
		Help: "The effective sample size after each share of the run. It should grow in a straight line; if it levels off or falls, running longer will not help.",
	},
	{
		Name: "rhat-evolution", Title: "R-hat as draws accumulate", Group: Mixing, draw: drawRhatEvolution, Options: drawOptions(), applies: hasChains,
		Help: "R-hat after each share of the run. It should settle below the line.",
	},
	{
		Name: "ess-local", Title: "Local ESS", Group: Mixing, draw: drawLocalESS, Options: drawOptions(), applies: hasChains,
		Help: "The effective sample size in each twentieth of the distribution. A dip shows a region that the sampler explores poorly.",
	},
	{
		Name: "ess-quantile", Title: "ESS of quantiles", Group: Mixing, draw: drawQuantileESS, Options: drawOptions(), applies: hasChains,
		Help: "The effective sample size of each quantile. A dip at either end means that the ends of intervals are less sure than the median.",
	},
	{
		Name: "rhat", Title: "R-hat, worst first", Group: Mixing, draw: rhatMeasure.draw, Options: rankingOptions, Ranks: true, applies: hasChains,
		Help: fmt.Sprintf("How much the chains disagree about each variable. Values should be below %g, though among thousands of variables a few pass it by chance.", findings.RhatLimit),
	},
	{
		Name: "ess", Title: "Effective sample size, worst first", Group: Mixing, draw: essMeasure.draw, Options: rankingOptions, Ranks: true, applies: hasChains,
		Help: fmt.Sprintf("How many independent draws each variable's draws are worth, in the bulk or the tails, whichever is fewer. Aim for %d per chain.", findings.ESSPerChain),
	},
	{
		Name: "mcse", Title: "Monte Carlo error, worst first", Group: Mixing, draw: mcseMeasure.draw, Options: rankingOptions, Ranks: true, applies: hasChains,
		Help: "The error of each mean as a share of the posterior's standard deviation. Below 0.1, more draws would change little.",
	},
}

func (v *view) essLimit() float64 { return findings.ESSPerChain * float64(len(v.chains)) }

// accumulated summarises ever longer beginnings of the chains.
func accumulated(s *series) (draws []float64, summaries []diag.Summary) {
	const steps = 10
	for step := 1; step <= steps; step++ {
		beginnings := lists.Map(s.chains, func(chain []float64) []float64 { return chain[:len(chain)*step/steps] })
		draws = append(draws, float64(len(beginnings[0])))
		summaries = append(summaries, diag.Summarize(beginnings))
	}
	return draws, summaries
}

// joinedDots draws a line with a dot at each of its points.
func joinedDots(p *chart.Panel, x, y []float64, tone chart.Tone) {
	p.Add(chart.Line{X: x, Y: y, Style: chart.Style{Tone: tone}}, chart.Points{X: x, Y: y, Style: chart.Style{Tone: tone}})
}

func (v *view) ruleESS(p *chart.Panel) {
	p.Y.Zero = true
	p.Add(chart.HRule{Y: v.essLimit(), Style: referenceLine})
	v.key(chart.LineKey, referenceLine, fmt.Sprintf("%d per chain", findings.ESSPerChain))
}

func drawESSEvolution(v *view) error {
	v.key(chart.LineKey, estimateLine, "Bulk")
	v.key(chart.LineKey, chart.Style{Tone: chart.Accent}, "Tail")
	v.axes("Draws per chain", "Effective sample size")
	v.header("variable", "draws_per_chain", "ess_bulk", "ess_tail")
	return v.facets(allFinite, func(p *chart.Panel, s *series) error {
		draws, summaries := accumulated(s)
		bulk := lists.Map(summaries, func(s diag.Summary) float64 { return s.ESSBulk })
		tail := lists.Map(summaries, func(s diag.Summary) float64 { return s.ESSTail })
		p.X = chart.Axis{Zero: true, Integer: true}
		v.ruleESS(p)
		joinedDots(p, draws, tail, chart.Accent)
		joinedDots(p, draws, bulk, chart.Primary)
		v.rows([]string{s.title}, draws, bulk, tail)
		v.fact("%s ends at %s in the bulk and %s in the tails", s.label, number(bulk[len(bulk)-1]), number(tail[len(tail)-1]))
		return nil
	})
}

func drawRhatEvolution(v *view) error {
	v.key(chart.LineKey, referenceLine, fmt.Sprint("Limit of ", findings.RhatLimit))
	v.axes("Draws per chain", "R-hat")
	v.header("variable", "draws_per_chain", "rhat")
	return v.facets(allFinite, func(p *chart.Panel, s *series) error {
		draws, summaries := accumulated(s)
		rhats := lists.Map(summaries, func(s diag.Summary) float64 { return s.Rhat })
		p.X = chart.Axis{Zero: true, Integer: true}
		p.Add(chart.HRule{Y: findings.RhatLimit, Style: referenceLine})
		joinedDots(p, draws, rhats, chart.Primary)
		v.rows([]string{s.title}, draws, rhats)
		v.noteRhat(p, s)
		return nil
	})
}

func drawLocalESS(v *view) error {
	const intervals = 20
	return drawESSAlong(v, midpoints(evenly(0, 1, intervals+1)), func(s *series) []float64 {
		return diag.ESSLocal(s.chains, intervals)
	})
}

func drawQuantileESS(v *view) error {
	probabilities := evenly(0.025, 0.975, 20)
	return drawESSAlong(v, probabilities, func(s *series) []float64 { return diag.ESSQuantiles(s.chains, probabilities) })
}

func drawESSAlong(v *view, probabilities []float64, measure func(*series) []float64) error {
	v.axes("Quantile", "Effective sample size")
	v.header("variable", "quantile", "ess")
	return v.facets(allFinite, func(p *chart.Panel, s *series) error {
		sizes := measure(s)
		low := lists.Map(sizes, func(size float64) float64 {
			if size < v.essLimit() {
				return size
			}
			return math.NaN()
		})
		p.X = chart.Axis{Min: 0, Max: 1}
		v.ruleESS(p)
		p.Add(chart.Points{X: probabilities, Y: sizes, Style: chart.Style{Tone: chart.Primary}},
			chart.Points{X: probabilities, Y: low, Style: troubleDot})
		v.rows([]string{s.title}, probabilities, sizes)
		worst := floats.MinIdx(sizes)
		if !math.IsNaN(sizes[worst]) {
			v.fact("%s is lowest at quantile %s, with %s", s.label, number(probabilities[worst]), number(sizes[worst]))
		}
		return nil
	})
}

// measure is one number per variable that says how well it mixed.
type measure struct {
	label, column string
	of            func(diag.Summary) float64
	limit         func(*view) float64
	sign          float64 // 1 if large values are bad, -1 if small ones are
	origin        float64 // where the stems start
	text          func(float64) string
}

var (
	rhatMeasure = measure{
		label: "R-hat", column: "rhat", sign: 1, origin: 1, text: rhatText,
		of:    func(s diag.Summary) float64 { return s.Rhat },
		limit: func(*view) float64 { return findings.RhatLimit },
	}
	essMeasure = measure{
		label: "Smaller of bulk and tail ESS", column: "ess", sign: -1, text: number, limit: (*view).essLimit,
		of: func(s diag.Summary) float64 {
			if math.IsNaN(s.ESSTail) { // as for a variable that is mostly one value
				return s.ESSBulk
			}
			return min(s.ESSBulk, s.ESSTail)
		},
	}
	mcseMeasure = measure{
		label: "MCSE of the mean / sd", column: "mcse_over_sd", sign: 1, text: number,
		of:    func(s diag.Summary) float64 { return s.MCSEMean / s.SD },
		limit: func(*view) float64 { return 0.1 },
	}
)

type score struct {
	name  string
	value float64
}

func (m measure) draw(v *view) error {
	variables, err := v.fit.Select(v.Variables...)
	if err != nil {
		return err
	}
	if strings.Trim(strings.Join(v.Variables, ""), ", ") == "" {
		variables = contents.Of(v.fit).Checked()
	}
	summaries, err := contents.Of(v.fit).Statistics(v.ctx, variables)
	if err != nil {
		return err
	}
	var scores []score
	for i, summary := range summaries {
		// A constant that is computed varies by its rounding, which the verdict leaves out too.
		value := m.of(summary)
		if !math.IsNaN(value) && summary.SD > 1e-15*math.Abs(summary.Mean) {
			scores = append(scores, score{variables[i].Name, value})
		}
	}
	v.header("variable", m.column)
	undefined := len(variables) - len(scores)
	if undefined > 0 {
		v.note("Undefined for %s whose draws are constant, not finite or too few.", present.Count(undefined, "variable"))
	}
	if len(scores) == 0 {
		v.panel(chart.Panel{Message: "There is nothing to rank."})
		return nil
	}
	slices.SortStableFunc(scores, func(a, b score) int { return cmp.Compare(m.sign*b.value, m.sign*a.value) })
	limit, bad := m.limit(v), 0
	for _, s := range scores {
		v.row(s.name, s.value)
		if m.sign*s.value > m.sign*limit {
			bad++
		}
	}
	v.fig.Subtitle = fmt.Sprintf("%s of %s %s %g.", present.Thousands(bad), present.Count(len(scores), "variable"), map[float64]string{1: "above", -1: "below"}[m.sign], limit)
	v.fig.Columns = 1
	v.axes(m.label, "")
	m.drawWorst(v, pageOf(v.sheet, scores, 20, "variable"), limit)
	all := sampleOf(lists.Map(scores, func(s score) float64 { return s.value }))
	if v.out.Pages > 1 && len(all) > 0 && !all.constant() {
		v.fig.PanelHeight = 110
		p := v.panel(chart.Panel{Title: "All variables", Y: chart.Axis{Integer: true}})
		v.histogram(p, all, barArea)
		p.Add(chart.VRule{X: limit, Style: referenceLine, Weak: true})
	}
	return nil
}

func (m measure) drawWorst(v *view, scores []score, limit float64) {
	p := v.panel(chart.Panel{X: chart.Axis{Zero: m.origin == 0}, Y: chart.Axis{Pitch: 17}})
	p.Add(chart.VRule{X: limit, Style: referenceLine})
	for i, s := range scores {
		row, style, label := float64(i), estimateDot, v.Label(s.name)
		if m.sign*s.value > m.sign*limit {
			style.Tone = chart.Trouble
		}
		if math.IsInf(s.value, 0) {
			label += " (infinite)"
		}
		p.Y.Categories = append(p.Y.Categories, label)
		p.Add(stroke(m.origin, row, s.value, row, chart.Style{Tone: style.Tone, Width: 1, Opacity: 0.6}), dot(s.value, row, style),
			chart.Tip{Row: i, Text: label + ": " + m.text(s.value)})
		v.fact("%s has %s", label, m.text(s.value))
	}
}
