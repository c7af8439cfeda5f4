package chart

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"html"
	"image"
	"image/color"
	"image/png"
	"io"
	"math"
	"strconv"
	"strings"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// svgBudget is the size in bytes past which a figure is redrawn more coarsely.
const svgBudget = 450_000

// svgCanvas is a vg.Canvas that writes SVG without styles, scripts or ids, so that
// any number of figures can be inlined under a strict content security policy.
// Colours are presentation attributes, which every editor reads and Stylesheet overrides.
type svgCanvas struct {
	bytes.Buffer
	svgState
	saved         []svgState
	theme         Theme
	height, grain vg.Length
	panelLeft     vg.Length // where the labels of the open panel begin
	x, y          int       // the current point of a path, in tenths of a pixel
}

type svgState struct {
	draw.LineStyle
	groups int // those open, each for a transformation
}

func (l *layout) writeSVG(w io.Writer) error {
	s := &svgCanvas{theme: l.Theme, height: l.size.Y, grain: px}
	backdrop := map[Theme]string{Light: ` class="backdrop"`}[l.Theme]
	for s.Len() == 0 || s.Len() > svgBudget && s.grain < 100*px {
		s.Reset()
		fmt.Fprintf(s, `<svg xmlns="http://www.w3.org/2000/svg" class="plot" role="img" aria-label="%s" viewBox="0 0 %g %g" width="%[2]g" height="%[3]g" `+
			`font-family="%s" fill="none" stroke-linejoin="round"><rect width="%[2]g" height="%[3]g" fill="#%06[5]x"%s/>`,
			escape(l.Alt), l.size.X/px, l.size.Y/px, fontFamily, palette[Paper].rgb[l.Theme], backdrop)
		l.draw(s)
		s.WriteString("</svg>\n")
		s.grain *= vg.Length(max(1.4, math.Sqrt(float64(s.Len())/svgBudget)))
	}
	_, err := s.WriteTo(w)
	return err
}

func escape(text string) string { return html.EscapeString(printable(text)) }

func (s *svgCanvas) SetColor(c color.Color)       { s.Color = c }
func (s *svgCanvas) SetLineWidth(width vg.Length) { s.Width = width }
func (s *svgCanvas) Push()                        { s.saved = append(s.saved, s.svgState) }

func (s *svgCanvas) SetLineDash(dashes []vg.Length, offset vg.Length) {
	s.Dashes, s.DashOffs = dashes, offset
}

func (s *svgCanvas) Pop() {
	last := len(s.saved) - 1
	s.WriteString(strings.Repeat("</g>", s.groups-s.saved[last].groups))
	s.svgState, s.saved = s.saved[last], s.saved[:last]
}

func (s *svgCanvas) Translate(by vg.Point) { s.transform("translate(%g %g)", by.X/px, -by.Y/px) }
func (s *svgCanvas) Rotate(angle float64)  { s.transform("rotate(%g)", -angle*180/math.Pi) }
func (s *svgCanvas) Scale(x, y float64)    { s.transform("scale(%g %g)", x, y) }

// transform acts about gonum's origin, which is the bottom left corner.
func (s *svgCanvas) transform(format string, args ...any) {
	fmt.Fprintf(s, `<g transform="translate(0 %g) %s translate(0 -%[1]g)">`, s.height/px, fmt.Sprintf(format, args...))
	s.groups++
}

// paint writes the attributes that colour a "fill" or a "stroke".
func (s *svgCanvas) paint(property string) {
	c := straight(s.Color)
	s.WriteString(" " + property + `="#` + hex.EncodeToString([]byte{c.R, c.G, c.B}) + `"`)
	if c.A < 255 {
		fmt.Fprintf(s, ` %s-opacity="%.2g"`, property, float64(c.A)/255)
	}
	own, ok := s.Color.(ink)
	if ok && s.theme == Light {
		s.WriteString(` class="` + property[:1] + "-" + palette[own.role.Tone].class + `"`)
	}
	if own.role.Chain > 0 {
		fmt.Fprintf(s, ` data-chain="%d"`, own.role.Chain)
	}
}

