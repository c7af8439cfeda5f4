package plots

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/chart"
	"github.com/mixwell/mixwell/internal/stats/draws"
	"github.com/mixwell/mixwell/present"
)

var colorOption = Option{Key: "color", Label: "Colour by (a variable, or chain)", Type: "variable"}

var exploreKinds = []Kind{
	{
		Name: "pairs", Title: "Pairs", Group: Explore, draw: drawPairs, Options: drawOptions(colorOption),
		Help: "The draws of each pair of variables. A thin ridge means that the data cannot tell two apart; divergences in the neck of a funnel call for a non-centred form.",
	},
	{
		Name: "scatter", Title: "Scatter", Group: Explore, draw: drawScatter, Options: drawOptions(colorOption),
		Help: "The draws of the first variable against each of the others.",
	},
	{
		Name: "correlation", Title: "Posterior correlations", Group: Explore, draw: drawCorrelations, Options: drawOptions(),
		Help: "How the draws of two variables move together. Values near 1 or −1 mean that the data pin down a combination of them better than either.",
	},
}

// colouring splits the draws into groups, each with its own tone.
type colouring struct {
	groups []mask
	tones  []chart.Tone
}

// colouring reads the option color; it is nil if that is not set.
func (v *view) colouring(like *series) (*colouring, error) {
	if v.Color == "" {
		return nil, nil
	}
	c := &colouring{}
	add := func(tone chart.Tone, label string, member func(chain, draw int) bool) {
		c.groups, c.tones = append(c.groups, maskOf(like.chains, member)), append(c.tones, tone)
		v.key(chart.DotKey, chart.Style{Tone: tone, Width: 7}, label)
	}
	if v.Color == "chain" && !v.fit.Has(v.Color) {
		for i, number := range v.chains {
			add(chart.Series(number-1), chainName(number), func(chain, _ int) bool { return chain == i })
		}
		return c, nil
	}
	s, err := v.load(v.Color)
	if err != nil {
		return nil, err
	}
	// Steps of equal probability use every colour, however skewed the variable.
	cuts := slices.Compact(lists.Map(evenly(0, 1, chart.RampSteps+1)[1:], s.sample().quantile))
	lower := math.Inf(-1)
	for i, upper := range cuts {
		label := "≤ " + number(upper)
		if i == 0 {
			label = s.label + " " + label
		}
		add(chart.Ramp(i*(chart.RampSteps-1)/max(len(cuts)-1, 1)), label, func(chain, draw int) bool {
			return s.chains[chain][draw] > lower && s.chains[chain][draw] <= upper
		})
		lower = upper
	}
	return c, nil
}

// scatter draws the draws of y against those of x, with divergent and brushed ones marked.
func (v *view) scatter(p *chart.Panel, x, y *series, colours *colouring) error {
	marked, err := v.masks()
	if err != nil {
		return err
	}
	p.X.Brush, p.Y.Brush = x.token, y.token
	style := cloudStyle(chart.Primary, len(x.pooled()))
	if colours == nil {
		p.Add(chart.Points{X: x.pooled(), Y: y.pooled(), Style: style})
	} else {
		for i, group := range colours.groups {
			style.Tone, style.Opacity = colours.tones[i], 0.7
			p.Add(chart.Points{X: group.pick(x.chains), Y: group.pick(y.chains), Style: style})
		}
	}
	v.markBrushed(p, marked.brushed, x.chains, y.chains)
	n := marked.divergent.count()
	if n > 0 {
		style := chart.Style{Tone: chart.Trouble, Width: 3.6}
		if n <= 40 {
			style.Width = 5.5 // a few must not get lost in the cloud
		}
		p.Add(chart.Points{X: marked.divergent.pick(x.chains), Y: marked.divergent.pick(y.chains), Style: style})
		v.key(chart.DotKey, troubleDot, present.Count(n, "divergence"))
	}
	return nil
}

// drawRows makes the draws of the series the figure's numbers, a column each.
func (v *view) drawRows(chosen []*series) {
	v.header(append([]string{"chain", "iteration"}, lists.Map(chosen, func(s *series) string { return s.title })...)...)
	for i, iterations := range chosen[0].iterations() {
		columns := lists.Map(chosen, func(s *series) []float64 { return s.chains[i] })
		v.rows([]string{fmt.Sprint(v.chains[i])}, append([][]float64{iterations}, columns...)...)
	}
}

