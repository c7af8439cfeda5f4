package chart

import (
	"image"
	"image/color"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

// gonum's own canvas is the reference. The two differ in how they shade edges.
func TestLongPathsLookAsGonumPaintsThem(t *testing.T) {
	for name, span := range map[string]float64{"inside": 60, "wide": 280, "over the edges": 400} {
		rng, points := rand.New(rand.NewPCG(1, 2)), make([]vg.Point, 2*longPath)
		for i := range points {
			points[i] = point(150+span*(float64(i)/float64(len(points))-0.5), 100-span/8*rng.NormFloat64()).Scale(px)
		}
		style := Style{Tone: Primary, Opacity: 0.7}
		for mark, paint := range map[string]func(*pen){
			"line":    func(s *pen) { s.stroke([][]vg.Point{points[:longPath], points[longPath:]}, style) },
			"polygon": func(s *pen) { s.fill([][]vg.Point{points}, style) },
			"dots":    func(s *pen) { s.dots(points, style) },
		} {
			blank := func() *vgimg.Canvas {
				return vgimg.NewWith(vgimg.UseWH(300*px, 200*px), vgimg.UseDPI(192), vgimg.UseBackgroundColor(color.White))
			}
			want, got := blank(), blank()
			paint(newPen(draw.Canvas{Canvas: want}, Light))
			paint(newPen(draw.Canvas{Canvas: &denseCanvas{Canvas: got}}, Light))
			ink, difference, worst := 0, 0, 0
			for i, w := range want.Image().(*image.RGBA).Pix {
				g := got.Image().(*image.RGBA).Pix[i]
				if x, y := i/4%600, i/4/600; x == 0 || y == 0 {
					continue // where gonum smears what lies beyond
				}
				worst = max(worst, int(max(w, g)-min(w, g)))
				ink, difference = ink+255-int(w), difference+int(max(w, g)-min(w, g))
			}
			if ink == 0 || difference > ink/25 || worst > 64 {
				t.Errorf("%s, %s: the pixels differ by %d, of %d in all, and one by %d", mark, name, difference, ink, worst)
			}
		}
	}
}
