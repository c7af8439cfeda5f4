package chart

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	edge         = 10 * px // around the figure
	columnGap    = 16 * px
	rowGap       = 12 * px
	tickLength   = 4 * px
	lineHeight   = 19 * px
	noteHeight   = 15 * px
	titleLeading = 13 * px
	usualPitch   = 24
	leastPitch   = 12 * px
	leastHeight  = 44 * px
)

// layout is a figure with every position decided.
type layout struct {
	*Figure
	size                   vg.Point
	title, subtitle, notes []string
	keys                   [][]plot.Legend // one slice per line
	columns                int
	beside                 vg.Length // the width of what is written right of the panels
	cells                  []*cell
	grid                   vg.Rectangle // all cells, with their labels
}

func arrange(f *Figure) *layout {
	l := &layout{Figure: f, size: vg.Point{X: vg.Length(cmp.Or(f.Width, DefaultWidth)) * px}}
	room := l.size.X - 2*edge
	l.title, l.subtitle = titleType.wrap(f.Title, room), noteType.wrap(f.Subtitle, room)
	for _, note := range f.Notes {
		l.notes = append(l.notes, noteType.wrap(note, room)...)
	}
	l.wrapKeys(room)
	l.grid.Min.X, l.grid.Max.X = edge+lineFor(f.YLabel), l.size.X-edge-columnGap/2
	for _, p := range f.Panels {
		l.beside = min(max(l.beside, labelType.widest(p.Beside)), 0.3*l.size.X)
	}
	if l.beside > 0 {
		l.grid.Max.X -= l.beside + columnGap/2
	}
	l.columns = l.chooseColumns()
	for i, p := range f.Plots() {
		c := newCell(&f.Panels[i], p, 0.42*l.size.X)
		c.area.Max.X = l.grid.Size().X / vg.Length(l.columns)
		l.cells = append(l.cells, c)
	}
	// Heights decide the vertical ticks, whose labels decide the widths, which
	// decide the heights. The second round changes little.
	for range 2 {
		l.placeRows()
		l.alignColumns()
	}
	for _, c := range l.cells {
		c.fitLabels()
	}
	return l
}

// lineFor returns the height of the line that a label takes, if there is one.
func lineFor(label string) vg.Length { return vg.Length(min(len(label), 1)) * lineHeight }

// whole rounds to a pixel, which keeps straight lines crisp.
func whole(length vg.Length) vg.Length { return vg.Length(math.Round(float64(length/px))) * px }

// wrapKeys gives each key a legend of its own, since one of gonum's is a single column.
func (l *layout) wrapKeys(room vg.Length) {
	used := room
	for _, key := range l.Legend {
		legend := l.Theme.legend()
		legend.Left, legend.TextStyle.Handler = true, typesetter{room: room - 22*px}
		legend.Add(key.Label, thumbnail{key, l.Theme})
		width := legend.Rectangle(draw.Canvas{}).Size().X
		if used+width > room {
			l.keys, used = append(l.keys, nil), 0
		}
		legend.XOffs, used = used, used+width+16*px
		l.keys[len(l.keys)-1] = append(l.keys[len(l.keys)-1], legend)
	}
}

func (l *layout) chooseColumns() int {
	n := max(len(l.Panels), 1)
	if l.Columns > 0 {
		return min(l.Columns, n)
	}
	needed := 170 * px
	for _, p := range l.Panels {
		title, rest := 0.85*panelType.width(p.Title), noteType.width(p.Aside)+40*px
		needed = max(needed, min(title+rest, max(title/2+rest, 235*px))) // a long title takes two lines
	}
	most := max(int(l.grid.Size().X/needed), 1)
	if n <= 3 {
		return min(n, most)
	}
	return min(int(math.Ceil(math.Sqrt(float64(n)))), most)
}

