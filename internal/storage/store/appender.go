package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/vec"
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
	held     *rowHolder // nil while no draw is pending
}

// rowHolder keeps the rows of a tile until it is complete. A run's appenders
// pass holders on to each other.
type rowHolder struct {
	rows, columns []float64
	spill         *os.File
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
		if a.held = a.run.takeHolder(); !a.spills {
			a.held.rows = slices.Grow(a.held.rows[:0], a.capacity*len(row))
		}
	}
	if !a.spills {
		a.held.rows = append(a.held.rows, row...)
	} else if err := a.spill(row); err != nil {
		return a.run.spoil(ctx, err)
	}
	if a.pending.height++; a.pending.height == a.capacity {
		return a.Flush(ctx)
	}
	return nil
}

func (a *Appender) spill(row []float64) (err error) {
	h := a.held
	if h.spill == nil {
		if h.spill, err = os.CreateTemp(a.run.tiles.scratchFolder(), "rows-"); err != nil {
			return err
		}
		// Then not even a crash leaves it behind. Windows refuses, until it is closed.
		_ = os.Remove(h.spill.Name())
	}
	_, err = h.spill.WriteAt(bytesOf(row), int64(a.pending.height*len(row)*valueSize))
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
	defer a.run.giveBack(held)
	err := a.run.writeTile(ctx, a.phase, t, func(w io.Writer) error { return held.writeColumns(w, t, a.spills) })
	return a.run.spoil(ctx, err)
}

func (h *rowHolder) writeColumns(w io.Writer, t tile, spilled bool) error {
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
				if _, err := h.spill.ReadAt(bytesOf(h.rows[draw*count:][:count]), int64((draw*t.width+first)*valueSize)); err != nil {
					return err
				}
			}
			vec.Transpose(vec.Rows(columns, t.height), vec.Rows(h.rows, count), t.height, count)
		} else {
			vec.Transpose(vec.Rows(columns, t.height), vec.Rows(h.rows[first:], t.width), t.height, count)
		}
		if _, err := w.Write(bytesOf(columns)); err != nil {
			return err
		}
	}
	return nil
}

func (r *Run) takeHolder() (h *rowHolder) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if last := len(r.idle) - 1; last >= 0 {
		h, r.idle = r.idle[last], r.idle[:last]
		return h
	}
	h = new(rowHolder)
	r.holders = append(r.holders, h)
	return h
}

func (r *Run) giveBack(h *rowHolder) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.idle = append(r.idle, h)
}

func (r *Run) closeHolders() (err error) {
	for _, h := range r.holders {
		if h.spill != nil {
			err = errors.Join(err, h.spill.Close(), remove(h.spill.Name()))
		}
	}
	r.holders, r.idle = nil, nil
	return err
}

// spoil notes that draws were lost to err, if it is not nil.
func (r *Run) spoil(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() == nil {
		r.spoiled.Store(true)
	}
	return fmt.Errorf("save the draws: %w", Explain(err))
}
