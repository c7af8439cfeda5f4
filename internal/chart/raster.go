package chart

import (
	"image"
	"image/color"
	"image/draw"
	"slices"

	"github.com/golang/freetype/raster"
	"golang.org/x/image/math/fixed"
	"golang.org/x/image/vector"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"
)

// longPath is the number of parts from which a path goes to denseCanvas's own rasteriser.
const longPath = 200

// denseCanvas is an image canvas for traces and clouds of points. gonum's takes
// time in the square of the edges that cross a row of pixels; this one paints
// long paths in a time that goes with their area.
type denseCanvas struct {
	*vgimg.Canvas
	color  color.Color
	width  vg.Length
	dashed bool
	pushed bool // a Plotter has used the canvas's stack, whose state only gonum knows

	rasterizer vector.Rasterizer
	mask       []uint8
}

func (c *denseCanvas) SetColor(color color.Color) {
	c.color = color
	c.Canvas.SetColor(color)
}

func (c *denseCanvas) SetLineWidth(width vg.Length) {
	c.width = width
	c.Canvas.SetLineWidth(width)
}

func (c *denseCanvas) SetLineDash(dashes []vg.Length, offset vg.Length) {
	c.dashed = len(dashes) > 0
	c.Canvas.SetLineDash(dashes, offset)
}

func (c *denseCanvas) Push() {
	c.pushed = true
	c.Canvas.Push()
}

// suits reports whether a path is long, and made of nothing but lines and cubic curves.
func (c *denseCanvas) suits(path vg.Path, curves bool) bool {
	return len(path) >= longPath && !c.pushed && !slices.ContainsFunc(path, func(part vg.PathComp) bool {
		return part.Type > vg.LineComp && (!curves || len(part.Control) != 2)
	})
}

func (c *denseCanvas) Stroke(path vg.Path) {
	if c.dashed || !c.suits(path, false) {
		c.Canvas.Stroke(path)
		return
	}
	width := fixed.Int26_6(64 * c.width.Dots(c.DPI()))
	c.paint(path, width.Ceil(), func(o *outline) {
		var lines raster.Path
		var last fixed.Point26_6
		for _, part := range path {
			// The stroker cannot find the direction of a very short step.
			switch at := o.place(part.Pos); {
			case part.Type == vg.MoveComp:
				lines.Start(at)
				last = at
			case max(at.X-last.X, last.X-at.X)+max(at.Y-last.Y, last.Y-at.Y) > 4:
				lines.Add1(at)
				last = at
			}
		}
		raster.Stroke(o, lines, width, raster.ButtCapper, raster.RoundJoiner)
	})
}

func (c *denseCanvas) Fill(path vg.Path) {
	if !c.suits(path, true) {
		c.Canvas.Fill(path)
		return
	}
	c.paint(path, 0, func(o *outline) {
		for _, part := range path {
			switch part.Type {
			case vg.MoveComp:
				o.Start(o.place(part.Pos))
			case vg.LineComp:
				o.Add1(o.place(part.Pos))
			case vg.CurveComp:
				o.Add3(o.place(part.Control[0]), o.place(part.Control[1]), o.place(part.Pos))
			}
		}
	})
}

// paint colours the inside of what trace draws, which lies within margin pixels of the path.
func (c *denseCanvas) paint(path vg.Path, margin int, trace func(*outline)) {
	picture := c.Image()
	o := &outline{Rasterizer: &c.rasterizer, dpi: c.DPI(), height: float64(picture.Bounds().Dy())}
	var area image.Rectangle
	include := func(p vg.Point) {
		at := o.place(p)
		area = area.Union(image.Rect(at.X.Floor(), at.Y.Floor(), at.X.Floor()+1, at.Y.Floor()+1))
	}
	for _, part := range path {
		include(part.Pos)
		for _, control := range part.Control {
			include(control)
		}
	}
	area = area.Inset(-margin - 1).Intersect(picture.Bounds())
	if area.Empty() {
		return
	}
	o.corner = fixed.P(area.Min.X, area.Min.Y)
	// For a narrower area the rasteriser would use fixed-point numbers, whose errors show.
	const leastWidth = 513
	width := max(area.Dx(), leastWidth)
	o.Reset(width, area.Dy())
	trace(o)
	o.ClosePath()
	c.mask = slices.Grow(c.mask[:0], width*area.Dy())[:width*area.Dy()]
	mask := &image.Alpha{Pix: c.mask, Stride: width, Rect: o.Bounds()}
	o.DrawOp = draw.Src
	o.Draw(mask, mask.Rect, image.Opaque, image.Point{})
	draw.DrawMask(picture, area, image.NewUniform(straight(c.color)), image.Point{}, mask, image.Point{}, draw.Over)
}

// outline takes freetype's curves to a rasteriser that covers part of the image.
type outline struct {
	*vector.Rasterizer
	dpi, height float64
	corner      fixed.Point26_6
}

func (o *outline) place(p vg.Point) fixed.Point26_6 {
	return fixed.Point26_6{X: fixed.Int26_6(64 * p.X.Dots(o.dpi)), Y: fixed.Int26_6(64 * (o.height - p.Y.Dots(o.dpi)))}
}

func (o *outline) within(p fixed.Point26_6) (x, y float32) {
	return float32(p.X-o.corner.X) / 64, float32(p.Y-o.corner.Y) / 64
}

func (o *outline) Start(a fixed.Point26_6) {
	o.ClosePath()
	o.MoveTo(o.within(a))
}

func (o *outline) Add1(b fixed.Point26_6) { o.LineTo(o.within(b)) }

func (o *outline) Add2(b, c fixed.Point26_6) {
	bx, by := o.within(b)
	cx, cy := o.within(c)
	o.QuadTo(bx, by, cx, cy)
}

func (o *outline) Add3(b, c, d fixed.Point26_6) {
	bx, by := o.within(b)
	cx, cy := o.within(c)
	dx, dy := o.within(d)
	o.CubeTo(bx, by, cx, cy, dx, dy)
}
