package plots

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/chart"
	"github.com/mixwell/mixwell/internal/engine/special"
)

var rowOptions = drawOptions(levelOption, sharedOption)

var estimateKinds = []Kind{
	{
		Name: "violin", Title: "Posterior distributions", Group: Estimates, draw: byRow(40, violinRow), Options: rowOptions,
		Help: "Each shape is widest where the variable most probably lies. The dot is the median, the thick bar the central half and the thin bar the wider interval.",
	},
	{
		Name: "intervals", Title: "Posterior intervals", Group: Estimates, draw: byRow(22, intervalRow), Options: rowOptions,
		Help: "The dot is the median, the thick bar holds the central half of the posterior and the thin bar the wider interval.",
	},
	{
		Name: "ridges", Title: "Posterior ridges", Group: Estimates, draw: byRow(36, ridgeRow), Options: rowOptions,
		Help: "Each variable's posterior density, scaled to the same height, with its central interval shaded and its median marked.",
	},
	{
		Name: "histogram", Title: "Posterior histograms", Group: Estimates, draw: drawHistograms, Options: drawOptions(priorOption),
		Help: "The draws of all chains, counted without smoothing.",
	},
	{
		Name: "posterior", Title: "Posterior densities", Group: Estimates, draw: drawPosteriors, Options: drawOptions(levelOption, priorOption),
		Help: "Each variable's posterior with its central interval shaded, and its prior or known value where there is one. A posterior much like its prior learnt little from the data.",
	},
	{
		Name: "recovery", Title: "Posteriors against the known values", Group: Estimates, draw: drawRecovery, Options: drawOptions(levelOption), applies: hasTruth,
		Help: "A right model puts about 95% of the known values inside their 95% intervals; z is the distance from the known value to the posterior mean, in standard deviations.",
	},
}

// rowPainter draws one variable's distribution on the row at y.
type rowPainter func(s *sheet, p *chart.Panel, values sample, y float64)

// byRow returns a kind's function that gives each variable a row of the given height.
func byRow(pitch float64, paint rowPainter) func(*view) error {
	return func(v *view) error {
		chosen, err := v.chosen(rowPages)
		if err != nil {
			return err
		}
		truth, err := workflow.TruthOf(v.ctx, v.fit)
		if err != nil {
			return err
		}
		v.fig.Columns = 1
		v.header("variable", "lower", "q25", "median", "q75", "upper")
		groups := [][]*series{chosen}
		if !v.SharedAxis {
			groups = groupByScale(chosen)
		}
		if len(groups) > 1 {
			v.note("Variables of very different sizes have their own axes.")
		}
		// Few rows can be tall, and many must be short.
		pitch := pitch * min(max(4/float64(len(chosen)), 1), 2.5)
		if len(chosen) > 24 {
			pitch = max(0.6*pitch, 15)
		}
		for _, group := range groups {
			p := v.panel(chart.Panel{Y: chart.Axis{Pitch: pitch}})
			p.Add(chart.VRule{Style: referenceLine, Weak: true})
			for _, s := range group {
				v.addRow(p, s, paint)
				if known, ok := s.known(truth); ok {
					y := float64(len(p.Y.Categories) - 1)
					p.Add(stroke(known, y-0.36, known, y+0.36, truthLine))
					v.key(chart.TickKey, truthLine, "Known value")
				}
			}
		}
		return nil
	}
}

func (v *view) addRow(p *chart.Panel, s *series, paint rowPainter) {
	row, values := len(p.Y.Categories), s.sample()
	if len(values) == 0 {
		p.Y.Categories = append(p.Y.Categories, s.label+" (not finite)")
		v.fact("%s has no finite draws", s.label)
		return
	}
	p.Y.Categories = append(p.Y.Categories, s.label)
	v.noteNonFinite(s)
	paint(v.sheet, p, values, float64(row))
	text := v.describe(s.label, values)
	p.Add(chart.Tip{Row: row, Text: text})
	v.fact("%s", text)
	v.quantileRow([]string{s.title}, values)
}

// quantileRow adds the ends of a sample's intervals, and its median, to the figure's numbers.
func (s *sheet) quantileRow(keys []string, values sample) {
	lo, hi := values.interval(s.level())
	s.rows(keys, []float64{lo}, []float64{values.quantile(0.25)}, []float64{values.quantile(0.5)}, []float64{values.quantile(0.75)}, []float64{hi})
}