// standardized returns the pooled draws less their mean, over their standard
// deviation. They are NaN for a constant or non-finite variable.
func standardized(s *series) []float64 {
	z := slices.Clone(s.pooled())
	values := s.sample()
	if len(values) < len(z) || len(z) < 2 || values.constant() {
		return lists.Map(z, func(float64) float64 { return math.NaN() })
	}
	floats.AddConst(-stat.Mean(z, nil), z)
	floats.Scale(math.Sqrt(float64(len(z)-1))/floats.Norm(z, 2), z)
	return z
}

func correlation(a, b *series) float64 { return correlationOf(standardized(a), standardized(b)) }

func correlationOf(a, b []float64) float64 { return floats.Dot(a, b) / float64(len(a)-1) }

func drawPairs(v *view) error {
	chosen, err := v.chosen(paging{least: 4, usual: 4, most: 6})
	if err != nil {
		return err
	}
	colours, err := v.colouring(chosen[0])
	if err != nil {
		return err
	}
	v.drawRows(chosen)
	v.fig.Columns, v.fig.Square = len(chosen), len(chosen) > 1
	for row, y := range chosen {
		for column, x := range chosen {
			p := v.panel(chart.Panel{})
			last := row == len(chosen)-1
			switch {
			case column > row:
				p.X.Hidden, p.Y.Hidden = true, true
				v.writeCorrelation(p, x, y)
				continue
			case column == row:
				p.Title, p.Variable = x.label, x.name
				if someVarying(x) {
					err = v.drawHistogram(p, x)
				} else {
					v.explain(p, x)
				}
			default:
				err = v.scatter(p, x, y, colours)
				p.Y.Quiet = column > 0
				if column == 0 {
					p.Y.Label = y.label
				}
			}
			if err != nil {
				return err
			}
			values := x.sample()
			if column == row && someVarying(x) && !values.discrete() {
				// Spanning every draw lines the histogram up with the scatters below it.
				p.Add(chart.Blank{X: []float64{values[0], values[len(values)-1]}})
			}
			p.X.Quiet = !last
			if last {
				p.X.Label = x.label
			}
		}
	}
	return nil
}

func (v *view) writeCorrelation(p *chart.Panel, x, y *series) {
	r := correlation(x, y)
	if math.IsNaN(r) {
		return
	}
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = -1, 1, -1, 1
	shade, label := chart.Boxes{Style: correlationStyle(r / 2)}, chart.Labels{Centered: true}
	shade.Add(-1, -1, 1, 1)
	label.Add(0, 0, "r = "+correlationText(r))
	p.Add(shade, label)
	v.fact("%s and %s have a correlation of %s", y.label, x.label, correlationText(r))
}

func correlationText(r float64) string { return chart.Fixed(r, 2) }

// correlationStyle shades by the size of r, in twentieths, and colours by its sign.
func correlationStyle(r float64) chart.Style {
	style := chart.Style{Tone: chart.Primary, Opacity: 0.02 + 0.68*math.Round(20*math.Abs(r))/20}
	if r < 0 {
		style.Tone = chart.Accent
	}
	return style
}

func drawScatter(v *view) error {
	chosen, err := v.chosen(paging{least: 2, usual: 2, most: 13})
	if err != nil {
		return err
	}
	if len(chosen) == 1 && v.fit.Has(draws.LogDensity) && chosen[0].name != draws.LogDensity {
		lp, err := v.load(draws.LogDensity)
		if err != nil {
			return err
		}
		chosen = append(chosen, lp)
	}
	v.drawRows(chosen)
	if len(chosen) == 1 {
		v.panel(chart.Panel{Title: chosen[0].label, Message: "A scatter needs a second variable."})
		return nil
	}
	x := chosen[0]
	colours, err := v.colouring(x)
	if err != nil {
		return err
	}
	v.axes(x.label, "")
	if len(chosen) == 2 {
		v.fig.PanelHeight = 400
	}
	for _, y := range chosen[1:] {
		p := v.panel(chart.Panel{Title: y.label, Variable: y.name})
		if len(chosen) == 2 {
			p.Title, v.fig.YLabel = "", y.label
		}
		r := correlation(x, y)
		if !math.IsNaN(r) {
			p.Aside = "r = " + correlationText(r)
			v.fact("%s and %s have a correlation of %s", x.label, y.label, correlationText(r))
		}
		if err := v.scatter(p, x, y, colours); err != nil {
			return err
		}
		v.noteNonFinite(y)
	}
	v.noteNonFinite(x)
	return nil
}

