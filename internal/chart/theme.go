package chart

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Theme chooses the colours of a figure.
type Theme int

// The themes. A Light figure that is inlined in a page follows the page's
// colour scheme, through Stylesheet; the others keep their colours.
const (
	Light Theme = iota
	Dark
	Grey
)

// Tone is a role that the theme turns into a colour.
type Tone uint8

// The tones. Series and Ramp give the rest.
const (
	Ink     Tone = iota // text and observed data
	Muted               // axes and secondary text
	Faint               // grid lines and backgrounds
	Paper               // the background
	Primary             // estimates
	Accent              // what an estimate is held against
	Trouble             // the only red
	firstSeries
	firstRamp = firstSeries + seriesCount
	toneCount = firstRamp + RampSteps
)

const seriesCount = 8

// RampSteps is the number of tones in the sequential ramp.
const RampSteps = 6

// Series returns the tone of the i-th chain or fit, counting from 0.
func Series(i int) Tone { return firstSeries + Tone(i%seriesCount) }

// Ramp returns step i of a sequential ramp, from 0 to RampSteps-1.
func Ramp(i int) Tone { return firstRamp + Tone(i) }

// palette holds each tone's class and its colour in each theme. The series
// are Okabe and Ito's colour-blind-safe set without its red, completed from
// Paul Tol's; the ramp samples viridis.
var palette = [toneCount]struct {
	class string
	rgb   [3]uint32
}{
	Ink:         {"ink", [3]uint32{0x1c2128, 0xe6e9ee, 0x000000}},
	Muted:       {"muted", [3]uint32{0x5c6672, 0xa0a9b5, 0x555555}},
	Faint:       {"faint", [3]uint32{0xe7eaee, 0x2d343e, 0xe6e6e6}},
	Paper:       {"paper", [3]uint32{0xffffff, 0x15191f, 0xffffff}},
	Primary:     {"primary", [3]uint32{0x0b66a3, 0x62b0ea, 0x606060}},
	Accent:      {"accent", [3]uint32{0xc97f00, 0xf0b03c, 0x202020}},
	Trouble:     {"trouble", [3]uint32{0xcf222e, 0xff6b6b, 0x000000}},
	firstSeries: {"s1", [3]uint32{0x0072b2, 0x4ba3e3, 0x1a1a1a}},
	{"s2", [3]uint32{0xe69f00, 0xf0b03c, 0x555555}},
	{"s3", [3]uint32{0x009e73, 0x2fc49a, 0x808080}},
	{"s4", [3]uint32{0xcc79a7, 0xdd93bd, 0xa8a8a8}},
	{"s5", [3]uint32{0x56b4e9, 0xa5dcfa, 0x383838}},
	{"s6", [3]uint32{0x332288, 0x9a8cf0, 0x6a6a6a}},
	{"s7", [3]uint32{0x999933, 0xc9c95e, 0x949494}},
	{"s8", [3]uint32{0x777777, 0xb0b0b0, 0xbcbcbc}},
	{"r1", [3]uint32{0x440154, 0x8550b0, 0x101010}},
	{"r2", [3]uint32{0x414487, 0x5a6cc0, 0x383838}},
	{"r3", [3]uint32{0x2a788e, 0x3593ad, 0x5c5c5c}},
	{"r4", [3]uint32{0x22a884, 0x26b890, 0x808080}},
	{"r5", [3]uint32{0x7ad151, 0x7ad151, 0xa4a4a4}},
	{"r6", [3]uint32{0xe3cf1c, 0xfde725, 0xc4c4c4}},
}

// Style is how a mark is painted.
type Style struct {
	Tone    Tone
	Width   float64 // of a line, or a dot's diameter, in pixels; 0 is the usual one
	Opacity float64 // 0 is opaque, like 1
	Dashed  bool
	Chain   int // from 1; for scripts, as data-chain
}

func (s Style) opacity() float64 { return cmp.Or(s.Opacity, 1) }

const (
	usualLine = 1.4
	usualDot  = 4
)

// ink is a colour that remembers its role, which the SVG canvas writes as a class.
type ink struct {
	color.NRGBA
	role Style
}

func (t Theme) ink(s Style) ink {
	rgb := palette[s.Tone].rgb[t]
	return ink{color.NRGBA{R: uint8(rgb >> 16), G: uint8(rgb >> 8), B: uint8(rgb), A: uint8(math.Round(255 * s.opacity()))}, s}
}

// line returns how a style strokes. Greys alone tell few series apart, so the
// grey theme also dashes them, except hairlines, which are too jagged.
func (t Theme) line(s Style) draw.LineStyle {
	line := draw.LineStyle{Color: t.ink(s), Width: vg.Length(cmp.Or(s.Width, usualLine)) * px}
	if s.Dashed {
		line.Dashes = []vg.Length{4 * px, 3 * px}
	} else if t == Grey && s.Tone >= firstSeries && s.Tone < firstRamp && line.Width > px {
		line.Dashes = [][]vg.Length{nil, {6 * px, 2 * px}, {2 * px, 2 * px}, {7 * px, 2 * px, 2 * px, 2 * px}}[(s.Tone-firstSeries)%4]
	}
	return line
}

func (t Theme) legend() plot.Legend {
	return plot.Legend{TextStyle: t.text(noteType, draw.XLeft), ThumbnailWidth: 17 * px, Padding: 4 * px, YPosition: draw.PosBottom, Top: true}
}

// Stylesheet returns the CSS that makes inlined figures fit their container
// and follow the page's color-scheme. Figures look right without it. It also
// gives the page the chains' colours, as --chain-1 and so on.
func Stylesheet() string {
	var b strings.Builder
	b.WriteString("svg.plot{max-width:100%;height:auto}\nsvg.plot .backdrop{fill:none}\n")
	for _, entry := range palette {
		both := fmt.Sprintf("light-dark(#%06x,#%06x)", entry.rgb[Light], entry.rgb[Dark])
		fmt.Fprintf(&b, "svg.plot .f-%[1]s{fill:%[2]s}svg.plot .s-%[1]s{stroke:%[2]s}\n", entry.class, both)
	}
	for chain := range seriesCount {
		rgb := palette[Series(chain)].rgb
		fmt.Fprintf(&b, ":root{--chain-%d:light-dark(#%06x,#%06x)}\n", chain+1, rgb[Light], rgb[Dark])
	}
	return b.String()
}
