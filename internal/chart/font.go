package chart

import (
	"sync"
	"sync/atomic"

	"codeberg.org/go-fonts/dejavu/dejavusans"
	"codeberg.org/go-fonts/liberation/liberationsansbold"
	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/vg"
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
		parsed, _ := sfnt.Parse(ttf) // embedded, and parsed by the tests
		return parsed
	})
}

// glyph is one character of one font, or of none; its advance is in units of the font size.
type glyph struct {
	font    *sfnt.Font
	index   sfnt.GlyphIndex
	advance vg.Length
}

func findGlyph(char rune, fonts ...*sfnt.Font) *glyph {
	for _, f := range fonts {
		index, _ := f.GlyphIndex(nil, char)
		if advance, err := f.GlyphAdvance(nil, index, fixed.I(em), font.HintingNone); err == nil && index != 0 {
			return &glyph{f, index, vg.Length(advance) / 64 / em}
		}
	}
	return &glyph{font: regularFont(), advance: 1} // a browser or a system font most likely has it at full width
}

// glyphs caches the characters up to the mathematical signs, regular and bold.
var glyphs [2][0x2300]atomic.Pointer[glyph]

// lookUpGlyph asks the embedded fonts alone, so that a figure has one layout on every system.
func lookUpGlyph(char rune, weight font.Weight) *glyph {
	cache, first := &glyphs[0], regularFont
	if weight > font.WeightMedium {
		cache, first = &glyphs[1], boldFont
	}
	if int(char) >= len(cache) {
		return findGlyph(char, first(), symbolFont())
	}
	if char >= '₀' && char <= '₉' {
		first = symbolFont // Liberation's are tiny and far apart
	}
	if cache[char].Load() == nil {
		cache[char].Store(findGlyph(char, first(), symbolFont()))
	}
	return cache[char].Load()
}

// outline traces a line of text from a point on its baseline. Along and up are unit vectors.
func (l lettering) outline(line string, at, along, up vg.Point) (path vg.Path) {
	place := func(p fixed.Point26_6) vg.Point {
		return at.Add(along.Scale(vg.Length(p.X)).Sub(up.Scale(vg.Length(p.Y))).Scale(l.size / 64 / em))
	}
	var buffer sfnt.Buffer
	for _, char := range line {
		g := lookUpGlyph(char, l.weight)
		pieces, _ := g.font.LoadGlyph(&buffer, g.index, fixed.I(em), nil) // a glyph without an outline leaves a gap
		if g.index == 0 {
			pieces = systemFonts().outline(char, pieces)
		}
		for _, piece := range pieces {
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
		at = at.Add(along.Scale(g.advance * l.size))
	}
	return path
}
