// Package chart lays out and draws figures: a grid of panels, each with two
// axes and some marks. It knows no statistics.
//
// A figure is plain data. Layout works in pixels (96 to the inch, y downward)
// and paints on a surface: a compact SVG writer, or gonum/plot's PNG and PDF
// canvases. Ranges, clipping, label fitting and the reduction of large marks
// all happen here, so callers pass their numbers as they are, NaN included.
package chart

import (
	"fmt"
	"io"
)

// DefaultWidth is the width in pixels of a figure that does not set one.
const DefaultWidth = 760

// Figure is a grid of panels with a shared title, legend and axis labels.
type Figure struct {
	Title          string
	Subtitle       string
	XLabel, YLabel string   // written once for the whole grid
	Legend         []Key    // above the panels
	Notes          []string // below the panels
	Alt            string   // the text alternative
	Panels         []Panel

	Columns     int     // 0 chooses by the number of panels and the length of their titles
	PanelHeight float64 // 0 chooses by the panels' width
	Square      bool    // panels are as tall as they are wide

	// Width and Height are in pixels; 0 chooses. A figure grows past Height
	// rather than let its labels overlap.
	Width, Height float64
	Theme         Theme
}

// Panel is one pair of axes and the marks drawn between them, in order.
type Panel struct {
	Title    string
	Aside    string // a short remark opposite the title
	Alarm    bool   // the remark reports trouble
	Variable string // for scripts, as data-variable
	X, Y     Axis
	Marks    []Mark
	Message  string // shown in place of the axes and marks
}

// Add appends marks to the panel.
func (p *Panel) Add(marks ...Mark) { p.Marks = append(p.Marks, marks...) }

// Shape is how a legend entry is drawn.
type Shape int

// The shapes of legend entries.
const (
	LineKey Shape = iota
	TickKey       // an upright line
	DotKey
	AreaKey
)

// Key is one entry of a legend.
type Key struct {
	Label string
	Shape Shape
	Style Style
}

// Write draws the figure as "svg", "png" or "pdf".
func (f *Figure) Write(w io.Writer, format string) error {
	switch format {
	case "svg":
		return arrange(f).writeSVG(w)
	case "png":
		return arrange(f).writePNG(w)
	case "pdf":
		return arrange(f).writePDF(w)
	}
	return fmt.Errorf("cannot draw a figure as %q: use svg, png or pdf", format)
}
