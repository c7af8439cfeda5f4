package chart

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// pen draws on a canvas in a theme's styles, each batch of shapes as one path.
type pen struct {
	draw.Canvas
	theme Theme
	svg   *svgCanvas // if that is what lies beneath
	grain vg.Length  // the size below which marks may be merged
	path  vg.Path
	// panel and axes are set while marks are drawn.
	panel *Panel
	axes  *plot.Plot
}

func newPen(c draw.Canvas, theme Theme) *pen {
	if svg, ok := underlying(c).(*svgCanvas); ok {
		return &pen{Canvas: c, theme: theme, svg: svg, grain: svg.grain}
	}
	return &pen{Canvas: c, theme: theme, grain: px}
}

// underlying returns the canvas beneath gonum's cropped views of it.
func underlying(c vg.Canvas) vg.Canvas {
	switch view := c.(type) {
	case draw.Canvas:
		return underlying(view.Canvas)
	case *draw.Canvas:
		return underlying(view.Canvas)
	}
	return c
}

// share returns how far along an axis v lies; NaN if it lies nowhere. Far
// outside is as good as very far outside, and keeps clipping exact.
func share(a *plot.Axis, v float64) float64 {
	along := a.Scale.Normalize(a.Min, a.Max, v)
	if math.Abs(along) > 1e6 {
		return math.Copysign(1e6, along) + (v - v)
	}
	return along
}

func (p *pen) x(v float64) vg.Length { return p.X(share(&p.axes.X, v)) }
func (p *pen) y(v float64) vg.Length { return p.Y(share(&p.axes.Y, v)) }

func (p *pen) at(x, y float64) (at vg.Point, ok bool) {
	at = vg.Point{X: p.x(x), Y: p.y(y)}
	return at, !math.IsNaN(float64(at.X + at.Y))
}

func segment(x0, y0, x1, y1 vg.Length) []vg.Point { return []vg.Point{{X: x0, Y: y0}, {X: x1, Y: y1}} }

func corners(r vg.Rectangle) []vg.Point {
	return []vg.Point{r.Min, {X: r.Max.X, Y: r.Min.Y}, r.Max, {X: r.Min.X, Y: r.Max.Y}}
}

// polylines returns a path that is good until the next is made.
func (p *pen) polylines(lines [][]vg.Point) vg.Path {
	p.path = p.path[:0]
	for _, line := range lines {
		p.path = slices.Grow(p.path, len(line))
		for i := 0; i < len(line) && len(line) > 1; i++ {
			p.path = append(p.path, vg.PathComp{Type: min(i, vg.LineComp), Pos: line[i]}) // MoveComp is 0
		}
	}
	return p.path
}

func (p *pen) stroke(lines [][]vg.Point, style Style) {
	if len(lines) > 0 {
		p.SetLineStyle(p.theme.line(style))
		p.Stroke(p.polylines(lines))
	}
}

func (p *pen) fill(polygons [][]vg.Point, style Style) {
	if len(polygons) > 0 {
		p.SetColor(p.theme.ink(style))
		p.Fill(p.polylines(polygons))
	}
}

// dots draws discs. For want of red, the grey theme draws trouble as crosses.
func (p *pen) dots(centres []vg.Point, style Style) {
	const handle, arm = 0.5523, 3 * px // handle is that of the cubic curve nearest to a quarter circle
	radius := vg.Length(cmp.Or(style.Width, usualDot)) * px / 2
	p.SetColor(p.theme.ink(style))
	switch {
	case len(centres) == 0:
	case p.theme == Grey && style.Tone == Trouble:
		var arms [][]vg.Point
		for _, at := range centres {
			arms = append(arms, segment(at.X-arm, at.Y-arm, at.X+arm, at.Y+arm), segment(at.X-arm, at.Y+arm, at.X+arm, at.Y-arm))
		}
		p.stroke(arms, Style{Tone: Trouble})
	case p.svg != nil:
		p.svg.dots(centres, radius)
	default:
		path := make(vg.Path, 0, 5*len(centres))
		for _, centre := range centres {
			from := vg.Point{X: radius}
			path.Move(centre.Add(from))
			for range 4 {
				to := vg.Point{X: -from.Y, Y: from.X}
				path.CubeTo(centre.Add(from).Add(to.Scale(handle)), centre.Add(to).Add(from.Scale(handle)), centre.Add(to))
				from = to
			}
		}
		p.Fill(path)
	}
}

// label writes text on a baseline, no wider than room.
func (p *pen) label(x, y vg.Length, text string, l lettering, align draw.XAlignment, room vg.Length) {
	typesetter{room: max(room, px)}.Draw(p.Canvas, text, p.theme.text(l, align), vg.Point{X: x, Y: y})
}
