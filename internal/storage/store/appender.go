package store

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/mixwell/mixwell/internal/base/wholefile"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/storage/entry"
)

const (
	// A tile has about tileValues, but holds leastHeight draws unless that would
	// pass mostTileValues, so that a wide fit has few tiles to visit per column.
	tileValues     = 1 << 16
	leastHeight    = 24
	mostHeight     = 2040
	mostTileValues = 1 << 22
	// Rows of more than spilledWidth wait for their tile in a file and not in
	// memory, and it may then as well hold spilledHeight of them.
	spilledWidth  = 5000
	spilledHeight = 48
)

// Appender stores the draws of one phase of one chain. Each chain may have its
// own goroutine.
type Appender struct {
	run      *Run
	pending  tile
	phase    Phase
	capacity int
	spills   bool
	held     *rowBuffer // nil while no draw is pending
}

// rowBuffer keeps the rows of a tile until it is complete. A run's appenders
// pass buffers on to each other.
type rowBuffer struct {
	rows, columns []float64
	spill         *wholefile.Scratch
}

// Appender returns an appender for draws of width values each.
func (r *Run) Appender(phase Phase, chain, width int) *Appender {
	spills, height := width > spilledWidth && r.tiles.scratchFolder() != "", leastHeight
	if spills {
		height = spilledHeight
	}
	across := max(width, 1)
	capacity := max(min(max(tileValues/across, height), mostHeight, mostTileValues/across), 1)
	return &Appender{run: r, phase: phase, pending: tile{chain: chain, width: width}, capacity: capacity, spills: spills}
}

// Append adds one draw: the first width values of row.
func (a *Appender) Append(ctx context.Context, row []float64) error {
	row = row[:a.pending.width]
	if a.held == nil {
		a.held = a.run.takeBuffer()
		if !a.spills {
			a.held.rows = slices.Grow(a.held.rows[:0], a.capacity*len(row))
		}
	}
	if !a.spills {
		a.held.rows = append(a.held.rows, row...)
	} else if err := a.spill(row); err != nil {
		return a.run.noteLoss(ctx, err)
	}
	a.pending.height++
	if a.pending.height == a.capacity {
		return a.Flush(ctx)
	}
	return nil
}

func (a *Appender) spill(row []float64) (err error) {
	h := a.held
	if h.spill == nil {
		h.spill, err = wholefile.NewScratch(a.run.tiles.scratchFolder())
		if err != nil {
			return err
		}
	}
	_, err = h.spill.WriteAt(entry.Bytes(row), int64(a.pending.height*len(row)*valueSize))
	return err
}

// Flush stores the draws so far. Readers see them after the run's next Report,
// or its Finish. It must follow the last Append.
func (a *Appender) Flush(ctx context.Context) error {
	t, held := a.pending, a.held
	if t.height == 0 {
		return nil
	}
	a.pending.firstDraw, a.pending.height, a.held = t.firstDraw+t.height, 0, nil
	defer a.run.releaseBuffer(held)
	err := a.run.writeTile(ctx, a.phase, t, func(w io.Writer) error { return held.writeColumns(w, t, a.spills) })
	return a.run.noteLoss(ctx, err)
}

func (h *rowBuffer) writeColumns(w io.Writer, t tile, spilled bool) error {
	// Rows become columns in blocks that stay in cache. Larger ones take fewer reads.
	block := tileValues / 4
	if spilled {
		block = tileValues
	}
	step := min(max(block/t.height, 1), t.width)
	h.columns = slices.Grow(h.columns[:0], step*t.height)
	for first := 0; first < t.width; first += step {
		count := min(step, t.width-first)
		columns := h.columns[:count*t.height]
		if spilled {
			h.rows = slices.Grow(h.rows[:0], len(columns))[:len(columns)]
			for draw := range t.height {
				if _, err := h.spill.ReadAt(entry.Bytes(h.rows[draw*count:][:count]), int64((draw*t.width+first)*valueSize)); err != nil {
					return err
				}
			}
			vec.Transpose(vec.Rows(columns, t.height), vec.Rows(h.rows, count), t.height, count)
		} else {
			vec.Transpose(vec.Rows(columns, t.height), vec.Rows(h.rows[first:], t.width), t.height, count)
		}
		if _, err := w.Write(entry.Bytes(columns)); err != nil {
			return err
		}
	}
	return nil
}

func (r *Run) takeBuffer() (h *rowBuffer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	last := len(r.idle) - 1
	if last >= 0 {
		h, r.idle = r.idle[last], r.idle[:last]
		return h
	}
	h = new(rowBuffer)
	r.buffers = append(r.buffers, h)
	return h
}

func (r *Run) releaseBuffer(h *rowBuffer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.idle = append(r.idle, h)
}

func (r *Run) closeBuffers() {
	for _, h := range r.buffers {
		if h.spill != nil {
			h.spill.Close()
		}
	}
	r.buffers, r.idle = nil, nil
}

// noteLoss notes that draws were lost to err, if it is not nil.
func (r *Run) noteLoss(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() == nil {
		r.lostDraws.Store(true)
	}
	return fmt.Errorf("save the draws: %w", Explain(err))
}