// offset writes the way from the current point to another, in as few bytes as it can, and returns that point.
func (s *svgCanvas) offset(to vg.Point) (x, y int) {
	x, y = int(math.Floor(float64(to.X*(10/px))+0.5)), int(math.Floor(float64((s.height-to.Y)*(10/px))+0.5))
	for _, n := range [2]int{x - s.x, y - s.y} {
		out := s.AvailableBuffer()
		if n < 0 {
			out, n = append(out, '-'), -n
		} else if s.Bytes()[s.Len()-1] <= '9' {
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
	return x, y
}

// path writes the start of a path element. After "m", further pairs draw lines.
func (s *svgCanvas) path(path vg.Path) {
	s.WriteString(`<path d="`)
	s.x, s.y = 0, 0
	var start vg.Point
	for i := range path {
		part := &path[i]
		if part.Type == vg.MoveComp || i == 0 {
			s.WriteByte('m')
			start = part.Pos
		} else if part.Type == vg.CurveComp {
			s.WriteByte("qc"[len(part.Control)-1])
		} else if path[i-1].Type == vg.CurveComp {
			s.WriteByte('l')
		}
		switch part.Type {
		case vg.ArcComp: // as chords, none of which strays a tenth of a pixel
			chords := int(math.Abs(part.Angle)*math.Sqrt(float64(2*part.Radius/px))) + 1
			for k := range chords + 1 {
				sin, cos := math.Sincos(part.Start + part.Angle*float64(k)/float64(chords))
				s.x, s.y = s.offset(part.Pos.Add(vg.Point{X: vg.Length(cos), Y: vg.Length(sin)}.Scale(part.Radius)))
			}
		case vg.CloseComp:
			s.x, s.y = s.offset(start)
		default:
			for _, control := range part.Control {
				s.offset(control)
			}
			s.x, s.y = s.offset(part.Pos)
		}
	}
	s.WriteByte('"')
}

func (s *svgCanvas) Stroke(path vg.Path) {
	if s.Width <= 0 {
		return
	}
	s.path(path)
	s.paint("stroke")
	fmt.Fprintf(s, ` stroke-width="%.3g"`, s.Width/px)
	if len(s.Dashes) > 0 {
		s.WriteString(` stroke-dasharray="`)
		for _, dash := range s.Dashes {
			fmt.Fprintf(s, "%g ", dash/px)
		}
		fmt.Fprintf(s, `" stroke-dashoffset="%g"`, s.DashOffs/px)
	}
	s.WriteString("/>")
}

func (s *svgCanvas) Fill(path vg.Path) {
	s.path(path)
	s.paint("fill")
	s.WriteString("/>")
}

// dots draws each disc as a line of no length with round ends, which takes a tenth of the bytes.
func (s *svgCanvas) dots(centres []vg.Point, radius vg.Length) {
	s.WriteString(`<path d="`)
	s.x, s.y = 0, 0
	for _, at := range centres {
		s.WriteByte('m')
		s.x, s.y = s.offset(at)
		s.WriteString("h0")
	}
	s.WriteByte('"')
	s.paint("stroke")
	fmt.Fprintf(s, ` stroke-width="%.3g" stroke-linecap="round"/>`, 2*radius/px)
}

func (s *svgCanvas) FillString(face font.Face, at vg.Point, text string) {
	s.text(at, text, face.Font, draw.XLeft, 0)
}

var anchors = map[draw.XAlignment]string{draw.XCenter: ` text-anchor="middle"`, draw.XRight: ` text-anchor="end"`}

// text leaves the alignment to the viewer, whose font may be another.
func (s *svgCanvas) text(at vg.Point, text string, f font.Font, align draw.XAlignment, angle float64) {
	if angle != 0 {
		fmt.Fprintf(s, `<text transform="translate(%.1f %.1f) rotate(%.4g)"`, at.X/px, (s.height-at.Y)/px, -angle*180/math.Pi)
	} else {
		fmt.Fprintf(s, `<text x="%.1f" y="%.1f"`, at.X/px, (s.height-at.Y)/px)
	}
	s.paint("fill")
	if f.Weight > xfont.WeightMedium {
		s.WriteString(` font-weight="bold"`)
	}
	fmt.Fprintf(s, ` font-size="%.3g"%s>%s</text>`, f.Size/px, anchors[align], escape(text))
}

func (s *svgCanvas) DrawImage(r vg.Rectangle, picture image.Image) {
	var encoded bytes.Buffer
	_ = png.Encode(&encoded, picture) // fails only for an empty picture
	fmt.Fprintf(s, `<image %s preserveAspectRatio="none" href="data:image/png;base64,%s"/>`, s.place(r), base64.StdEncoding.EncodeToString(encoded.Bytes()))
}

func (s *svgCanvas) place(r vg.Rectangle) string {
	return fmt.Sprintf(`x="%.0f" y="%.0f" width="%.0f" height="%.0f"`, r.Min.X/px, (s.height-r.Max.Y)/px, r.Size().X/px, r.Size().Y/px)
}

// beginPanel opens a group whose attributes tell a page's script how to turn pixels back into values.
func (s *svgCanvas) beginPanel(c *cell) {
	s.panelLeft = c.area.Min.X - c.gutter
	fmt.Fprintf(s, "\n"+`<g class="panel" data-box="%g %g %g %g"`, c.area.Min.X/px, (s.height-c.area.Max.Y)/px, c.area.Size().X/px, c.area.Size().Y/px)
	if c.Variable != "" {
		fmt.Fprintf(s, ` data-variable="%s"`, escape(c.Variable))
	}
	for i, a := range []*ruler{&c.x, &c.y} {
		if a.Hidden || len(a.Categories) > 0 {
			continue
		}
		fmt.Fprintf(s, ` data-%c="%g %g"`, "xy"[i], a.axis.Min, a.axis.Max)
		if a.Log {
			fmt.Fprintf(s, ` data-%c-log="true"`, "xy"[i])
		}
		if a.Brush != "" {
			fmt.Fprintf(s, ` data-%c-brush="%s"`, "xy"[i], escape(a.Brush))
		}
	}
	s.WriteByte('>')
}