// describe puts a sample's median and interval into words, with enough digits to tell them apart.
func (s *sheet) describe(label string, values sample) string {
	if len(values) == 0 {
		return label + " has no finite value"
	}
	if values.constant() {
		return fmt.Sprintf("%s is constant at %s", label, chart.Number(values[0], 6))
	}
	lo, hi := values.interval(s.level())
	median, digits := values.quantile(0.5), 3
	ratio := math.Abs(median) / (hi - lo)
	if ratio > 1 && special.IsFinite(ratio) {
		digits = min(digits+int(math.Log10(ratio)), 15)
	}
	return fmt.Sprintf("%s has median %s and %s interval %s to %s", label, chart.Number(median, digits), percent(s.level()), chart.Number(lo, digits), chart.Number(hi, digits))
}

// intervalBars draws the median and the central intervals of a sample.
func (s *sheet) intervalBars(p *chart.Panel, values sample, y float64, tone chart.Tone) {
	lo, hi := values.interval(s.level())
	first, third := values.interval(0.5)
	median := values.quantile(0.5)
	p.Add(stroke(lo, y, hi, y, chart.Style{Tone: tone, Width: 1.1}), stroke(first, y, third, y, chart.Style{Tone: tone, Width: 3.4}),
		dot(median, y, chart.Style{Tone: tone, Width: 7.4}), dot(median, y, chart.Style{Tone: chart.Paper, Width: 3.6}))
}

func (s *sheet) keyIntervals(tone chart.Tone) {
	s.key(chart.DotKey, chart.Style{Tone: tone, Width: 7.4}, "Median")
	s.key(chart.LineKey, chart.Style{Tone: tone, Width: 3.4}, "50% interval")
	s.key(chart.LineKey, chart.Style{Tone: tone, Width: 1.1}, percent(s.level())+" interval")
}

func intervalRow(s *sheet, p *chart.Panel, values sample, y float64) {
	s.keyIntervals(chart.Primary)
	s.intervalBars(p, values, y, chart.Primary)
}

// profile returns a sample's shape with a peak of 1: its density, or for
// integers its bars. The thinnest tails, which would be hairlines, are cut.
func (s *sheet) profile(values sample) curve {
	var c curve
	if values.discrete() {
		edges := values.binEdges(0)
		for i, n := range values.counts(edges) {
			left, right := edges[i]+0.2, edges[i+1]-0.2
			c.x, c.y = append(c.x, left, left, right, right), append(c.y, 0, n, n, 0)
		}
	} else {
		lo, hi := s.window(values)
		first, last := values.interval(0.998)
		c = values.density(lo, hi)
		if max(lo, first) < min(hi, last) {
			c = c.between(max(lo, first), min(hi, last))
		}
	}
	peak := floats.Max(c.y)
	if peak > 0 {
		floats.Scale(1/peak, c.y)
	}
	return c
}

// raised returns the heights of a curve that stands on the row at y. Rows count downward.
func (c curve) raised(y, height float64) []float64 {
	return lists.Map(c.y, func(share float64) float64 { return y - height*share })
}

func violinRow(s *sheet, p *chart.Panel, values sample, y float64) {
	const halfWidth = 0.43
	if !values.constant() {
		shape := s.profile(values)
		upper, lower := shape.raised(y, halfWidth), shape.raised(y, -halfWidth)
		edge := chart.Style{Tone: chart.Primary, Width: 0.8}
		p.Add(chart.Band{X: shape.x, Lower: lower, Upper: upper, Style: innerArea},
			chart.Line{X: shape.x, Y: upper, Style: edge}, chart.Line{X: shape.x, Y: lower, Style: edge})
	}
	s.keyIntervals(chart.Ink)
	s.intervalBars(p, values, y, chart.Ink)
}

func ridgeRow(s *sheet, p *chart.Panel, values sample, y float64) {
	const height = 0.86
	base, median := y+0.42, values.quantile(0.5)
	top := base - height
	if !values.constant() {
		shape := s.profile(values)
		parts := []curve{shape}
		if !values.discrete() {
			parts, top = append(parts, shape.between(values.interval(s.level()))), base-height*shape.at(median)
		}
		for _, part := range parts {
			p.Add(chart.Band{X: part.x, Lower: part.raised(base, 0), Upper: part.raised(base, height), Style: chart.Style{Tone: chart.Primary, Opacity: 0.2}})
		}
		p.Add(chart.Line{X: shape.x, Y: shape.raised(base, height), Style: chart.Style{Tone: chart.Primary, Width: 1}})
	}
	p.Add(stroke(median, base, median, top, estimateLine))
	s.key(chart.TickKey, estimateLine, "Median")
	s.key(chart.AreaKey, innerArea, percent(s.level())+" interval")
}

