package chart

import (
	"cmp"
	"math"
	"strings"
	"unicode"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

// lettering is how a label is set.
type lettering struct {
	size   vg.Length
	tone   Tone
	weight xfont.Weight
}

// The type scale.
var (
	titleType = lettering{size: 15 * px, weight: xfont.WeightBold}
	panelType = lettering{size: 12 * px, weight: xfont.WeightBold}
	labelType = lettering{size: 12 * px}
	noteType  = lettering{size: 11 * px, tone: Muted}
	tickType  = lettering{size: 10.5 * px, tone: Muted}
)

func (l lettering) font() font.Font { return font.Font{Size: l.size, Weight: l.weight} }

func (t Theme) text(l lettering, align text.XAlignment) text.Style {
	return text.Style{Color: t.ink(Style{Tone: l.tone}), Font: l.font(), XAlign: align, Handler: typesetter{}}
}

// typesetter is a text.Handler that sets one line in this package's fonts.
type typesetter struct {
	room vg.Length // if above 0, the width into which text is fitted
	// gonum shrinks a plot until its labels lie within its canvas, which would put
	// it out of line with its neighbours. A label may overhang by reporting no size.
	noWidth, noHeight bool
}

// A line has its size above the baseline, and a third of it below. Small letters are centred a third above.
const descent = 1.0 / 3

func (typesetter) Cache() *font.Cache         { return font.DefaultCache }
func (typesetter) Lines(line string) []string { return []string{line} }

func (typesetter) Extents(f font.Font) font.Extents {
	return font.Extents{Ascent: f.Size, Descent: descent * f.Size, Height: (1 + descent) * f.Size}
}

func (t typesetter) Box(line string, f font.Font) (width, height, depth vg.Length) {
	if !t.noWidth {
		width = lettering{size: f.Size, weight: f.Weight}.width(line)
	}
	if t.room > 0 {
		width = min(width, t.room)
	}
	if t.noHeight {
		return width, 0, 0
	}
	return width, f.Size, descent * f.Size
}

// Draw keeps text as text in SVG. Elsewhere it draws outlines, because gonum's
// PDF canvas garbles every character outside one code page.
func (t typesetter) Draw(c vg.Canvas, line string, style text.Style, at vg.Point) {
	if line == "" {
		return
	}
	line, l := lettering{size: style.Font.Size, weight: style.Font.Weight}.fit(line, cmp.Or(t.room, math.MaxFloat64))
	sin, cos := math.Sincos(style.Rotation)
	along, up := vg.Point{X: vg.Length(cos), Y: vg.Length(sin)}, vg.Point{X: vg.Length(-sin), Y: vg.Length(cos)}
	at = at.Add(up.Scale(vg.Length(style.YAlign) * (1 + descent) * style.Font.Size))
	c.SetColor(style.Color)
	if svg, ok := underlying(c).(*svgCanvas); ok {
		svg.text(at, line, l.font(), style.XAlign, style.Rotation)
		return
	}
	c.Fill(l.outline(line, at.Add(along.Scale(vg.Length(style.XAlign)*l.width(line))), along, up))
}

func (l lettering) width(text string) (width vg.Length) {
	for _, char := range text {
		width += lookUpGlyph(char, l.weight).advance
	}
	return width * l.size
}

func (l lettering) widest(texts []string) (widest vg.Length) {
	for _, text := range texts {
		widest = max(widest, l.width(text))
	}
	return widest
}

// fit makes text no wider than room: first by smaller type, then by cutting
// out its middle, since names differ mostly at their ends.
func (l lettering) fit(text string, room vg.Length) (string, lettering) {
	const smallest = 9 * px
	text = printable(text)
	width := l.width(text)
	if width <= room {
		return text, l
	}
	l.size = max(l.size*room/width, smallest)
	if l.size > smallest {
		return text, l
	}
	chars := []rune(text)
	head, tail := 0, len(chars)
	for room -= l.width("…"); head < tail; head, tail = head+1, tail-1 {
		room -= l.width(string(chars[head]) + string(chars[tail-1]))
		if room < 0 {
			break
		}
	}
	return string(chars[:head]) + "…" + string(chars[tail:]), l
}

// halves cuts text that is much too wide for room into two lines. Names seldom have spaces to break at.
func (l lettering) halves(text string, room vg.Length) []string {
	chars := []rune(text)
	if 0.85*l.width(text) <= room || len(chars) < 16 {
		return []string{text}
	}
	middle := len(chars) / 2
	cut := middle
	for at := middle - len(chars)/8; at <= middle+len(chars)/8; at++ {
		if strings.ContainsRune(" :_,", chars[at-1]) && (cut == middle || at <= middle) {
			cut = at
		}
	}
	return []string{string(chars[:cut]), string(chars[cut:])}
}

// wrap breaks text at spaces into lines no wider than room, where it can.
func (l lettering) wrap(text string, room vg.Length) []string {
	var lines []string
	for word := range strings.FieldsSeq(printable(text)) {
		last := len(lines) - 1
		if last >= 0 && l.width(lines[last]+" "+word) <= room {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// printable removes what XML cannot hold or a reader cannot see.
func printable(text string) string {
	return strings.Map(func(char rune) rune {
		switch {
		case char >= ' ' && char <= '~':
		case unicode.IsSpace(char):
			return ' '
		case !unicode.IsGraphic(char):
			return -1
		}
		return char
	}, text)
}
