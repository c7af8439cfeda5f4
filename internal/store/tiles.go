package store

import (
	"context"
	"fmt"
	"slices"
	"unsafe"
)

// Phase separates warm-up from the draws that count.
type Phase int

// The phases of a chain.
const (
	Sampling Phase = iota
	Warmup
)

const (
	valueSize = 8
	// A tile is about tileValues large, so that it stays in the processor's
	// cache while it is filled, but holds leastHeight draws unless that would
	// pass mostTileValues, so that a wide fit has few tiles to visit per column.
	tileValues     = 1 << 17
	leastHeight    = 24
	mostHeight     = 2040
	mostTileValues = 1 << 22
)

// tile is some consecutive draws of one chain, stored column after column as
// little-endian float64. Any range of columns is thus one range of bytes.
type tile struct {
	chain, firstDraw, height, width int
	address                         int64
}

// tileWriter puts the bytes of a run's tiles where its backend keeps them.
type tileWriter interface {
	// write returns the address of content, or else the bytes to put in its row.
	write(content []byte) (address int64, inline []byte, err error)
	close() error
	// discard frees the space of a closed writer's tiles.
	discard() error
}

// bytesOf views values as bytes. Every supported processor is little-endian.
func bytesOf(values []float64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*valueSize)
}

// Appender stores the draws of one phase of one chain. Each chain may have its
// own goroutine.
type Appender struct {
	run      *Run
	phase    Phase
	pending  tile
	capacity int
	values   []float64
}

// Appender returns an appender for draws of width values each.
func (r *Run) Appender(phase Phase, chain, width int) *Appender {
	capacity := min(max(tileValues/max(width, 1), leastHeight), mostHeight)
	// An odd number of cache lines between columns spreads them over the cache's sets.
	capacity = (capacity - 8) | 8
	capacity = max(min(capacity&^7, mostTileValues/max(width, 1)), 1)
	return &Appender{run: r, phase: phase, pending: tile{chain: chain, width: width}, capacity: capacity}
}

// Append adds one draw: the first width values of row.
func (a *Appender) Append(ctx context.Context, row []float64) error {
	if a.values == nil {
		a.values = make([]float64, a.capacity*a.pending.width)
	}
	values, at, stride := a.values, a.pending.height, a.capacity
	for _, x := range row[:a.pending.width] {
		values[at] = x
		at += stride
	}
	if a.pending.height++; a.pending.height == a.capacity {
		return a.Flush(ctx)
	}
	return nil
}

// Len returns the number of draws appended.
func (a *Appender) Len() int { return a.pending.firstDraw + a.pending.height }

// Flush makes the draws so far visible to readers. It must follow the last Append.
func (a *Appender) Flush(ctx context.Context) error {
	t := a.pending
	if t.height == 0 {
		return nil
	}
	if t.height < a.capacity {
		for column := 1; column < t.width; column++ {
			copy(a.values[column*t.height:], a.values[column*a.capacity:][:t.height])
		}
	}
	a.pending.firstDraw, a.pending.height = t.firstDraw+t.height, 0
	address, inline, err := a.run.tiles.write(bytesOf(a.values[:t.height*t.width]))
	if err == nil {
		_, err = a.run.store.db.ExecContext(ctx, `INSERT INTO tiles (fit, run, phase, chain, first_draw, height, width, address, content)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
			a.run.fit, a.run.id, a.phase, t.chain, t.firstDraw, t.height, t.width, address, inline)
	}
	if err != nil {
		if ctx.Err() == nil {
			a.run.spoiled.Store(true)
		}
		return fmt.Errorf("save the draws: %w", err)
	}
	return nil
}

// Tiles reads one phase of a run, as far as it had come when Tiles was called.
type Tiles struct {
	// Lengths is the number of draws in each chain.
	Lengths []int
	// Width is the number of columns, or 0 if there are no draws.
	Width int

	backend backend
	run     string
	phase   Phase
	tiles   []tile
}

// Tiles opens one phase of a run that has at least the given number of chains.
func (s *Store) Tiles(ctx context.Context, run string, phase Phase, chains int) (*Tiles, error) {
	tiles, err := collect(ctx, s.db, func(t *tile) []any { return []any{&t.chain, &t.firstDraw, &t.height, &t.width, &t.address} },
		`SELECT chain, first_draw, height, width, address FROM tiles WHERE run = $1 AND phase = $2 ORDER BY chain, first_draw`, run, phase)
	if err != nil {
		return nil, err
	}
	if len(tiles) > 0 {
		chains = max(chains, tiles[len(tiles)-1].chain+1)
	}
	t := &Tiles{Lengths: make([]int, chains), backend: s.backend, run: run, phase: phase, tiles: tiles}
	for _, tile := range tiles {
		t.Lengths[tile.chain] += tile.height
		t.Width = tile.width
	}
	return t, nil
}

// Columns reads count columns from first on, as values[column][chain][draw].
func (t *Tiles) Columns(ctx context.Context, first, count int) ([][][]float64, error) {
	total := 0
	for _, n := range t.Lengths {
		total += n
	}
	values := make([]float64, count*total)
	chains := make([][]float64, count*len(t.Lengths))
	for i := range chains {
		n := t.Lengths[i%len(t.Lengths)]
		chains[i], values = values[:n:n], values[n:]
	}
	columns := make([][][]float64, count)
	for i := range columns {
		columns[i] = slices.Clip(chains[i*len(t.Lengths):][:len(t.Lengths)])
	}
	if total == 0 {
		return columns, nil
	}
	if first < 0 || first+count > t.Width {
		return nil, fmt.Errorf("read columns %d to %d of draws that have %d", first+1, first+count, t.Width)
	}
	return columns, t.backend.readTiles(ctx, t, t.tiles, first, count, func(tile tile, content []byte) {
		for i, column := range columns {
			copy(bytesOf(column[tile.chain][tile.firstDraw:][:tile.height]), content[i*tile.height*valueSize:])
		}
	})
}

// Rows passes each draw of a chain to visit, in order. The row is reused.
func (t *Tiles) Rows(ctx context.Context, chain int, visit func(row []float64) error) error {
	row := make([]float64, t.Width)
	var values []float64
	for i, current := range t.tiles {
		if current.chain != chain {
			continue
		}
		size := current.height * t.Width
		values = slices.Grow(values[:0], size)[:size]
		err := t.backend.readTiles(ctx, t, t.tiles[i:i+1], 0, t.Width, func(_ tile, content []byte) { copy(bytesOf(values), content) })
		for draw := 0; draw < current.height && err == nil; draw++ {
			for column := range row {
				row[column] = values[column*current.height+draw]
			}
			err = visit(row)
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}
