package chart

import (
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// draw draws the figure, whatever its format.
func (l *layout) draw(c vg.Canvas) {
	p := newPen(draw.NewCanvas(c, l.size.X, l.size.Y), l.Theme)
	y, room := l.size.Y-edge, l.size.X-2*edge
	lines := func(lines []string, set lettering, height vg.Length) {
		for _, line := range lines {
			p.label(edge, y-set.size, line, set, draw.XLeft, room)
			y -= height
		}
	}
	lines(l.title, titleType, lineHeight)
	lines(l.subtitle, noteType, noteHeight)
	for _, keys := range l.keys {
		for _, legend := range keys {
			legend.Draw(draw.Crop(p.Canvas, edge, 0, 0, y-l.size.Y-2*px))
		}
		y -= lineHeight
	}
	for _, c := range l.cells {
		c.draw(p)
		set := lettering{size: c.plot.Y.Tick.Label.Font.Size}
		for row, text := range c.Beside {
			y := c.area.Min.Y + c.area.Size().Y*vg.Length(c.plot.Y.Norm(float64(row)))
			p.label(l.size.X-edge, y-set.size/3, text, set, draw.XRight, l.beside)
		}
	}
	y = l.grid.Min.Y - lineFor(l.XLabel)
	if len(l.cells) > 0 {
		first, last := l.cells[0].area, l.cells[len(l.cells)-1].area
		p.label((first.Min.X+l.grid.Max.X)/2, y+4*px, l.XLabel, labelType, draw.XCenter, l.grid.Max.X-first.Min.X)
		middle, upright := (first.Max.Y+last.Min.Y)/2, l.Theme.text(labelType, draw.XCenter)
		upright.Rotation, upright.Handler = math.Pi/2, typesetter{room: 2 * min(l.grid.Max.Y-middle+4*px, middle-l.grid.Min.Y)}
		p.FillText(upright, vg.Point{X: edge + 10*px, Y: middle}, l.YLabel)
	}
	y -= 7 * px
	lines(l.notes, noteType, noteHeight)
}

// thumbnail is a plot.Thumbnailer.
type thumbnail struct {
	Key
	theme Theme
}

func (t thumbnail) Thumbnail(c *draw.Canvas) {
	p, x, y := newPen(*c, t.theme), c.Max.X-5*px, c.Center().Y
	switch t.Shape {
	case LineKey:
		p.stroke([][]vg.Point{segment(c.Min.X, y, c.Max.X, y)}, t.Style)
	case TickKey:
		p.stroke([][]vg.Point{segment(x, c.Min.Y, x, c.Max.Y)}, t.Style)
	case DotKey:
		p.dots([]vg.Point{{X: x, Y: y}}, t.Style)
	case AreaKey:
		p.fill([][]vg.Point{corners(c.Rectangle)}, t.Style)
	}
}
