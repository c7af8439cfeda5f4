package chart

import (
	"cmp"
	"math"
	"slices"
)

// Spacing, in pixels.
const (
	edge         = 10 // around the figure
	columnGap    = 16
	rowGap       = 12
	tickLength   = 4
	tickGap      = tickLength + 3 // from an axis to its labels
	lineHeight   = 17
	noteHeight   = 15
	titleLeading = 13
	keyWidth     = 22
	usualPitch   = 24
	leastPitch   = 12
	leastHeight  = 44
)

// box is a rectangle in pixels.
type box struct{ left, top, right, bottom float64 }

func (b box) width() float64  { return b.right - b.left }
func (b box) height() float64 { return b.bottom - b.top }

// cell is a panel with its place in the figure.
type cell struct {
	*Panel
	x, y           scale
	xTicks, yTicks []tick
	area           box     // between the axes
	gutter         float64 // left of the area
	footer         float64 // below the area
	turned         bool    // the horizontal axis has upright category names
}

// layout is a figure with every position decided.
type layout struct {
	*Figure
	width, height   float64
	title, subtitle []string
	notes           []string
	keys            [][]Key // one slice per line
	columns         int
	cells           []cell
	grid            box // all cells, with their labels
}

func arrange(f *Figure) *layout {
	l := &layout{Figure: f, width: cmp.Or(f.Width, DefaultWidth)}
	room := l.width - 2*edge
	l.title, l.subtitle = titleType.wrap(f.Title, room), noteType.wrap(f.Subtitle, room)
	for _, note := range f.Notes {
		l.notes = append(l.notes, noteType.wrap(note, room)...)
	}
	l.wrapKeys(room)
	l.grid = box{left: edge + lineFor(f.YLabel), top: edge + l.headerHeight(), right: l.width - edge - columnGap/2}
	l.columns = l.chooseColumns()
	for i := range f.Panels {
		l.cells = append(l.cells, newCell(&f.Panels[i]))
	}
	// Heights decide the vertical ticks, whose labels decide the widths, which
	// decide the heights. Gutters only ever grow, so a few rounds settle it.
	l.placeColumns()
	for range 2 {
		l.placeRows()
		l.placeColumns()
	}
	for i := range l.cells {
		c := &l.cells[i]
		c.xTicks = c.x.ticks(tickType.width, 56)
	}
	l.height = math.Ceil(max(l.grid.bottom+l.footerHeight(), f.Height))
	return l
}

func newCell(p *Panel) cell {
	x, y := p.X.newExtent(), p.Y.newExtent()
	for _, mark := range p.Marks {
		mark.extend(x, y)
	}
	return cell{Panel: p, x: newScale(&p.X, x), y: newScale(&p.Y, y)}
}

// lineFor returns the height of the line that a label takes, if there is one.
func lineFor(label string) float64 {
	if label == "" {
		return 0
	}
	return lineHeight + 2
}

func (l *layout) headerHeight() float64 {
	height := float64(len(l.title)*(lineHeight+3) + len(l.subtitle)*noteHeight + len(l.keys)*(lineHeight+1))
	if height > 0 {
		height += 8
	}
	return height
}

func (l *layout) footerHeight() float64 {
	return lineFor(l.XLabel) + float64(len(l.notes)*noteHeight+min(len(l.notes), 1)*6) + edge
}

func (k Key) width() float64 { return keyWidth + noteType.width(k.Label) + 14 }

func (l *layout) wrapKeys(room float64) {
	used := math.Inf(1)
	for _, key := range l.Legend {
		if used += key.width(); used > room {
			l.keys, used = append(l.keys, nil), key.width()
		}
		l.keys[len(l.keys)-1] = append(l.keys[len(l.keys)-1], key)
	}
}

func (l *layout) chooseColumns() int {
	n := max(len(l.Panels), 1)
	if l.Columns > 0 {
		return min(l.Columns, n)
	}
	needed := 170.0
	for _, p := range l.Panels {
		title, rest := 0.85*panelType.width(p.Title), noteType.width(p.Aside)+40
		needed = max(needed, min(title+rest, max(title/2+rest, 235))) // a long title takes two lines
	}
	most := max(int(l.grid.width()/needed), 1)
	if n <= 3 {
		return min(n, most)
	}
	return min(int(math.Ceil(math.Sqrt(float64(n)))), most)
}

