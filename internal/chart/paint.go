package chart

import (
	"fmt"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// surface is what a layout paints on. It is narrower than vg.Canvas, so that
// SVG can keep what that interface drops: roles, anchors, groups and tooltips.
type surface interface {
	stroke(lines [][]vg.Point, style Style)
	fill(polygons [][]vg.Point, style Style)
	dots(centres []vg.Point, style Style)
	text(baseline vg.Point, text string, l lettering)
	tip(area box, text string)
	beginPanel(attributes []attribute)
	endPanel()
}

type attribute struct{ name, value string }

func point(x, y float64) vg.Point { return vg.Point{X: vg.Length(x), Y: vg.Length(y)} }

func segment(x0, y0, x1, y1 float64) []vg.Point { return []vg.Point{point(x0, y0), point(x1, y1)} }

func (b box) corners() []vg.Point {
	return []vg.Point{point(b.left, b.top), point(b.right, b.top), point(b.right, b.bottom), point(b.left, b.bottom)}
}

// label writes text within room pixels.
func label(s surface, x, y float64, text string, l lettering, room float64) {
	if text != "" {
		text, l = l.fit(text, room)
		s.text(point(x, y), text, l)
	}
}

// crossing draws the dots that mean trouble as crosses, for want of red.
type crossing struct{ surface }

func (c crossing) dots(centres []vg.Point, style Style) {
	if style.Tone != Trouble {
		c.surface.dots(centres, style)
		return
	}
	var arms [][]vg.Point
	for _, at := range centres {
		x, y := float64(at.X), float64(at.Y)
		arms = append(arms, segment(x-3, y-3, x+3, y+3), segment(x-3, y+3, x+3, y-3))
	}
	c.stroke(arms, Style{Tone: Trouble})
}

// paint draws the figure. Grain is the size in pixels below which marks may be merged.
func (l *layout) paint(s surface, grain float64) {
	if l.Theme == Grey {
		s = crossing{s}
	}
	l.paintHeader(s)
	for i := range l.cells {
		l.cells[i].paint(s, grain)
	}
	room := l.width - 2*edge
	y := l.grid.bottom + lineFor(l.XLabel)
	if len(l.cells) > 0 {
		first, last := l.cells[0].area, l.cells[len(l.cells)-1].area
		label(s, (first.left+l.grid.right)/2, y-4, l.XLabel, labelType.at(Middle), l.grid.right-first.left)
		middle := (first.top + last.bottom) / 2
		label(s, edge+10, middle, l.YLabel, labelType.at(Middle).turned(), 2*min(middle-l.grid.top+4, l.grid.bottom-middle))
	}
	for i, line := range l.notes {
		label(s, edge, y+float64((i+1)*noteHeight)+3, line, noteType, room)
	}
}

func (l *layout) paintHeader(s surface) {
	y, room := float64(edge), l.width-2*edge
	for _, line := range l.title {
		y += lineHeight + 3
		label(s, edge, y-6, line, titleType, room)
	}
	for _, line := range l.subtitle {
		y += noteHeight
		label(s, edge, y-4, line, noteType, room)
	}
	for _, keys := range l.keys {
		y += lineHeight + 1
		x := float64(edge)
		for _, key := range keys {
			key.paint(s, x, y-7)
			label(s, x+keyWidth, y-3, key.Label, noteType, room-keyWidth)
			x += key.width()
		}
	}
}

func (k Key) paint(s surface, x, y float64) {
	const length = keyWidth - 5
	switch k.Shape {
	case LineKey:
		s.stroke([][]vg.Point{segment(x, y, x+length, y)}, k.Style)
	case TickKey:
		s.stroke([][]vg.Point{segment(x+length-4, y-5, x+length-4, y+5)}, k.Style)
	case DotKey:
		s.dots([]vg.Point{point(x+length-5, y)}, k.Style)
	case AreaKey:
		s.fill([][]vg.Point{box{x, y - 5, x + length, y + 5}.corners()}, k.Style)
	}
}

func (c *cell) paint(s surface, grain float64) {
	s.beginPanel(c.attributes())
	defer s.endPanel()
	c.paintTitle(s)
	if c.Message != "" {
		c.paintMessage(s)
		return
	}
	c.paintGrid(s)
	const bleed = 0.01 // keeps marks that lie exactly on the boundary
	p := &pen{surface: s, cell: c, grain: grain, clip: draw.Canvas{Rectangle: vg.Rectangle{
		Min: point(c.area.left-bleed, c.area.top-bleed), Max: point(c.area.right+bleed, c.area.bottom+bleed),
	}}}
	for _, mark := range c.Marks {
		mark.paint(p)
	}
	c.paintXAxis(s)
	c.paintYAxis(s)
}

// attributes tell a page's script how to turn pixels back into values.
func (c *cell) attributes() []attribute {
	list := []attribute{{"data-box", fmt.Sprint(c.area.left, c.area.top, c.area.width(), c.area.height())}}
	if c.Variable != "" {
		list = append(list, attribute{"data-variable", c.Variable})
	}
	for i, s := range []*scale{&c.x, &c.y} {
		if c.Message != "" || s.Hidden || len(s.Categories) > 0 {
			continue
		}
		name := "data-" + "xy"[i:i+1]
		list = append(list, attribute{name, fmt.Sprint(s.limits())})
		if s.Log {
			list = append(list, attribute{name + "-log", "true"})
		}
		if s.Brush != "" {
			list = append(list, attribute{name + "-brush", s.Brush})
		}
	}
	return list
}

func (c *cell) titleLines() []string {
	return panelType.halves(c.Title, c.area.width()-tickType.width(c.Aside)-8)
}

func (c *cell) paintTitle(s surface) {
	y, room := c.area.top-6, c.area.width()
	lines := c.titleLines()
	if len(lines) > 1 {
		label(s, c.area.left, y-titleLeading, lines[0], panelType, room)
	}
	title := lines[len(lines)-1]
	aside := tickType.at(End)
	if c.Alarm {
		aside.tone = Trouble
	}
	left := room - aside.width(c.Aside) - 8
	if c.Aside == "" || 0.75*panelType.width(title) > left {
		label(s, c.area.left, y, title, panelType, room)
		return
	}
	label(s, c.area.left, y, title, panelType, left)
	label(s, c.area.right, y, c.Aside, aside, room)
}

func (c *cell) paintMessage(s surface) {
	s.fill([][]vg.Point{c.area.corners()}, Style{Tone: Faint, Opacity: 0.45})
	room := c.area.width() - 12
	lines := noteType.wrap(c.Message, room)
	lines = lines[:min(len(lines), int(c.area.height()/noteHeight))]
	y := c.area.top + (c.area.height()-float64(len(lines)*noteHeight))/2
	for i, line := range lines {
		label(s, c.area.left+c.area.width()/2, y+float64((i+1)*noteHeight)-4, line, noteType.at(Middle), room)
	}
}

// paintGrid rules the panel faintly across the axis that carries its values.
func (c *cell) paintGrid(s surface) {
	var lines [][]vg.Point
	for _, t := range c.yTicks {
		y := c.y.pixel(t.value)
		lines = append(lines, segment(c.area.left, y, c.area.right, y))
	}
	if len(c.Y.Categories) > 0 {
		for _, t := range c.xTicks {
			x := c.x.pixel(t.value)
			lines = append(lines, segment(x, c.area.top, x, c.area.bottom))
		}
	}
	s.stroke(lines, Style{Tone: Faint, Width: 0.8})
}

var axisStyle = Style{Tone: Muted, Width: 0.8}

func (c *cell) paintXAxis(s surface) {
	base := c.area.bottom
	label(s, c.area.left+c.area.width()/2, base+c.footer-3, c.X.Label, labelType.at(Middle), c.area.width()+columnGap/2)
	if c.X.Hidden {
		return
	}
	if len(c.X.Categories) > 0 {
		c.paintXCategories(s)
		return
	}
	lines := [][]vg.Point{segment(c.area.left, base, c.area.right, base)}
	for _, t := range c.xTicks {
		x, half := c.x.pixel(t.value), tickType.width(t.label)/2
		lines = append(lines, segment(x, base, x, base+tickLength))
		if !c.X.Quiet && x-half >= c.area.left-c.gutter-columnGap/2+2 && x+half <= c.area.right+columnGap-2-max(columnGap/2-c.gutter/2, 0) {
			s.text(point(x, base+tickGap+8), t.label, tickType.at(Middle))
		}
	}
	s.stroke(lines, axisStyle)
}

func (c *cell) paintXCategories(s surface) {
	pitch := math.Abs(c.x.pixel(1) - c.x.pixel(0))
	stride := int(math.Ceil((leastPitch - 2) / pitch))
	upright := labelType.at(End).turned()
	upright.size = min(upright.size, pitch*float64(stride)-1)
	for i := 0; i < len(c.X.Categories); i += stride {
		x, name := c.x.pixel(float64(i)), c.X.Categories[i]
		if c.turned {
			label(s, x+upright.size/3, c.area.bottom+tickGap, name, upright, c.footer-lineFor(c.X.Label)-tickGap+0.01)
		} else {
			label(s, x, c.area.bottom+tickGap+9, name, labelType.at(Middle), pitch)
		}
	}
}

func (c *cell) paintYAxis(s surface) {
	left := c.area.left
	label(s, left-c.gutter+11, c.area.top+c.area.height()/2, c.Y.Label, labelType.at(Middle).turned(), c.area.height()+rowGap/2)
	if c.Y.Hidden || c.Y.Quiet {
		return
	}
	names := labelType.at(End)
	names.size = min(names.size, math.Abs(c.y.pixel(1)-c.y.pixel(0))-1.5)
	for i, name := range c.Y.Categories {
		label(s, left-tickGap, c.y.pixel(float64(i))+names.size/3, name, names, c.gutter-lineFor(c.Y.Label)-tickGap+0.01)
	}
	for _, t := range c.yTicks {
		s.text(point(left-tickGap+2, c.y.pixel(t.value)+tickType.size/3), t.label, tickType.at(End))
	}
}
