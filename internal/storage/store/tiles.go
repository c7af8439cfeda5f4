package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/mixwell/mixwell/internal/storage/entry"
)

// Phase separates warm-up from the draws that count.
type Phase int

// The phases of a chain.
const (
	Sampling Phase = iota
	Warmup
)

var phases = []Phase{Sampling, Warmup}

const valueSize = 8

// tile is some consecutive draws of one chain, stored column after column as
// little-endian float64. Any range of columns is thus one range of bytes.
type tile struct {
	chain, firstDraw, height, width int
	address                         int64
	checksums                       []byte // of each block; nil in a tile of format 1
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

// Tiles reads one phase of a run, as far as it had come when Tiles was called.
type Tiles struct {
	// Lengths is the number of draws in each chain.
	Lengths []int
	// Width is the number of columns, or 0 if there are no draws.
	Width int

	store *Store
	run   string
	phase Phase
	tiles []tile
}

// Tiles opens one phase of a run that has at least the given number of chains.
func (s *Store) Tiles(ctx context.Context, run string, phase Phase, chains int) (*Tiles, error) {
	tiles, err := collect(ctx, s.db, func(t *tile) []any {
		return []any{&t.chain, &t.firstDraw, &t.height, &t.width, &t.address, &t.checksums}
	}, `SELECT chain, first_draw, height, width, address, checksums FROM tiles WHERE run = $1 AND phase = $2 ORDER BY chain, first_draw`, run, phase)
	if err != nil {
		return nil, err
	}
	t := &Tiles{Lengths: make([]int, chains), store: s, run: run, phase: phase, tiles: tiles}
	whole := true
	if phase == Sampling { // once is enough, since the count covers both phases
		whole, err = only(collect(ctx, s.db, single[bool],
			`SELECT count(*) = 0 FROM fits WHERE run = $1 AND tile_count <> (SELECT count(*) FROM tiles WHERE run = $1)`, run))
		if err != nil {
			return nil, err
		}
	}
	for i := 0; i < len(tiles) && whole; i++ {
		whole = t.extend(tiles[i])
	}
	if !whole {
		return nil, t.damaged(ctx, "some draws are missing from the database, or out of place")
	}
	return t, nil
}

// mostChains and mostWidth are far beyond any fit. They keep a damaged row from
// asking for all the memory there is.
const (
	mostChains = 1 << 16
	mostWidth  = 1 << 24
)

// extend counts a tile's draws, and reports whether it follows on from those before.
func (t *Tiles) extend(next tile) bool {
	if next.chain < 0 || next.chain >= mostChains || next.width < 0 || next.width > mostWidth ||
		next.height < 1 || next.height > mostTileValues || next.height*next.width > max(mostTileValues, next.width) {
		return false
	}
	for len(t.Lengths) <= next.chain {
		t.Lengths = append(t.Lengths, 0)
	}
	follows := next.firstDraw == t.Lengths[next.chain] && (t.Width == 0 || t.Width == next.width)
	t.Lengths[next.chain] += next.height
	t.Width = next.width
	return follows
}

// Stamp returns a text that changes whenever something writes to the draws of a
// run. Results that were computed under another stamp may hide damage.
func (s *Store) Stamp(ctx context.Context, run string) (string, error) {
	return s.backend.stamp(ctx, run)
}

func (t *Tiles) damaged(ctx context.Context, problem string) error {
	return t.store.nameDamage(ctx, "run", t.run, Damage{Kind: Draws, Problem: problem})
}

// read passes visit the given columns of each tile, once it has checked the
// blocks that hold them.
func (t *Tiles) read(ctx context.Context, tiles []tile, first, count int, visit func(tile, []byte)) error {
	block := blockWidth(t.Width)
	from, to := first/block*block, min((first+count+block-1)/block*block, t.Width)
	problem := ""
	err := t.store.backend.readTiles(ctx, t, tiles, from, to-from, func(current tile, content []byte) {
		size := current.height * valueSize
		if len(content) == (to-from)*size && (current.checksums == nil || current.matches(t.run, t.phase, from, content)) {
			visit(current, content[(first-from)*size:][:count*size])
		} else if problem == "" {
			problem = fmt.Sprintf("%s %d to %d of chain %d do not match their checksum",
				[]string{Sampling: "draws", Warmup: "warm-up draws"}[t.phase], current.firstDraw+1, current.firstDraw+current.height, current.chain+1)
		}
	})
	if damage, ok := errors.AsType[*Damage](err); ok {
		problem = damage.Problem
	}
	if problem != "" {
		return t.damaged(ctx, problem)
	}
	return err
}

// readWhole passes use the checked bytes of one tile.
func (t *Tiles) readWhole(ctx context.Context, which tile, use func(content []byte) error) error {
	var failure error
	err := t.read(ctx, []tile{which}, 0, t.Width, func(_ tile, content []byte) { failure = use(content) })
	return cmp.Or(err, failure, ctx.Err())
}

// eachTile passes visit every tile of a run, with its checked bytes.
func (s *Store) eachTile(ctx context.Context, run string, visit func(Phase, tile, []byte) error) error {
	for _, phase := range phases {
		t, err := s.Tiles(ctx, run, phase, 0)
		for i := 0; err == nil && i < len(t.tiles); i++ {
			err = t.readWhole(ctx, t.tiles[i], func(content []byte) error { return visit(phase, t.tiles[i], content) })
		}
		if err != nil {
			return err
		}
	}
	return nil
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
	return columns, t.read(ctx, t.tiles, first, count, func(tile tile, content []byte) {
		for i, column := range columns {
			copy(entry.Bytes(column[tile.chain][tile.firstDraw:][:tile.height]), content[i*tile.height*valueSize:])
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
		err := t.read(ctx, t.tiles[i:i+1], 0, t.Width, func(_ tile, content []byte) { copy(entry.Bytes(values), content) })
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
