package chart

import (
	"image/color"
	"image/png"
	"io"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
)

func (l *layout) writePNG(w io.Writer) error {
	// Print wants 300 dots to the inch; very large figures make do with fewer.
	const printDPI, mostPixels = 300, 16e6
	dpi := min(printDPI, int(math.Sqrt(mostPixels/float64(l.size.X/vg.Inch*l.size.Y/vg.Inch))))
	canvas := vgimg.NewWith(vgimg.UseWH(l.size.X, l.size.Y), vgimg.UseDPI(dpi), vgimg.UseBackgroundColor(l.Theme.ink(Style{Tone: Paper})))
	l.draw(&denseCanvas{Canvas: canvas})
	return (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(w, canvas.Image())
}

func (l *layout) writePDF(w io.Writer) error {
	canvas := vgpdf.New(l.size.X, l.size.Y)
	canvas.SetColor(l.Theme.ink(Style{Tone: Paper}))
	canvas.Fill(vg.Rectangle{Max: l.size}.Path())
	l.draw(straightAlpha{canvas})
	_, err := canvas.WriteTo(w)
	return err
}

// straightAlpha mends the PDF canvas, which takes the premultiplied channels
// of a translucent colour for the colour itself, and so draws it too dark.
type straightAlpha struct{ vg.Canvas }

func (s straightAlpha) SetColor(c color.Color) { s.Canvas.SetColor(color.RGBA(straight(c))) }

// straight returns a colour's own channels. To gonum, nil is black.
func straight(c color.Color) color.NRGBA {
	switch c := c.(type) {
	case nil:
		return color.NRGBA{A: 255}
	case ink:
		return c.NRGBA
	}
	return color.NRGBAModel.Convert(c).(color.NRGBA)
}
