package store

import (
	"context"
	"fmt"
	"io"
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

const valueSize = 8

// tile is some consecutive draws of one chain, stored column after column as
// little-endian float64. Any range of columns is thus one range of bytes.
type tile struct {
	chain, firstDraw, height, width int
	address                         int64
}

// tileWriter puts the bytes of a run's tiles where its backend keeps them.
type tileWriter interface {
	// write stores the size bytes that fill writes. It returns their address, or
	// else the bytes to put in the tile's row.
	write(size int, fill func(io.Writer) error) (address int64, inline []byte, err error)
	// scratchFolder returns where rows may wait for their tile, or "" if nowhere.
	scratchFolder() string
	close() error
	// discard frees the space of a closed writer's tiles.
	discard() error
}

// bytesOf views values as bytes. Every supported processor is little-endian.
func bytesOf(values []float64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*valueSize)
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
// The values go into room, if it is large enough.
func (t *Tiles) Columns(ctx context.Context, first, count int, room []float64) ([][][]float64, error) {
	total := 0
	for _, n := range t.Lengths {
		total += n
	}
	values := room
	if len(room) < count*total {
		values = make([]float64, count*total)
	}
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
