package chart

import (
	"bytes"
	"fmt"
	"html"
	"io"
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot/vg"
)

// svgBudget is the size in bytes past which a figure is redrawn more coarsely.
const svgBudget = 450_000

// svgSurface writes SVG without styles, scripts or ids, so that any number of
// figures can be inlined under a strict content security policy. Colours are
// presentation attributes, which every editor reads and Stylesheet overrides.
type svgSurface struct {
	bytes.Buffer
	theme Theme
	x, y  int // the current point of a path, in tenths of a pixel
}

func (l *layout) writeSVG(w io.Writer) error {
	s := &svgSurface{theme: l.Theme}
	for grain := 1.0; grain < 100; {
		s.Reset()
		s.document(l, grain)
		if s.Len() <= svgBudget {
			break
		}
		grain *= max(1.4, math.Sqrt(float64(s.Len())/svgBudget))
	}
	_, err := s.WriteTo(w)
	return err
}

func (s *svgSurface) document(l *layout, grain float64) {
	fmt.Fprintf(s, `<svg xmlns="http://www.w3.org/2000/svg" class="plot" role="img" aria-label="%s" viewBox="0 0 %g %g" width="%[2]g" height="%[3]g" font-family="%s" fill="none" stroke-linejoin="round">`,
		escape(l.Alt), l.width, l.height, fontFamily)
	fmt.Fprintf(s, `<rect width="%g" height="%g" fill="%s"`, l.width, l.height, s.theme.hex(Paper))
	if s.theme == Light {
		s.WriteString(` class="backdrop"`)
	}
	s.WriteString("/>")
	l.paint(s, grain)
	s.WriteString("</svg>\n")
}

func escape(text string) string { return html.EscapeString(printable(text)) }

// paint writes the attributes that colour a "fill" or a "stroke".
func (s *svgSurface) paint(property string, style Style) {
	fmt.Fprintf(s, ` %s="%s"`, property, s.theme.hex(style.Tone))
	if s.theme == Light {
		fmt.Fprintf(s, ` class="%c-%s"`, property[0], palette[style.Tone].class)
	}
	if style.opacity() < 1 {
		fmt.Fprintf(s, ` %s-opacity="%.2g"`, property, style.opacity())
	}
	if style.Chain > 0 {
		fmt.Fprintf(s, ` data-chain="%d"`, style.Chain)
	}
}

func (s *svgSurface) beginPath() {
	s.WriteString(`<path d="`)
	s.x, s.y = 0, 0
}

// step writes the way from the current point to another, in as few bytes as it can.
func (s *svgSurface) step(to vg.Point) {
	x, y := int(math.Round(float64(to.X)*10)), int(math.Round(float64(to.Y)*10))
	s.tenths(x - s.x)
	s.tenths(y - s.y)
	s.x, s.y = x, y
}

func (s *svgSurface) tenths(n int) {
	out := s.AvailableBuffer()
	if n < 0 {
		out, n = append(out, '-'), -n
	} else if s.Bytes()[s.Len()-1] != 'm' {
		out = append(out, ' ')
	}
	if n >= 10 || n == 0 {
		out = strconv.AppendInt(out, int64(n/10), 10)
	}
	if n%10 != 0 {
		out = append(out, '.', byte('0'+n%10))
	}
	s.Write(out)
}

// polylines writes a path's data. After "m", further pairs draw lines.
func (s *svgSurface) polylines(lines [][]vg.Point) {
	s.beginPath()
	for _, line := range lines {
		if len(line) > 0 {
			s.WriteByte('m')
		}
		for _, at := range line {
			s.step(at)
		}
	}
	s.WriteByte('"')
}

func (s *svgSurface) stroke(lines [][]vg.Point, style Style) {
	if len(lines) == 0 {
		return
	}
	s.polylines(lines)
	s.paint("stroke", style)
	fmt.Fprintf(s, ` stroke-width="%.3g"`, style.widthOr(usualLine))
	if dashes := s.theme.dashes(style); dashes != nil {
		fmt.Fprintf(s, ` stroke-dasharray="%s"`, strings.Trim(fmt.Sprint(dashes), "[]"))
	}
	s.WriteString("/>")
}

func (s *svgSurface) fill(polygons [][]vg.Point, style Style) {
	if len(polygons) == 0 {
		return
	}
	s.polylines(polygons)
	s.paint("fill", style)
	s.WriteString("/>")
}

// dots draws each dot as a line of no length with round ends.
func (s *svgSurface) dots(centres []vg.Point, style Style) {
	if len(centres) == 0 {
		return
	}
	s.beginPath()
	for _, at := range centres {
		s.WriteByte('m')
		s.step(at)
		s.WriteString("h0")
	}
	s.WriteByte('"')
	s.paint("stroke", style)
	fmt.Fprintf(s, ` stroke-width="%.3g" stroke-linecap="round"/>`, style.widthOr(usualDot))
}

func (s *svgSurface) text(at vg.Point, text string, l lettering) {
	if l.upright {
		fmt.Fprintf(s, `<text transform="translate(%.1f %.1f) rotate(-90)"`, at.X, at.Y)
	} else {
		fmt.Fprintf(s, `<text x="%.1f" y="%.1f"`, at.X, at.Y)
	}
	fmt.Fprintf(s, ` font-size="%.3g"`, l.size)
	s.paint("fill", Style{Tone: l.tone})
	if l.bold {
		s.WriteString(` font-weight="bold"`)
	}
	if l.anchor != Start {
		fmt.Fprintf(s, ` text-anchor="%s"`, [...]string{Middle: "middle", End: "end"}[l.anchor])
	}
	fmt.Fprintf(s, ">%s</text>", escape(text))
}

func (s *svgSurface) tip(area box, text string) {
	fmt.Fprintf(s, `<rect x="%.0f" y="%.0f" width="%.0f" height="%.0f" pointer-events="all"><title>%s</title></rect>`,
		area.left, area.top, area.width(), area.height(), escape(text))
}

func (s *svgSurface) beginPanel(attributes []attribute) {
	s.WriteString("\n" + `<g class="panel"`)
	for _, a := range attributes {
		fmt.Fprintf(s, ` %s="%s"`, a.name, escape(a.value))
	}
	s.WriteByte('>')
}

func (s *svgSurface) endPanel() { s.WriteString("</g>") }
