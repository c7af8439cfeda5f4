package chart

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/plot/vg"
	"pgregory.net/rapid"
)

// recorder is a surface that keeps where each label and line went.
type recorder struct {
	canvasSurface
	labels []box
	texts  []string
	points []vg.Point
}

func (r *recorder) stroke(lines [][]vg.Point, _ Style) { r.dots(slices.Concat(lines...), Style{}) }
func (r *recorder) fill(lines [][]vg.Point, _ Style)   { r.dots(slices.Concat(lines...), Style{}) }
func (r *recorder) dots(points []vg.Point, _ Style)    { r.points = append(r.points, points...) }

func (r *recorder) text(at vg.Point, text string, l lettering) {
	x, y, width := float64(at.X), float64(at.Y), l.width(text)
	before, ascent, descent := width*float64(l.anchor)/2, 0.72*l.size, 0.2*l.size
	b := box{x - before, y - ascent, x - before + width, y + descent}
	if l.upright {
		b = box{x - ascent, y + before - width, x + descent, y + before}
	}
	r.labels, r.texts = append(r.labels, b), append(r.texts, text)
}

// checkLayout fails if anything leaves the figure or two labels touch.
func checkLayout(t rapid.TB, f *Figure) {
	l, r := arrange(f), &recorder{}
	l.paint(r, 1)
	for _, at := range r.points {
		if !(at.X >= 0 && float64(at.X) <= l.width && at.Y >= 0 && float64(at.Y) <= l.height) {
			t.Fatalf("a mark at %v lies outside %g by %g", at, l.width, l.height)
		}
	}
	for i, b := range r.labels {
		if !(b.left >= 0 && b.right <= l.width && b.top >= 0 && b.bottom <= l.height) {
			t.Fatalf("%q at %v is clipped by %g by %g", r.texts[i], b, l.width, l.height)
		}
		if j := slices.IndexFunc(r.labels[:i], b.overlaps); j >= 0 {
			t.Fatalf("%q at %v overlaps %q at %v", r.texts[i], b, r.texts[j], r.labels[j])
		}
	}
}

func TestLabelsNeverClipOrOverlap(t *testing.T) {
	text := rapid.StringOfN(rapid.RuneFrom([]rune("Wimβ₁[], _")), 0, 90, -1)
	value := rapid.OneOf(rapid.Float64(), rapid.Float64Range(-100, 100),
		rapid.SampledFrom([]float64{math.NaN(), math.Inf(1), 0, 1e16, 1e16 + 2, math.MaxFloat64, -math.MaxFloat64, 5e-324}))
	rapid.Check(t, func(t *rapid.T) {
		f := &Figure{
			Title: text.Draw(t, "title"), XLabel: text.Draw(t, "x"), YLabel: text.Draw(t, "y"),
			Notes: []string{text.Draw(t, "note")}, Legend: []Key{{Label: text.Draw(t, "key")}, {Label: "Chain 2"}},
			Width:  float64(rapid.IntRange(280, 1400).Draw(t, "width")),
			Height: rapid.SampledFrom([]float64{0, 120, 900}).Draw(t, "height"),
		}
		categories := rapid.IntRange(0, 3).Draw(t, "categories")
		for range rapid.IntRange(1, 7).Draw(t, "panels") {
			x, y := rapid.SliceOfN(value, 3, 3).Draw(t, "xs"), rapid.SliceOfN(value, 3, 3).Draw(t, "ys")
			p := Panel{Title: text.Draw(t, "panel"), Aside: "R-hat 1.002", Y: Axis{Log: rapid.Bool().Draw(t, "log")}}
			switch categories {
			case 3:
				p.X.Label, p.Y.Label, f.Square = text.Draw(t, "own x"), text.Draw(t, "own y"), true
			case 1:
				p.Y, f.Columns = Axis{Categories: rapid.SliceOfN(text, 1, 30).Draw(t, "rows")}, 1
			case 2:
				p.X.Categories, f.Columns = rapid.SliceOfN(text, 1, 60).Draw(t, "columns"), 1
			}
			p.Add(Line{X: x, Y: y}, Points{X: x, Y: y}, Band{X: x, Upper: y}, Boxes{X0: x, Y0: y, X1: y, Y1: x}, Rug{X: x}, VRule{X: x[0]})
			f.Panels = append(f.Panels, p)
		}
		checkLayout(t, f)
	})
}