func drawHistograms(v *view) error {
	truth, err := workflow.TruthOf(v.ctx, v.fit)
	if err != nil {
		return err
	}
	v.header("variable", "what", "middle_of_bin", "draws")
	return v.facets(someVarying, func(p *chart.Panel, s *series) error {
		edges := s.sample().binEdges(histogramBins)
		v.rows([]string{s.title, "posterior"}, midpoints(edges), s.sample().counts(edges))
		v.fact("%s", v.describe(s.label, s.sample()))
		if err := v.drawHistogram(p, s); err != nil {
			return err
		}
		v.markKnown(p, s, truth)
		return v.overlayPrior(p, s, float64(len(s.sample()))*(edges[1]-edges[0]))
	})
}

// drawHistogram draws a series' bars, with those of its brushed draws in front.
func (v *view) drawHistogram(p *chart.Panel, s *series) error {
	marked, err := v.masks()
	if err != nil {
		return err
	}
	p.X.Brush, p.Y = s.token, heightAxis
	edges := v.histogram(p, s.sample(), barArea)
	if marked.brushed != nil {
		p.Add(bars(edges, sampleOf(marked.brushed.pick(s.chains)).counts(edges), 0.7, brushedDot))
		v.keyBrushed(marked.brushed)
	}
	return nil
}

func (v *view) markKnown(p *chart.Panel, s *series, truth map[string]float64) {
	if known, ok := s.known(truth); ok {
		p.Add(chart.VRule{X: known, Style: truthLine})
		v.key(chart.TickKey, truthLine, "Known value")
	}
}

// posterior draws a series' density with its central interval shaded, or its bars if it is discrete.
func (v *view) posterior(p *chart.Panel, s *series) {
	values := s.sample()
	p.X.Brush, p.Y = s.token, heightAxis
	if values.discrete() {
		edges := values.binEdges(0)
		v.window(values)
		p.X.Integer = true
		p.Add(bars(edges, values.shares(edges), 0.7, barArea))
		v.rows([]string{s.title, "posterior"}, midpoints(edges), values.shares(edges))
		return
	}
	density := values.density(v.window(values))
	p.Add(density.area(outerArea), density.between(values.interval(v.level())).area(chart.Style{Tone: chart.Primary, Opacity: 0.2}), density.line(estimateLine))
	v.key(chart.AreaKey, innerArea, percent(v.level())+" interval")
	v.rows([]string{s.title, "posterior"}, density.x, density.y)
}

func drawPosteriors(v *view) error {
	truth, err := workflow.TruthOf(v.ctx, v.fit)
	if err != nil {
		return err
	}
	v.header("variable", "curve", "value", "density")
	return v.facets(someVarying, func(p *chart.Panel, s *series) error {
		v.posterior(p, s)
		v.markKnown(p, s, truth)
		v.fact("%s", v.describe(s.label, s.sample()))
		return v.overlayPrior(p, s, 1)
	})
}

func drawRecovery(v *view) error {
	truth, err := workflow.TruthOf(v.ctx, v.fit)
	if err != nil {
		return err
	}
	if len(truth) == 0 {
		return fmt.Errorf("%q has no known values: give them (--truth), or fit simulated data", v.fit.Name)
	}
	v.only = func(name string) bool { _, ok := truth[name]; return ok }
	v.header("variable", "curve", "value", "density")
	judged, inside := 0, 0
	err = v.facets(someVarying, func(p *chart.Panel, s *series) error {
		v.posterior(p, s)
		known, ok := s.known(truth)
		if !ok {
			return nil
		}
		v.markKnown(p, s, truth)
		v.rows([]string{s.title, "known"}, []float64{known}, []float64{math.NaN()})
		lo, hi := s.sample().interval(v.level())
		summary := s.summary()
		z := (summary.Mean - known) / summary.SD
		if math.Abs(z) < 1000 {
			p.Aside = "z = " + chart.Fixed(z, 1)
		}
		p.Alarm = known < lo || known > hi
		judged++
		if !p.Alarm {
			inside++
		}
		v.fact("%s, against a known %s", v.describe(s.label, s.sample()), number(known))
		return nil
	})
	v.fig.Subtitle = fmt.Sprintf("Inside their %s intervals: %d of the %d shown.", percent(v.level()), inside, judged)
	return err
}