// alignColumns has gonum make the panels equally wide, each column behind the widest of its labels.
func (l *layout) alignColumns() {
	plots := make([]*plot.Plot, (len(l.cells)+l.columns-1)/l.columns*l.columns)
	for i, c := range l.cells {
		plots[i] = &c.plot
	}
	rows := slices.Collect(slices.Chunk(plots, l.columns))
	tiles := plot.Align(rows, draw.Tiles{Rows: len(rows), Cols: l.columns, PadX: columnGap}, draw.Canvas{Rectangle: l.grid})
	left := slices.Repeat([]vg.Length{l.size.X}, l.columns)
	for i := range l.cells {
		left[i%l.columns] = min(left[i%l.columns], tiles[i/l.columns][i%l.columns].Min.X)
	}
	for i, c := range l.cells {
		tile := tiles[i/l.columns][i%l.columns]
		data := c.plot.DataCanvas(tile)
		c.area.Min.X, c.area.Max.X = whole(data.Min.X), whole(max(data.Max.X, data.Min.X+8*px))
		c.gutter, c.indent = data.Min.X-left[i%l.columns], tile.Min.X-left[i%l.columns]
	}
}

// heights returns the height that the cell's area would like, and the least it can take.
func (l *layout) heights(c *cell) (liked, least vg.Length) {
	rows, width := vg.Length(c.plot.Y.Max-c.plot.Y.Min), c.area.Size().X
	switch {
	case len(c.Y.Categories) > 0 && l.Square:
		return max(min(width, rows*64*px), rows*leastPitch), rows * leastPitch
	case len(c.Y.Categories) > 0:
		return rows * vg.Length(cmp.Or(c.Y.Pitch, usualPitch)) * px, rows * leastPitch
	case l.Square:
		return min(width, 520*px), leastHeight
	case c.Message != "" && len(l.cells) == 1:
		return 90 * px, leastHeight
	}
	tallest := 320 * px
	if len(l.cells) > l.columns {
		tallest = 170 * px
	}
	return cmp.Or(vg.Length(l.PanelHeight)*px, min(max(0.58*width, 92*px), tallest)), leastHeight
}

// placeRows gives each row the height that its panels need, where gonum's tiles would all have the same.
func (l *layout) placeRows() {
	type row struct{ header, footer, liked, least vg.Length }
	above := edge + vg.Length(len(l.title)+len(l.keys))*lineHeight + vg.Length(len(l.subtitle))*noteHeight
	if above > edge {
		above += 8 * px
	}
	below := lineFor(l.XLabel) + vg.Length(len(l.notes))*noteHeight + vg.Length(min(len(l.notes), 1))*6*px + edge
	var rows []row
	fixed, liked := above+below-rowGap, vg.Length(0)
	for cells := range slices.Chunk(l.cells, l.columns) {
		r := row{header: 4 * px}
		for _, c := range cells {
			cellLiked, cellLeast := l.heights(c)
			header := lineFor(c.title+c.Aside) + titleLeading*vg.Length(len(c.titleLines())-1)
			r = row{max(r.header, header), max(r.footer, whole(c.footer())), max(r.liked, cellLiked), max(r.least, cellLeast)}
		}
		rows = append(rows, r)
		fixed, liked = fixed+r.header+r.footer+rowGap, liked+r.liked
	}
	asked, stretch := vg.Length(l.Height)*px, vg.Length(1)
	if asked > 0 {
		stretch = (asked - fixed) / liked
	}
	l.size.Y = fixed
	for i, r := range rows {
		rows[i].liked = whole(max(r.liked*stretch-px/2, r.least))
		l.size.Y += rows[i].liked
	}
	l.size.Y = max(l.size.Y, asked)
	l.grid.Max.Y = l.size.Y - above
	top := l.grid.Max.Y
	for i, r := range rows {
		for _, c := range l.cells[i*l.columns : min((i+1)*l.columns, len(l.cells))] {
			c.area.Min.Y, c.area.Max.Y = top-r.header-r.liked, top-r.header
			c.y.fit(r.liked)
		}
		top -= r.header + r.liked + r.footer + rowGap
	}
	l.grid.Min.Y = top + rowGap
}
