package plots

import (
	"fmt"

	"github.com/mixwell/mixwell/internal/chart"
)

// The styles that mean the same in every figure.
var (
	estimateLine  = chart.Style{Tone: chart.Primary}
	estimateDot   = chart.Style{Tone: chart.Primary, Width: 5}
	outerArea     = chart.Style{Tone: chart.Primary, Opacity: 0.14}
	innerArea     = chart.Style{Tone: chart.Primary, Opacity: 0.3}
	barArea       = chart.Style{Tone: chart.Primary, Opacity: 0.55}
	expectedArea  = chart.Style{Tone: chart.Muted, Opacity: 0.18}
	referenceLine = chart.Style{Tone: chart.Muted, Width: 1, Dashed: true}
	observedLine  = chart.Style{Tone: chart.Ink, Width: 2}
	truthLine     = chart.Style{Tone: chart.Accent, Width: 2}
	troubleLine   = chart.Style{Tone: chart.Trouble, Width: 1.2}
	troubleDot    = chart.Style{Tone: chart.Trouble, Width: 4.5}
	brushedDot    = chart.Style{Tone: chart.Ink, Width: 3.2}
)

// chainStyle returns the style of the chain with the given number, from 1.
func chainStyle(chain int, width, opacity float64) chart.Style {
	return chart.Style{Tone: chart.Series(chain - 1), Width: width, Opacity: opacity, Chain: chain}
}

func chainName(chain int) string { return fmt.Sprintf("Chain %d", chain) }

// cloudStyle returns a style for n dots: the more, the smaller and fainter.
func cloudStyle(tone chart.Tone, n int) chart.Style {
	switch {
	case n <= 150:
		return chart.Style{Tone: tone, Width: 4.5, Opacity: 0.85}
	case n <= 1500:
		return chart.Style{Tone: tone, Width: 3.2, Opacity: 0.5}
	}
	return chart.Style{Tone: tone, Width: 2.6, Opacity: 0.35}
}

func (c curve) line(style chart.Style) chart.Line { return chart.Line{X: c.x, Y: c.y, Style: style} }

// steps returns a line that holds each y until the next x.
func (c curve) steps(style chart.Style) chart.Line {
	line := chart.Line{X: c.x[:1:1], Y: c.y[:1:1], Style: style}
	for i := 1; i < len(c.x); i++ {
		line.X, line.Y = append(line.X, c.x[i], c.x[i]), append(line.Y, c.y[i-1], c.y[i])
	}
	return line
}

func (c curve) area(style chart.Style) chart.Band {
	return chart.Band{X: c.x, Upper: c.y, Style: style}
}

// bars stands a bar on each bin. Fill is the share of the bin's width that it takes.
func bars(edges, heights []float64, fill float64, style chart.Style) chart.Boxes {
	boxes := chart.Boxes{Style: style}
	for i, height := range heights {
		gap := (edges[i+1] - edges[i]) * (1 - fill) / 2
		boxes.Add(edges[i]+gap, 0, edges[i+1]-gap, height)
	}
	return boxes
}

// dot is a single point.
func dot(x, y float64, style chart.Style) chart.Points {
	return chart.Points{X: []float64{x}, Y: []float64{y}, Style: style}
}

// stroke is a single straight line.
func stroke(x0, y0, x1, y1 float64, style chart.Style) chart.Line {
	return chart.Line{X: []float64{x0, x1}, Y: []float64{y0, y1}, Style: style}
}

// heightAxis is the vertical axis of a density, whose values nobody needs.
var heightAxis = chart.Axis{Hidden: true, Zero: true}

const tailNote = "Values far out in a tail (at most 1% at each end) are not drawn."

// window returns the range over which to draw a sample, and notes if it cuts off a tail.
func (s *sheet) window(values sample) (lo, hi float64) {
	lo, hi, outside := values.window()
	if outside > 0 {
		s.note("%s", tailNote)
	}
	return lo, hi
}

const histogramBins = 40

// histogram adds a sample's bars to the panel, and returns its bins.
func (s *sheet) histogram(p *chart.Panel, values sample, style chart.Style) (edges []float64) {
	s.window(values)
	edges = values.binEdges(histogramBins)
	fill := 0.92
	p.X.Integer = values.whole()
	if values.discrete() {
		fill = 0.7
	}
	p.Y.Zero = true
	p.Add(bars(edges, values.counts(edges), fill, style))
	return edges
}
