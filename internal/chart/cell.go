package chart

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// cell is a panel with its place in the figure.
type cell struct {
	*Panel
	plot  plot.Plot // a copy, whose labels are fitted to the place
	title string
	x, y  ruler
	area  vg.Rectangle // between the axes
	// gutter is the width of the column's labels, and indent what this cell's leave free of it.
	gutter, indent vg.Length
}

// ruler is one axis of a cell, with the ticks that it can choose from.
type ruler struct {
	ticker
	axis       *plot.Axis
	candidates [][]plot.Tick // nil if the user has set another Ticker
	ticks      []plot.Tick
}

func newRuler(a *Axis, axis *plot.Axis) ruler {
	guard := Axis{Log: a.Log} // against whatever the user has added to the plot
	guard.Min, guard.Max = min(axis.Min, axis.Max), max(axis.Min, axis.Max)
	axis.Min, axis.Max = guard.limits(&extent{lo: guard.Min, hi: guard.Max})
	if own, ok := axis.Tick.Marker.(ticker); ok {
		return ruler{ticker: own, axis: axis, candidates: own.candidates(axis.Min, axis.Max)}
	}
	return ruler{ticker: ticker{Axis: a}, axis: axis}
}

// fit chooses the ticks for an axis of that length. Until the layout is done, the axis
// gets only the widest label, since gonum measures all of them each time it is asked.
func (r *ruler) fit(length vg.Length) {
	r.ticks = r.choose(r.candidates, r.axis, length)
	if len(r.ticks) > 0 {
		r.axis.Tick.Marker = plot.ConstantTicks{slices.MaxFunc(r.ticks, func(a, b plot.Tick) int {
			return cmp.Compare(tickType.width(a.Label), tickType.width(b.Label))
		})}
	}
}

// pitch is the distance between two categories.
func (r *ruler) pitch(length vg.Length) vg.Length { return length / vg.Length(r.axis.Max-r.axis.Min) }

func newCell(p *Panel, from *plot.Plot, widestName vg.Length) *cell {
	c := &cell{Panel: p, plot: *from, title: from.Title.Text}
	c.plot.Title.Text = ""
	c.x, c.y = newRuler(&p.X, &c.plot.X), newRuler(&p.Y, &c.plot.Y)
	c.plot.X.Label.TextStyle.Handler, c.plot.Y.Label.TextStyle.Handler = typesetter{noWidth: true}, typesetter{noWidth: true}
	c.plot.Y.Tick.Label.Handler = typesetter{room: widestName, noHeight: true}
	return c
}

// footer returns the height of what stands below the area. Names that would not fit side by side stand upright.
func (c *cell) footer() vg.Length {
	const longestUpright = 170 * px
	c.x.fit(c.area.Size().X)
	names := &c.plot.X.Tick.Label
	names.Handler = typesetter{noWidth: true}
	widest := labelType.widest(c.X.Categories)
	if names.Rotation != 0 || widest > 0 && widest+6*px > c.x.pitch(c.area.Size().X) {
		names.Rotation, names.XAlign, names.YAlign = math.Pi/2, draw.XRight, -descent/(1+descent)
		names.Handler, c.plot.X.Padding = typesetter{room: min(widest, longestUpright), noHeight: true}, 10*px
	}
	return c.margins().Y
}

// margins returns the room that the plot's axes take, left of its area and below it.
func (c *cell) margins() vg.Point {
	return c.plot.DataCanvas(draw.Canvas{Rectangle: vg.Rectangle{Max: vg.Point{X: 1e4, Y: 1e4}}}).Min
}

// fitLabels shortens, shrinks or drops what would touch a neighbour, once the area is final.
func (c *cell) fitLabels() {
	x, y, size := &c.plot.X, &c.plot.Y, c.area.Size()
	overhang := max(columnGap/2, 2*min(c.gutter, labelType.widest(c.Beside))) // under the names and the numbers
	x.Label.TextStyle.Handler = typesetter{room: size.X + overhang, noWidth: true}
	y.Label.TextStyle.Handler = typesetter{room: size.Y + rowGap/2, noWidth: true}
	y.Label.Padding += c.indent
	if len(c.Y.Categories) > 0 {
		y.Tick.Label.Font.Size = min(y.Tick.Label.Font.Size, c.y.pitch(size.Y)-1.5*px)
	}
	c.x.fit(size.X)
	ticks, pitch, every := c.x.ticks, c.x.pitch(size.X), 1
	if len(c.X.Categories) > 0 && x.Tick.Label.Rotation != 0 {
		every = int(math.Ceil(float64((leastPitch - 2*px) / pitch)))
		x.Tick.Label.Font.Size = min(x.Tick.Label.Font.Size, pitch*vg.Length(every)-px)
	} else if len(c.X.Categories) > 0 {
		x.Tick.Label.Handler = typesetter{room: pitch, noWidth: true}
	}
	left, right := -c.gutter-columnGap/2+2*px, size.X+min(columnGap, columnGap/2+c.gutter/2)-2*px
	for i, t := range ticks {
		at, half := size.X*vg.Length(x.Norm(t.Value)), tickType.width(t.Label)/2
		if i%every != 0 || len(c.X.Categories) == 0 && (at-half < left || at+half > right) {
			ticks[i].Label = ""
		}
	}
	for _, r := range []*ruler{&c.x, &c.y} {
		if r.candidates != nil {
			r.axis.Tick.Marker = plot.ConstantTicks(r.ticks)
		}
	}
}

func (c *cell) titleLines() []string {
	return panelType.halves(c.title, c.area.Size().X-tickType.width(c.Aside)-8*px)
}

// draw draws the plot under a title of its own, since gonum centres one and has no place for a remark.
func (c *cell) draw(p *pen) {
	if p.svg != nil {
		p.svg.beginPanel(c)
		defer p.svg.WriteString("</g>")
	}
	y, room, aside := c.area.Max.Y+6*px, c.area.Size().X, tickType
	if c.Alarm {
		aside.tone = Trouble
	}
	lines := c.titleLines()
	if len(lines) > 1 {
		p.label(c.area.Min.X, y+titleLeading, lines[0], panelType, draw.XLeft, room)
	}
	last, free := lines[len(lines)-1], room-aside.width(c.Aside)-8*px
	if c.Aside != "" && 0.75*panelType.width(last) <= free {
		p.label(c.area.Min.X, y, last, panelType, draw.XLeft, free)
		p.label(c.area.Max.X, y, c.Aside, aside, draw.XRight, room)
	} else {
		p.label(c.area.Min.X, y, last, panelType, draw.XLeft, room)
	}
	c.plot.Draw(draw.Canvas{Canvas: p.Canvas.Canvas, Rectangle: vg.Rectangle{Min: c.area.Min.Sub(c.margins()), Max: c.area.Max}})
}
