// Package chart lays out and draws figures: a grid of gonum plots under one
// title and legend. It knows no statistics.
//
// A [Panel] becomes a *plot.Plot whose Plotter is the panel itself, with this
// package's Ticker and text Handler. Ranges, clipping, label fitting and the
// reduction of large marks all happen here, so callers pass their numbers as
// they are, NaN included.
package chart

import (
	"fmt"
	"io"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
)

// px is a CSS pixel, the unit of every size that is given as a plain number.
const px = vg.Inch / 96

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

	plots []*plot.Plot
}

// Plots returns the plot of each panel. They are made once, so the panels must
// be complete, and what a caller adds to the plots is drawn with the figure.
func (f *Figure) Plots() []*plot.Plot {
	for i := len(f.plots); i < len(f.Panels); i++ {
		f.plots = append(f.plots, f.Panels[i].newPlot(f.Theme))
	}
	return f.plots
}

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
