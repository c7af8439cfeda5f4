package chart

import (
	"bytes"
	"encoding/binary"
	"encoding/xml"
	"errors"
	"fmt"
	"image/color"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"codeberg.org/go-fonts/dejavu/dejavusans"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"pgregory.net/rapid"
)

func point(x, y float64) vg.Point { return vg.Point{X: vg.Length(x), Y: vg.Length(y)} }

// bounded is an SVG canvas that fails a test if a shape leaves it.
type bounded struct {
	*svgCanvas
	rapid.TB
	size vg.Point
}

func (b bounded) Stroke(path vg.Path) { b.Fill(path) }

func (b bounded) Fill(path vg.Path) {
	for _, part := range path {
		if at := part.Pos; !(at.X >= 0 && at.X <= b.size.X && at.Y >= 0 && at.Y <= b.size.Y) {
			b.Fatalf("a mark or a letter at %v lies outside %v", at, b.size)
		}
	}
}

var textElement = regexp.MustCompile(`<text \D+?(-?[\d.]+)\D+?(-?[\d.]+)([^>]*) font-size="([\d.]+)"([^>]*)>([^<]*)`)

// checkLayout fails if anything leaves the figure or two labels touch.
func checkLayout(t rapid.TB, f *Figure) {
	l := arrange(f)
	l.draw(bounded{&svgCanvas{}, t, l.size})
	number := func(text string) vg.Length {
		v, _ := strconv.ParseFloat(text, 64)
		return vg.Length(v)
	}
	var boxes []vg.Rectangle
	labels := textElement.FindAllStringSubmatch(svgOf(t, f), -1)
	for _, m := range labels {
		x, y, set := number(m[1]), number(m[2]), lettering{size: number(m[4])}
		if strings.Contains(m[3], "bold") {
			set.weight = panelType.weight
		}
		width := set.width(m[6]) * 0.995 // the size is rounded
		before := width * map[string]vg.Length{` text-anchor="middle"`: 0.5, ` text-anchor="end"`: 1}[m[5]]
		ascent, descent := 0.72*set.size, 0.2*set.size
		box := vg.Rectangle{Min: vg.Point{X: x - before, Y: y - ascent}, Max: vg.Point{X: x - before + width, Y: y + descent}}
		if strings.Contains(m[3], "rotate") {
			box = vg.Rectangle{Min: vg.Point{X: x - ascent, Y: y + before - width}, Max: vg.Point{X: x + descent, Y: y + before}}
		}
		if j := slices.IndexFunc(boxes, func(other vg.Rectangle) bool { return overlap(box, other) }); j >= 0 {
			t.Fatalf("%q at %v overlaps %q at %v", m[6], box, labels[j][6], boxes[j])
		}
		boxes = append(boxes, box)
	}
	if len(boxes) == 0 {
		t.Fatalf("the figure has no labels")
	}
}

// ticksOf returns the labels that an axis of so many pixels gets.
func ticksOf(a Axis, length vg.Length) (labels []string) {
	p := Panel{X: a}
	x := newCell(&p, p.newPlot(Light), 0).x
	x.fit(length * px)
	for _, tick := range x.ticks {
		labels = append(labels, tick.Label)
	}
	return labels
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
		if got := strings.Join(ticksOf(tc.axis, 400), " "); got != tc.want {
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

func svgOf(t rapid.TB, f *Figure) string {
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
	s := &svgCanvas{}
	s.path(new(pen).polylines([][]vg.Point{segment(10*px, -20.5*px, 9.7*px, -30*px), segment(0, 0, 0, -1.04*px)}))
	if got, want := s.String(), `<path d="m10 20.5-.3 9.5m-9.7-30 0 1"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFontsHaveGreekAndSubscripts(t *testing.T) {
	for _, char := range "αβγσωΩ₀₁₉−≤…∑" {
		if lookUpGlyph(char, labelType.weight).index == 0 || lookUpGlyph(char, panelType.weight).index == 0 {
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

func TestSystemFontsAreFoundByName(t *testing.T) {
	folder := t.TempDir()
	// Every table is one byte off its place, as some are in WenQuanYi.
	tables := int(binary.BigEndian.Uint16(dejavusans.TTF[4:]))
	unaligned := slices.Insert(slices.Clone(dejavusans.TTF), 12+16*tables, 0)
	for record := range slices.Chunk(unaligned[12:12+16*tables], 16) {
		binary.BigEndian.PutUint32(record[8:], binary.BigEndian.Uint32(record[8:])+1)
	}
	for name, content := range map[string][]byte{"wqy-microhei.ttc": unaligned, "wqy-broken.ttc": []byte("no font"), "Other.ttf": dejavusans.TTF} {
		if err := os.WriteFile(filepath.Join(folder, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	fonts := findEastAsianFonts([]string{filepath.Join(folder, "absent"), folder})
	want, err := symbolFont().LoadGlyph(nil, findGlyph('∮', symbolFont()).index, fixed.I(em), nil)
	if got := fonts.outline('∮', nil); err != nil || len(fonts.faces) != 2 || got.Bounds() != want.Bounds() {
		t.Errorf("%d fonts have the name, and the glyph spans %v; want 2 and %v (%v)", len(fonts.faces), got.Bounds(), want.Bounds(), err)
	}
}

type plotterFunc func(draw.Canvas, *plot.Plot)

func (f plotterFunc) Plot(c draw.Canvas, p *plot.Plot) { f(c, p) }

func TestAnotherPlotterDrawsOnSVG(t *testing.T) {
	f := &Figure{Width: 400, Height: 200, Panels: []Panel{{X: Axis{Min: 0, Max: 1}}}}
	f.Plots()[0].Add(plotterFunc(func(c draw.Canvas, _ *plot.Plot) {
		c.Push()
		c.Translate(vg.Point{X: 10 * px, Y: 20 * px})
		c.SetColor(color.NRGBA{R: 255, A: 128})
		var path vg.Path
		path.Move(vg.Point{})
		path.QuadTo(vg.Point{X: px}, vg.Point{X: px, Y: 2 * px})
		path.Close()
		c.Fill(path)
		c.Pop()
	}))
	const want = `<g transform="translate(0 200) translate(10 -20) translate(0 -200)"><path d="m0 200q1 0 1-2l-1 2" fill="#ff0000" fill-opacity="0.5"/></g></g>`
	if got := svgOf(t, f); !strings.Contains(got, want) {
		t.Errorf("the SVG lacks %s:\n%s", want, got)
	}
}