func drawCorrelations(v *view) error {
	const mostWithNumbers, mostWithTips = 16, 30
	chosen, err := v.chosen(paging{least: 12, usual: 30, most: 48})
	if err != nil {
		return err
	}
	labels := lists.Map(chosen, func(s *series) string { return s.label })
	scores := lists.Map(chosen, standardized)
	v.header("variable", "other", "correlation")
	v.fig.Square = true
	for _, r := range []float64{-1, -0.5, 0.5, 1} {
		v.key(chart.AreaKey, correlationStyle(r), number(r))
	}
	p := v.panel(chart.Panel{X: chart.Axis{Categories: labels}, Y: chart.Axis{Categories: labels}})
	shades, numbers := map[chart.Style]*chart.Boxes{}, chart.Labels{Centered: true}
	strongest, strongestText := 0.0, "No pair has a correlation"
	for row := range chosen {
		for column := range row + 1 {
			r, x, y := correlationOf(scores[row], scores[column]), float64(column), float64(row)
			v.rows([]string{chosen[row].title, chosen[column].title}, []float64{r})
			if math.IsNaN(r) {
				v.note("Blank cells belong to variables that are constant or not finite.")
				continue
			}
			style, text := correlationStyle(r), fmt.Sprintf("%s and %s: %s", labels[row], labels[column], correlationText(r))
			if shades[style] == nil {
				shades[style] = &chart.Boxes{Style: style}
				p.Add(shades[style])
			}
			shades[style].Add(x-0.48, y-0.48, x+0.48, y+0.48)
			if len(chosen) <= mostWithNumbers {
				numbers.Add(x, y, correlationText(r))
			}
			if len(chosen) <= mostWithTips {
				p.Add(chart.Tip{Row: row, Column: column, Text: text})
			}
			if row != column && math.Abs(r) > strongest {
				strongest, strongestText = math.Abs(r), "The strongest is between "+text
			}
		}
	}
	p.Add(numbers)
	v.fact("%s", strongestText)
	return nil
}

func drawParallel(v *view) error {
	const mostLines = 250
	chosen, err := v.chosen(paging{least: 12, usual: 24, most: 48})
	if err != nil {
		return err
	}
	marked, err := v.masks()
	if err != nil {
		return err
	}
	if marked.brushed != nil {
		v.out.Marked = new(marked.brushed.count())
	}
	v.drawRows(chosen)
	v.axes("", "Standard deviations from the mean")
	scores, x := lists.Map(chosen, standardized), sequence(0, len(chosen))
	p := v.panel(chart.Panel{X: chart.Axis{Categories: lists.Map(chosen, func(s *series) string { return s.label })}})
	layers := []struct {
		draws mask
		style chart.Style
		noun  string
	}{
		{maskOf(chosen[0].chains, func(_, _ int) bool { return true }), chart.Style{Tone: chart.Muted, Width: 0.6, Opacity: 0.18}, "draw"},
		{marked.brushed, chart.Style{Tone: chart.Primary, Width: 0.7, Opacity: 0.5}, "selected draw"},
		{marked.divergent, chart.Style{Tone: chart.Trouble, Width: 0.7, Opacity: 0.5}, "divergence"},
	}
	for _, layer := range layers {
		positions := layer.draws.positions()
		shown := min(len(positions), mostLines)
		for i := range shown {
			draw := positions[i*len(positions)/shown]
			p.Add(chart.Line{X: x, Y: lists.Map(scores, func(z []float64) float64 { return z[draw] }), Style: layer.style})
		}
		label := present.Count(len(positions), layer.noun)
		if shown < len(positions) {
			label = fmt.Sprintf("%d of %s", shown, label)
		}
		if shown > 0 {
			v.key(chart.LineKey, chart.Style{Tone: layer.style.Tone}, label)
			v.fact("%s across %s", label, present.Count(len(chosen), "variable"))
		}
	}
	return nil
}
