package chart

import (
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Mark is something drawn in a panel, in the units of its axes. Values that
// are not finite are left out.
type Mark interface {
	extend(x, y *extent)
	paint(p *pen)
}

// pen paints marks within one cell.
type pen struct {
	surface
	*cell
	grain float64
	clip  draw.Canvas
}

func (p *pen) at(x, y float64) (at vg.Point, ok bool) {
	px, py := p.x.pixel(x), p.y.pixel(y)
	return point(px, py), !math.IsNaN(px + py)
}

// runs projects a curve and splits it wherever it has no position.
func (p *pen) runs(x, y []float64) [][]vg.Point {
	var runs [][]vg.Point
	points, start := make([]vg.Point, 0, len(x)), 0
	for i := range x {
		at, ok := p.at(x[i], y[i])
		if ok {
			points = append(points, at)
		}
		if (!ok || i == len(x)-1) && len(points) > start {
			runs, start = append(runs, slices.Clip(points[start:])), len(points)
		}
	}
	return runs
}

func (p *pen) strokeClipped(lines [][]vg.Point, style Style) {
	var kept [][]vg.Point
	for _, line := range lines {
		if p.holds(line) {
			kept = append(kept, line)
		} else {
			kept = append(kept, p.clip.ClipLinesXY(line)...)
		}
	}
	p.stroke(kept, style)
}

func (p *pen) holds(points []vg.Point) bool {
	return !slices.ContainsFunc(points, func(at vg.Point) bool { return !p.clip.Contains(at) })
}

// Line joins points in order; a value that is not finite leaves a gap. A long
// line is reduced to its extremes in each pixel column, so no spike is lost.
type Line struct {
	X, Y  []float64
	Style Style
}

func (m Line) extend(x, y *extent) { x.include(m.X...); y.include(m.Y...) }

func (m Line) paint(p *pen) {
	runs := p.runs(m.X, m.Y)
	if len(runs) > int(p.area.width()/p.grain) {
		runs = [][]vg.Point{slices.Concat(runs...)} // more gaps than pixels: they would not show
	}
	var lines [][]vg.Point
	var lone []vg.Point
	for _, run := range runs {
		if len(run) > 1 {
			lines = append(lines, reduceLine(run, p.grain))
		} else if p.holds(run) {
			lone = append(lone, run[0])
		}
	}
	p.strokeClipped(lines, m.Style)
	m.Style.Width = 2 * m.Style.widthOr(usualLine)
	p.dots(lone, m.Style)
}

// Steps returns a line that holds each y until the next x.
func Steps(x, y []float64, style Style) Line {
	line := Line{Style: style}
	for i := range x {
		if i > 0 {
			line.X, line.Y = append(line.X, x[i]), append(line.Y, y[i-1])
		}
		line.X, line.Y = append(line.X, x[i]), append(line.Y, y[i])
	}
	return line
}

// Band fills the area between two curves over ascending X. A nil Lower is zero.
type Band struct {
	X, Lower, Upper []float64
	Style           Style
}

func (m Band) extend(x, y *extent) {
	x.include(m.X...)
	y.include(m.Lower...)
	y.include(m.Upper...)
}

func (m Band) paint(p *pen) {
	if m.Lower == nil {
		m.Lower = make([]float64, len(m.X))
	}
	lower := slices.Concat(p.runs(m.X, m.Lower)...)
	upper := slices.Concat(p.runs(m.X, m.Upper)...)
	if len(lower) < 2 || len(upper) < 2 {
		return
	}
	lower = reduceLine(lower, p.grain)
	slices.Reverse(lower)
	outline := append(reduceLine(upper, p.grain), lower...)
	p.fill([][]vg.Point{p.clip.ClipPolygonXY(outline)}, m.Style)
}

// Points is a scatter of dots. Dots that would coincide are drawn once.
type Points struct {
	X, Y  []float64
	Style Style
}

func (m Points) extend(x, y *extent) { x.include(m.X...); y.include(m.Y...) }

func (m Points) paint(p *pen) {
	var inside []vg.Point
	for i := range m.X {
		if at, ok := p.at(m.X[i], m.Y[i]); ok && p.clip.Contains(at) {
			inside = append(inside, at)
		}
	}
	// One path has one opacity however its dots overlap, so translucent dots
	// go in layers, and a crowded spot is darker because it is in more of them.
	depth := 1
	if m.Style.opacity() < 1 {
		depth = 4
	}
	for _, layer := range reducePoints(inside, p.grain, depth) {
		p.dots(layer, m.Style)
	}
}

// Segments is a set of straight lines, the i-th from (X0[i], Y0[i]) to (X1[i], Y1[i]).
type Segments struct {
	X0, Y0, X1, Y1 []float64
	Style          Style
}

// Add appends one segment.
func (m *Segments) Add(x0, y0, x1, y1 float64) {
	m.X0, m.Y0, m.X1, m.Y1 = append(m.X0, x0), append(m.Y0, y0), append(m.X1, x1), append(m.Y1, y1)
}

func (m Segments) extend(x, y *extent) {
	Line{X: m.X0, Y: m.Y0}.extend(x, y)
	Line{X: m.X1, Y: m.Y1}.extend(x, y)
}

func (m Segments) project(p *pen) [][]vg.Point {
	var pairs [][]vg.Point
	for i := range m.X0 {
		from, ok0 := p.at(m.X0[i], m.Y0[i])
		if to, ok1 := p.at(m.X1[i], m.Y1[i]); ok0 && ok1 {
			pairs = append(pairs, []vg.Point{from, to})
		}
	}
	return pairs
}

func (m Segments) paint(p *pen) { p.strokeClipped(reduceSegments(m.project(p), p.grain), m.Style) }

// Boxes is a set of filled rectangles, each given by two opposite corners.
type Boxes Segments

// Add appends one rectangle.
func (m *Boxes) Add(x0, y0, x1, y1 float64) { (*Segments)(m).Add(x0, y0, x1, y1) }

func (m Boxes) extend(x, y *extent) { Segments(m).extend(x, y) }

func (m Boxes) paint(p *pen) {
	var polygons [][]vg.Point
	for _, pair := range Segments(m).project(p) {
		if b, ok := p.boxBetween(pair[0], pair[1]); ok {
			polygons = append(polygons, b.corners())
		}
	}
	p.fill(polygons, m.Style)
}

// boxBetween returns the part of a rectangle that lies in the panel.
func (p *pen) boxBetween(a, b vg.Point) (box, bool) {
	inside := box{
		max(float64(min(a.X, b.X)), p.area.left), max(float64(min(a.Y, b.Y)), p.area.top),
		min(float64(max(a.X, b.X)), p.area.right), min(float64(max(a.Y, b.Y)), p.area.bottom),
	}
	return inside, inside.width() > 0 && inside.height() > 0
}

// Blank draws nothing, but makes the axes span its values.
type Blank struct{ X, Y []float64 }

func (m Blank) extend(x, y *extent) { x.include(m.X...); y.include(m.Y...) }

func (Blank) paint(*pen) {}

// HRule is a horizontal line across the panel.
type HRule struct {
	Y     float64
	Style Style
	Weak  bool // drawn only if the other marks reach it
}

func (m HRule) extend(_, y *extent) {
	if !m.Weak {
		y.include(m.Y)
	}
}

func (m HRule) paint(p *pen) {
	if y := p.y.pixel(m.Y); y >= p.area.top && y <= p.area.bottom {
		p.stroke([][]vg.Point{segment(p.area.left, y, p.area.right, y)}, m.Style)
	}
}

// VRule is a vertical line across the panel.
type VRule struct {
	X     float64
	Style Style
	Weak  bool // drawn only if the other marks reach it
}

func (m VRule) extend(x, _ *extent) {
	if !m.Weak {
		x.include(m.X)
	}
}

func (m VRule) paint(p *pen) {
	if x := p.x.pixel(m.X); x >= p.area.left && x <= p.area.right {
		p.stroke([][]vg.Point{segment(x, p.area.top, x, p.area.bottom)}, m.Style)
	}
}

// Shade fills the panel's whole height between two values of x.
type Shade struct {
	From, To float64
	Style    Style
}

func (Shade) extend(_, _ *extent) {}

func (m Shade) paint(p *pen) {
	if b, ok := p.boxBetween(point(p.x.pixel(m.From), p.area.top), point(p.x.pixel(m.To), p.area.bottom)); ok {
		p.fill([][]vg.Point{b.corners()}, m.Style)
	}
}

// Rug marks values of x with short ticks along the bottom of the panel.
type Rug struct {
	X     []float64
	Style Style
}

func (m Rug) extend(x, _ *extent) { x.include(m.X...) }

func (m Rug) paint(p *pen) {
	var ticks [][]vg.Point
	for _, v := range m.X {
		if x := p.x.pixel(v); x >= p.area.left && x <= p.area.right {
			ticks = append(ticks, segment(x, p.area.bottom-6, x, p.area.bottom))
		}
	}
	p.stroke(reduceSegments(ticks, p.grain), m.Style)
}

// Labels names points. A label that would touch an earlier one or leave the
// panel is left out, so put the important ones first.
type Labels struct {
	X, Y     []float64
	Texts    []string
	Tone     Tone
	Centered bool // on the point rather than beside it, and within its category
}

// Add appends one label.
func (m *Labels) Add(x, y float64, text string) {
	m.X, m.Y, m.Texts = append(m.X, x), append(m.Y, y), append(m.Texts, text)
}

func (Labels) extend(_, _ *extent) {}

func (m Labels) paint(p *pen) {
	l := tickType
	l.tone = m.Tone
	if pitch := p.x.pixel(1) - p.x.pixel(0); m.Centered && len(p.X.Categories) > 0 {
		const smallest = 7.5
		if l.size = min(l.size, l.size*(pitch-5)/l.widest(m.Texts)); l.size < smallest {
			return
		}
	}
	var placed []box
	for i, text := range m.Texts {
		text = printable(text)
		x, y, width := p.x.pixel(m.X[i]), p.y.pixel(m.Y[i]), l.width(text)
		switch {
		case m.Centered:
			x -= width / 2
		case x+6+width <= p.area.right:
			x += 6
		default:
			x -= 6 + width
		}
		b := box{x, y - l.size/2, x + width, y + l.size/2}
		if b.left >= p.area.left && b.right <= p.area.right && y >= p.area.top && y <= p.area.bottom && !slices.ContainsFunc(placed, b.overlaps) {
			placed = append(placed, b)
			p.text(point(x, y+l.size/3), text, l)
		}
	}
}

func (b box) overlaps(other box) bool {
	return b.left < other.right && other.left < b.right && b.top < other.bottom && other.top < b.bottom
}

// Tip is a tooltip, shown by SVG viewers over one cell of category axes, or
// over a whole row if only the vertical axis has categories.
type Tip struct {
	Row, Column int
	Text        string
}

func (Tip) extend(_, _ *extent) {}

func (m Tip) paint(p *pen) {
	row, column := float64(m.Row), float64(m.Column)
	area := box{p.area.left - p.gutter, p.y.pixel(row - 0.5), p.area.right, p.y.pixel(row + 0.5)}
	if len(p.X.Categories) > 0 {
		area.left, area.right = p.x.pixel(column-0.5), p.x.pixel(column+0.5)
	}
	p.tip(area, m.Text)
}
