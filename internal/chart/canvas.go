package chart

import (
	"image/color"
	"image/png"
	"io"
	"math"

	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
)

const pixel = vg.Inch / 96

func (l *layout) writePNG(w io.Writer) error {
	// Print wants 300 dots to the inch; very large figures make do with fewer.
	const printDPI, mostPixels = 300, 16e6
	dpi := min(printDPI, int(96*math.Sqrt(mostPixels/(l.width*l.height))))
	canvas := vgimg.NewWith(vgimg.UseWH(vg.Length(l.width)*pixel, vg.Length(l.height)*pixel),
		vgimg.UseDPI(dpi), vgimg.UseBackgroundColor(l.Theme.color(Style{Tone: Paper})))
	l.paint(&canvasSurface{canvas: &denseCanvas{Canvas: canvas}, theme: l.Theme, height: vg.Length(l.height)}, 1)
	return (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(w, canvas.Image())
}

func (l *layout) writePDF(w io.Writer) error {
	canvas := vgpdf.New(vg.Length(l.width)*pixel, vg.Length(l.height)*pixel)
	s := &canvasSurface{canvas: straightAlpha{canvas}, theme: l.Theme, height: vg.Length(l.height)}
	s.fill([][]vg.Point{box{0, 0, l.width, l.height}.corners()}, Style{Tone: Paper})
	l.paint(s, 1)
	_, err := canvas.WriteTo(w)
	return err
}

// straightAlpha mends the PDF canvas, which takes the premultiplied channels
// of a translucent colour for the colour itself, and so draws it too dark.
type straightAlpha struct{ vg.Canvas }

func (s straightAlpha) SetColor(c color.Color) {
	s.Canvas.SetColor(color.RGBA(color.NRGBAModel.Convert(c).(color.NRGBA)))
}

// canvasSurface paints on one of gonum/plot's canvases. Text goes as outlines,
// because the PDF canvas garbles every character outside one code page.
type canvasSurface struct {
	canvas vg.Canvas
	theme  Theme
	height vg.Length
	buffer sfnt.Buffer
}

func (s *canvasSurface) place(at vg.Point) vg.Point {
	return vg.Point{X: at.X * pixel, Y: (s.height - at.Y) * pixel}
}

func (s *canvasSurface) path(lines [][]vg.Point, closed bool) vg.Path {
	var path vg.Path
	for _, line := range lines {
		if len(line) < 2 {
			continue
		}
		path.Move(s.place(line[0]))
		for _, at := range line[1:] {
			path.Line(s.place(at))
		}
		if closed {
			path.Close()
		}
	}
	return path
}

func (s *canvasSurface) stroke(lines [][]vg.Point, style Style) {
	path := s.path(lines, false)
	if len(path) == 0 {
		return
	}
	var dashes []vg.Length
	for _, dash := range s.theme.dashes(style) {
		dashes = append(dashes, vg.Length(dash)*pixel)
	}
	s.canvas.SetColor(s.theme.color(style))
	s.canvas.SetLineWidth(vg.Length(style.widthOr(usualLine)) * pixel)
	s.canvas.SetLineDash(dashes, 0)
	s.canvas.Stroke(path)
}

func (s *canvasSurface) fillPath(path vg.Path, style Style) {
	if len(path) > 0 {
		s.canvas.SetColor(s.theme.color(style))
		s.canvas.Fill(path)
	}
}

func (s *canvasSurface) fill(polygons [][]vg.Point, style Style) {
	s.fillPath(s.path(polygons, true), style)
}

func (s *canvasSurface) dots(centres []vg.Point, style Style) {
	const handle = 0.5523 // of the cubic curve nearest to a quarter circle
	radius := vg.Length(style.widthOr(usualDot)) * pixel / 2
	var path vg.Path
	for _, at := range centres {
		centre, from := s.place(at), vg.Point{X: radius}
		path.Move(centre.Add(from))
		for range 4 {
			to := vg.Point{X: -from.Y, Y: from.X}
			path.CubeTo(centre.Add(from).Add(to.Scale(handle)), centre.Add(to).Add(from.Scale(handle)), centre.Add(to))
			from = to
		}
	}
	s.fillPath(path, style)
}

func (s *canvasSurface) text(at vg.Point, text string, l lettering) {
	advance := -l.width(text) * float64(l.anchor) / 2
	place := func(p fixed.Point26_6) vg.Point {
		along, down := advance+float64(p.X)/64/em*l.size, float64(p.Y)/64/em*l.size
		if l.upright {
			along, down = down, -along
		}
		return s.place(at.Add(point(along, down)))
	}
	var path vg.Path
	for _, char := range text {
		g := lookUpGlyph(char, l.bold)
		// A glyph that has no outline leaves a gap.
		if outline, err := g.font.LoadGlyph(&s.buffer, g.index, fixed.I(em), nil); err == nil {
			path = appendOutline(path, outline, place)
		}
		advance += g.advance * l.size
	}
	s.fillPath(path, Style{Tone: l.tone})
}

func appendOutline(path vg.Path, outline sfnt.Segments, place func(fixed.Point26_6) vg.Point) vg.Path {
	for _, piece := range outline {
		first := place(piece.Args[0])
		switch piece.Op {
		case sfnt.SegmentOpMoveTo:
			path.Move(first)
		case sfnt.SegmentOpLineTo:
			path.Line(first)
		case sfnt.SegmentOpQuadTo:
			// Raised to a cubic: the PDF canvas bends quadratic curves wrongly.
			from, to := path[len(path)-1].Pos, place(piece.Args[1])
			path.CubeTo(from.Add(first.Sub(from).Scale(2.0/3)), to.Add(first.Sub(to).Scale(2.0/3)), to)
		case sfnt.SegmentOpCubeTo:
			path.CubeTo(first, place(piece.Args[1]), place(piece.Args[2]))
		}
	}
	return path
}

func (*canvasSurface) tip(box, string)        {}
func (*canvasSurface) beginPanel([]attribute) {}
func (*canvasSurface) endPanel()              {}
