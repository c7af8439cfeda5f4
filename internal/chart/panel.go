package chart

import (
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Panel is one pair of axes and the marks drawn between them, in order.
type Panel struct {
	Title    string
	Aside    string // a short remark opposite the title
	Alarm    bool   // the remark reports trouble
	Variable string // for scripts, as data-variable
	X, Y     Axis
	Marks    []Mark
	Beside   []string // written right of the panel, one for each category of Y
	Message  string   // shown in place of the axes and marks

	theme Theme
}

// Add appends marks to the panel.
func (p *Panel) Add(marks ...Mark) { p.Marks = append(p.Marks, marks...) }

func (p *Panel) newPlot(theme Theme) *plot.Plot {
	p.theme = theme
	if p.Message != "" {
		p.X, p.Y = Axis{Hidden: true}, Axis{Hidden: true}
	}
	x, y := p.X.newExtent(), p.Y.newExtent()
	for _, mark := range p.Marks {
		mark.extend(x, y)
	}
	out := plot.New()
	out.BackgroundColor, out.TextHandler, out.Legend = nil, typesetter{}, theme.legend()
	out.Title.Text, out.Title.TextStyle = p.Title, theme.text(panelType, draw.XCenter)
	out.Title.TextStyle.YAlign = draw.YTop
	p.X.apply(&out.X, x, theme, false)
	p.Y.apply(&out.Y, y, theme, true)
	out.Add(p)
	return out
}

// Plot implements plot.Plotter: it draws a grid and the marks, or the message.
func (p *Panel) Plot(c draw.Canvas, axes *plot.Plot) {
	pen := newPen(c, p.theme)
	pen.panel, pen.axes = p, axes
	if p.Message != "" {
		pen.message(p.Message)
		return
	}
	pen.grid()
	for _, mark := range p.Marks {
		mark.paint(pen)
	}
}

func (p *pen) message(message string) {
	p.fill([][]vg.Point{corners(p.Rectangle)}, Style{Tone: Faint, Opacity: 0.45})
	room := p.Size().X - 12*px
	lines := noteType.wrap(message, room)
	lines = lines[:min(len(lines), int(p.Size().Y/noteHeight))]
	top := p.Center().Y + vg.Length(len(lines))*noteHeight/2
	for i, line := range lines {
		p.label(p.Center().X, top-vg.Length(i+1)*noteHeight+4*px, line, noteType, draw.XCenter, room)
	}
}

// grid rules the panel faintly across the axis that carries its values, but not over the axis line.
func (p *pen) grid() {
	x, y, style := &p.axes.X, &p.axes.Y, Style{Tone: Faint, Width: 0.8}
	var lines [][]vg.Point
	if len(p.panel.Y.Categories) == 0 {
		for _, t := range y.Tick.Marker.Ticks(y.Min, y.Max) {
			at := p.y(t.Value)
			if at > p.Min.Y+px && p.ContainsY(at) {
				lines = append(lines, segment(p.Min.X, at, p.Max.X, at))
			}
		}
	} else if len(p.panel.X.Categories) == 0 && !p.panel.Y.NoGrid {
		for _, t := range x.Tick.Marker.Ticks(x.Min, x.Max) {
			lines = append(lines, segment(p.x(t.Value), p.Min.Y+px/2, p.x(t.Value), p.Max.Y))
		}
	}
	p.stroke(lines, style)
}
