package chart

import (
	"strings"
	"sync"
	"unicode"

	"codeberg.org/go-fonts/dejavu/dejavusans"
	"codeberg.org/go-fonts/liberation/liberationsansbold"
	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
)

// fontFamily lists faces with the metrics of Liberation Sans, which measures
// every label, so that a browser sets the text as wide as the layout expects.
const fontFamily = "Helvetica,Arial,'Liberation Sans',sans-serif"

// em is the size at which glyphs are measured and outlined.
const em = 1024

var (
	regularFont = lazyFont(liberationsansregular.TTF)
	boldFont    = lazyFont(liberationsansbold.TTF)
	symbolFont  = lazyFont(dejavusans.TTF) // has the mathematical signs that Liberation lacks
)

func lazyFont(ttf []byte) func() *sfnt.Font {
	return sync.OnceValue(func() *sfnt.Font {
		parsed, err := sfnt.Parse(ttf)
		if err != nil {
			panic("chart: an embedded font is broken: " + err.Error())
		}
		return parsed
	})
}

// glyph is one character of one font; its advance is in units of the font size.
type glyph struct {
	font    *sfnt.Font
	index   sfnt.GlyphIndex
	advance float64
}

type glyphKey struct {
	char rune
	bold bool
}

var glyphs sync.Map // glyphKey to glyph

func lookUpGlyph(char rune, bold bool) glyph {
	key := glyphKey{char, bold}
	if known, ok := glyphs.Load(key); ok {
		return known.(glyph)
	}
	first := regularFont
	if bold {
		first = boldFont
	}
	if char >= '₀' && char <= '₉' {
		first = symbolFont // Liberation's are tiny and far apart
	}
	for _, load := range []func() *sfnt.Font{first, symbolFont} {
		index, err := load().GlyphIndex(nil, char)
		if err != nil || index == 0 {
			continue
		}
		if advance, err := load().GlyphAdvance(nil, index, fixed.I(em), font.HintingNone); err == nil {
			found := glyph{load(), index, float64(advance) / 64 / em}
			glyphs.Store(key, found)
			return found
		}
	}
	// A browser may still have the character, most likely as a full-width one.
	return glyph{font: first(), advance: 1}
}

// Anchor says which part of a label sits at its position.
type Anchor int

// The anchors.
const (
	Start Anchor = iota
	Middle
	End
)

// lettering is how a label is set.
type lettering struct {
	size    float64
	tone    Tone
	bold    bool
	anchor  Anchor
	upright bool // reads from bottom to top
}

// The type scale.
var (
	titleType = lettering{size: 15, bold: true}
	panelType = lettering{size: 12, bold: true}
	labelType = lettering{size: 12}
	noteType  = lettering{size: 11, tone: Muted}
	tickType  = lettering{size: 10.5, tone: Muted}
)

func (l lettering) at(anchor Anchor) lettering {
	l.anchor = anchor
	return l
}

func (l lettering) turned() lettering {
	l.upright = true
	return l
}

func (l lettering) width(text string) float64 {
	total := 0.0
	for _, char := range text {
		total += lookUpGlyph(char, l.bold).advance
	}
	return total * l.size
}

func (l lettering) widest(texts []string) float64 {
	widest := 0.0
	for _, text := range texts {
		widest = max(widest, l.width(text))
	}
	return widest
}

// fit makes text no wider than room: first by smaller type, then by cutting
// out its middle, since names differ mostly at their ends.
func (l lettering) fit(text string, room float64) (string, lettering) {
	const smallest = 9
	text = printable(text)
	width := l.width(text)
	if width <= room {
		return text, l
	}
	if size := l.size * room / width; size >= smallest {
		l.size = size
		return text, l
	}
	l.size = smallest
	chars := []rune(text)
	head, tail := 0, len(chars)
	for room -= l.width("…"); head < tail; head, tail = head+1, tail-1 {
		if room -= l.width(string(chars[head]) + string(chars[tail-1])); room < 0 {
			break
		}
	}
	return string(chars[:head]) + "…" + string(chars[tail:]), l
}

// halves cuts text that is much too wide for room into two lines. Names seldom have spaces to break at.
func (l lettering) halves(text string, room float64) []string {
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
func (l lettering) wrap(text string, room float64) []string {
	var lines []string
	for word := range strings.FieldsSeq(printable(text)) {
		if last := len(lines) - 1; last >= 0 && l.width(lines[last]+" "+word) <= room {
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
		case unicode.IsSpace(char):
			return ' '
		case !unicode.IsGraphic(char):
			return -1
		}
		return char
	}, text)
}