func TestTicks(t *testing.T) {
	for _, tc := range []struct {
		axis Axis
		want string
	}{
		{Axis{Min: 0, Max: 1}, "0 0.2 0.4 0.6 0.8 1.0"},
		{Axis{Min: -0.31, Max: 0.29}, "−0.3 −0.2 −0.1 0 0.1 0.2"},
		{Axis{Min: 0.5, Max: 3.5, Integer: true}, "1 2 3"},
		{Axis{Min: 1e9 - 2, Max: 1e9 + 2}, "999999998 999999999 1000000000 1000000001 1000000002"},
		{Axis{Min: 0, Max: 4e30}, "0 1e30 2e30 3e30 4e30"},
		{Axis{Min: 0, Max: 2.1e-12}, "0 5e−13 1.0e−12 1.5e−12 2.0e−12"},
		{Axis{Min: 0.005, Max: 200, Log: true}, "0.01 0.1 1 10 100"},
	} {
		s := newScale(&tc.axis, tc.axis.newExtent())
		s.to = 400
		var labels []string
		for _, tick := range s.ticks(tickType.width, 56) {
			labels = append(labels, tick.label)
		}
		if got := strings.Join(labels, " "); got != tc.want {
			t.Errorf("ticks from %g to %g are %q, want %q", tc.axis.Min, tc.axis.Max, got, tc.want)
		}
	}
}

func TestReductionKeepsEachColumnsExtremes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var line []vg.Point
	for i := range 50_000 {
		line = append(line, point(float64(i)/250, math.Tan(math.Pi*rng.Float64())))
	}
	extremes := func(points []vg.Point) (lows, highs [200]vg.Length) {
		for _, at := range points {
			lows[int(at.X)], highs[int(at.X)] = min(lows[int(at.X)], at.Y), max(highs[int(at.X)], at.Y)
		}
		return lows, highs
	}
	reduced := reduceLine(line, 1)
	wantLows, wantHighs := extremes(line)
	if lows, highs := extremes(reduced); lows != wantLows || highs != wantHighs || len(reduced) > 402 {
		t.Errorf("the %d points left lose an extreme, or are too many", len(reduced))
	}
}

func svgOf(t *testing.T, f *Figure) string {
	t.Helper()
	var out strings.Builder
	if err := f.Write(&out, "svg"); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestCrowdedFigureStaysWithinBudget(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	x, y := make([]float64, 30_000), make([]float64, 30_000)
	for i := range x {
		x[i], y[i] = rng.Float64(), rng.Float64()
	}
	panel := Panel{Marks: []Mark{Points{X: x, Y: y, Style: Style{Opacity: 0.3}}}}
	if size := len(svgOf(t, &Figure{Width: 2000, Panels: slices.Repeat([]Panel{panel}, 6)})); size > svgBudget {
		t.Errorf("the SVG has %d bytes", size)
	}
}

func TestTextStaysTextInSVG(t *testing.T) {
	const name = `<script>"&'β₁`
	unruly := name + "\x00\x1b\uffff"
	document := svgOf(t, &Figure{Title: unruly, Alt: unruly, Panels: []Panel{{
		Variable: unruly, Y: Axis{Categories: []string{unruly}}, Marks: []Mark{Tip{Text: unruly}},
	}}})
	found := 0
	for decoder := xml.NewDecoder(strings.NewReader(document)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		if text, ok := token.(xml.CharData); ok && string(text) == name {
			found++
		}
	}
	if found != 3 {
		t.Errorf("the name is there %d times as text, want 3", found)
	}
	for _, banned := range []string{"<script", "style", " id="} {
		if strings.Contains(document, banned) {
			t.Errorf("the SVG holds %q", banned)
		}
	}
}

func TestSVGPathsAreRelativeAndExact(t *testing.T) {
	s := &svgSurface{}
	s.polylines([][]vg.Point{segment(10, 20.5, 9.7, 30), segment(0, 0, 0, 1.04)})
	if got, want := s.String(), `<path d="m10 20.5-.3 9.5m-9.7-30 0 1"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFontsHaveGreekAndSubscripts(t *testing.T) {
	for _, char := range "αβγσωΩ₀₁₉−≤…∑" {
		if lookUpGlyph(char, false).index == 0 || lookUpGlyph(char, true).index == 0 {
			t.Errorf("no glyph for %c", char)
		}
	}
}

func TestPNGAndPDFHaveTheChosenSize(t *testing.T) {
	f := &Figure{Title: "β₁", Width: 384, Height: 192, Theme: Grey, Panels: []Panel{{
		Marks: []Mark{Line{X: []float64{0, 1}, Y: []float64{0, 1}, Style: Style{Tone: Series(1)}}, Points{X: []float64{0}, Y: []float64{1}}},
	}}}
	var image, document bytes.Buffer
	if err := errors.Join(f.Write(&image, "png"), f.Write(&document, "pdf")); err != nil {
		t.Fatal(err)
	}
	decoded, err := png.Decode(&image)
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(decoded.Bounds().Max); got != "(1200,600)" {
		t.Errorf("4 by 2 inches gave %s dots", got)
	}
	inked := 0
	for i := range 1200 * 600 {
		r, g, b, _ := decoded.At(i%1200, i/1200).RGBA()
		if r != g || g != b {
			t.Fatal("the grey theme has colour")
		}
		if r < 0x8000 {
			inked++
		}
	}
	if inked < 1000 {
		t.Errorf("only %d dots are dark", inked)
	}
	if !bytes.Contains(document.Bytes(), []byte("/MediaBox [0 0 288.00 144.00]")) {
		t.Error("the PDF is not 4 by 2 inches")
	}
}
