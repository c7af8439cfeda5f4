package chart

import (
	"cmp"
	"fmt"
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
			kept = append(kept, p.ClipLinesXY(line)...)
		}
	}
	p.stroke(kept, style)
}

func (p *pen) holds(points []vg.Point) bool {
	return !slices.ContainsFunc(points, func(at vg.Point) bool { return !p.Contains(at) })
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
	if len(runs) > int(p.Size().X/p.grain) {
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
	m.Style.Width = 2 * cmp.Or(m.Style.Width, usualLine)
	p.dots(lone, m.Style)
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
	p.fill([][]vg.Point{p.ClipPolygonXY(outline)}, m.Style)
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
		if at, ok := p.at(m.X[i], m.Y[i]); ok && p.Contains(at) {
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
		to, ok1 := p.at(m.X1[i], m.Y1[i])
		if ok0 && ok1 {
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

func (m Boxes) paint(p *pen) { p.boxes(Segments(m).project(p), m.Style) }

// boxes fills the part of each rectangle, given by its diagonal, that lies in the panel.
func (p *pen) boxes(diagonals [][]vg.Point, style Style) {
	var polygons [][]vg.Point
	for _, d := range diagonals {
		inside := vg.Rectangle{
			Min: vg.Point{X: max(min(d[0].X, d[1].X), p.Min.X), Y: max(min(d[0].Y, d[1].Y), p.Min.Y)},
			Max: vg.Point{X: min(max(d[0].X, d[1].X), p.Max.X), Y: min(max(d[0].Y, d[1].Y), p.Max.Y)},
		}
		if inside.Size().X > 0 && inside.Size().Y > 0 {
			polygons = append(polygons, corners(inside))
		}
	}
	p.fill(polygons, style)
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
	if p.ContainsY(p.y(m.Y)) {
		p.stroke([][]vg.Point{segment(p.Min.X, p.y(m.Y), p.Max.X, p.y(m.Y))}, m.Style)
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

func (m VRule) paint(p *pen) { p.uprights([]float64{m.X}, p.Max.Y, m.Style) }

// uprights draws a line from the bottom of the panel up to top, at each x inside it.
func (p *pen) uprights(x []float64, top vg.Length, style Style) {
	var lines [][]vg.Point
	for _, v := range x {
		if p.ContainsX(p.x(v)) {
			lines = append(lines, segment(p.x(v), p.Min.Y, p.x(v), top))
		}
	}
	p.stroke(reduceSegments(lines, p.grain), style)
}

// Shade fills the panel's whole height between two values of x.
type Shade struct {
	From, To float64
	Style    Style
}

func (Shade) extend(_, _ *extent) {}

func (m Shade) paint(p *pen) {
	p.boxes([][]vg.Point{segment(p.x(m.From), p.Min.Y, p.x(m.To), p.Max.Y)}, m.Style)
}

// Rug marks values of x with short ticks along the bottom of the panel.
type Rug struct {
	X     []float64
	Style Style
}

func (m Rug) extend(x, _ *extent) { x.include(m.X...) }

func (m Rug) paint(p *pen) { p.uprights(m.X, p.Min.Y+6*px, m.Style) }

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
	if m.Centered && len(p.panel.X.Categories) > 0 {
		l.size = min(l.size, l.size*(p.x(1)-p.x(0)-5*px)/l.widest(m.Texts))
	}
	if l.size < 7.5*px {
		return
	}
	var placed []vg.Rectangle
	for i, text := range m.Texts {
		x, y, width := p.x(m.X[i]), p.y(m.Y[i]), l.width(text)
		switch {
		case m.Centered:
			x -= width / 2
		case x+6*px+width <= p.Max.X:
			x += 6 * px
		default:
			x -= 6*px + width
		}
		box := vg.Rectangle{Min: vg.Point{X: x, Y: y - l.size/2}, Max: vg.Point{X: x + width, Y: y + l.size/2}}
		touches := func(other vg.Rectangle) bool { return overlap(box, other) }
		if p.ContainsX(x) && p.ContainsX(x+width) && p.ContainsY(y) && !slices.ContainsFunc(placed, touches) {
			placed = append(placed, box)
			p.label(x, y-l.size/3, text, l, draw.XLeft, width)
		}
	}
}

// AtTicks writes a text at each tick of the horizontal axis, such as the number at risk then.
type AtTicks struct {
	Y    float64
	Text func(x float64) string
}

func (AtTicks) extend(_, _ *extent) {}

func (m AtTicks) paint(p *pen) {
	x := &p.axes.X
	ticks := x.Tick.Marker.Ticks(x.Min, x.Max)
	for _, t := range ticks {
		p.label(p.x(t.Value), p.y(m.Y)-tickType.size/3, m.Text(t.Value), lettering{size: tickType.size}, draw.XCenter, p.Size().X/vg.Length(len(ticks)))
	}
}

func overlap(a, b vg.Rectangle) bool {
	return a.Min.X < b.Max.X && b.Min.X < a.Max.X && a.Min.Y < b.Max.Y && b.Min.Y < a.Max.Y
}

// Tip is a tooltip, shown by SVG viewers over one cell of category axes, or
// over a whole row if only the vertical axis has categories.
type Tip struct {
	Row, Column int
	Text        string
}

func (Tip) extend(_, _ *extent) {}

func (m Tip) paint(p *pen) {
	if p.svg == nil {
		return
	}
	row, column := float64(m.Row), float64(m.Column)
	area := vg.Rectangle{Min: vg.Point{X: p.svg.panelLeft, Y: p.y(row + 0.5)}, Max: vg.Point{X: p.Max.X, Y: p.y(row - 0.5)}}
	if len(p.panel.X.Categories) > 0 {
		area.Min.X, area.Max.X = p.x(column-0.5), p.x(column+0.5)
	}
	fmt.Fprintf(p.svg, `<rect %s pointer-events="all"><title>%s</title></rect>`, p.svg.place(area), escape(m.Text))
}