// neededGutter returns the width of what stands left of the cell's area.
func (c *cell) neededGutter(figureWidth float64) float64 {
	labels := 0.0
	switch {
	case c.Message != "" || c.Y.Hidden || c.Y.Quiet:
	case len(c.Y.Categories) > 0:
		labels = min(labelType.widest(c.Y.Categories), 0.42*figureWidth) + tickGap
	default:
		for _, t := range c.yTicks {
			labels = max(labels, tickType.width(t.label)+tickGap)
		}
	}
	return max(labels, 2) + lineFor(c.Y.Label)
}

func (l *layout) placeColumns() {
	gutters := make([]float64, l.columns)
	for i := range l.cells {
		c := &l.cells[i]
		gutters[i%l.columns] = max(gutters[i%l.columns], c.gutter, c.neededGutter(l.width))
	}
	free := l.grid.width() - columnGap*float64(l.columns-1)
	for _, gutter := range gutters {
		free -= gutter
	}
	width := max(free/float64(l.columns), 8)
	left := 0.0
	for i := range l.cells {
		c := &l.cells[i]
		if i%l.columns == 0 {
			left = l.grid.left
		}
		c.gutter = gutters[i%l.columns]
		c.area.left = math.Round(left + c.gutter)
		c.area.right = math.Round(left + c.gutter + width)
		c.x.from, c.x.to = c.area.left, c.area.right
		left += c.gutter + width + columnGap
	}
}

// measureFooter finds the height of what stands below the cell's area.
func (c *cell) measureFooter() {
	const longestUpright = 170
	c.footer = lineFor(c.X.Label)
	widest := labelType.widest(c.X.Categories)
	c.turned = widest+6 > c.area.width()/float64(max(len(c.X.Categories), 1))
	switch {
	case c.X.Hidden || c.X.Quiet:
	case c.turned:
		c.footer += min(widest, longestUpright) + tickGap
	default:
		c.footer += tickGap + 11
	}
}

// heights returns the height that the cell's area would like, and the least it can take.
func (l *layout) heights(c *cell) (liked, least float64) {
	rows := math.Abs(c.y.hi - c.y.lo)
	switch {
	case len(c.Y.Categories) > 0 && l.Square:
		return max(min(c.area.width(), rows*64), rows*leastPitch), rows * leastPitch
	case len(c.Y.Categories) > 0:
		return rows * cmp.Or(c.Y.Pitch, usualPitch), rows * leastPitch
	case l.Square:
		return min(c.area.width(), 520), leastHeight
	case c.Message != "" && len(l.cells) == 1:
		return 90, leastHeight
	}
	tallest := 320.0
	if len(l.cells) > l.columns {
		tallest = 170
	}
	return cmp.Or(l.PanelHeight, min(max(0.58*c.area.width(), 92), tallest)), leastHeight
}

func (l *layout) placeRows() {
	type row struct{ header, footer, liked, least float64 }
	var rows []row
	fixed, liked := l.grid.top+l.footerHeight()-rowGap, 0.0
	for cells := range slices.Chunk(l.cells, l.columns) {
		r := row{header: 4}
		for i := range cells {
			c := &cells[i]
			c.measureFooter()
			cellLiked, cellLeast := l.heights(c)
			r = row{max(r.header, lineFor(c.Title+c.Aside)+titleLeading*float64(len(c.titleLines())-1)), max(r.footer, c.footer), max(r.liked, cellLiked), max(r.least, cellLeast)}
		}
		rows = append(rows, r)
		fixed, liked = fixed+r.header+r.footer+rowGap, liked+r.liked
	}
	stretch := 1.0
	if l.Height > 0 {
		stretch = (l.Height - fixed) / liked
	}
	top := l.grid.top
	for i, r := range rows {
		height := math.Floor(max(r.liked*stretch, r.least))
		for j := i * l.columns; j < min((i+1)*l.columns, len(l.cells)); j++ {
			l.cells[j].placeRow(math.Floor(top+r.header), height)
		}
		top += r.header + height + r.footer + rowGap
	}
	l.grid.bottom = max(top-rowGap, l.grid.top)
}

func (c *cell) placeRow(top, height float64) {
	c.area.top, c.area.bottom = top, top+height
	c.y.from, c.y.to = c.area.bottom, c.area.top
	if len(c.Y.Categories) > 0 {
		c.y.from, c.y.to = c.y.to, c.y.from
	}
	c.yTicks = c.y.ticks(func(string) float64 { return tickType.size }, 28)
}
