package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mixwell/mixwell/internal/storage/entry"
)

// ErrSuperseded means that a run's fit was purged or taken up by another
// process, so that nothing the run writes will count.
var ErrSuperseded = errors.New("the fit was removed, or taken up by another process")

// Run is one attempt at a fit. Everything it writes carries its ID, so a
// process that was wrongly thought dead cannot spoil its successor's draws.
type Run struct {
	store   *Store
	fit, id string
	tiles   tileWriter
	// lostDraws is set once some draws could not be saved.
	lostDraws atomic.Bool
	tileCount atomic.Int64

	mu            sync.Mutex
	buffers, idle []*rowBuffer
	// unlisted holds the tiles that are written but have no row yet. Adding
	// their rows together saves a transaction for each.
	unlisted []tileRow
}

type tileRow struct {
	tile
	phase   Phase
	content []byte
}

// Begin starts an attempt at a queued or interrupted fit, and drops the draws
// of any earlier one. It returns ErrNotFound for a fit in any other state.
func (s *Store) Begin(ctx context.Context, fit string) (*Run, error) {
	lease, err := s.Lease(ctx)
	if err != nil {
		return nil, err
	}
	before, err := s.ByID(ctx, fit) // which notices a dead owner
	if err != nil {
		return nil, err
	}
	r := &Run{store: s, fit: fit, id: newID()}
	err = s.transact(ctx, func(tx *sql.Tx) error {
		begun, err := collect(ctx, tx, single[string], `SELECT id FROM fits WHERE id = $1 AND run = $2`, fit, r.id)
		if err != nil || len(begun) > 0 { // an outage lost the answer the first time
			return err
		}
		const ready = `status IN ('queued', 'interrupted') AND cancel = 0`
		if err := discardRun(ctx, tx, fit, ready); err != nil {
			return err
		}
		err = change(ctx, tx, `UPDATE fits SET status = 'running', owner = $1, run = $2, progress = NULL, checksum = NULL, tile_count = NULL
			WHERE id = $3 AND `+ready, lease, r.id, fit)
		if err != nil {
			return err
		}
		if err := execute(ctx, tx, `DELETE FROM tiles WHERE fit = $1`, fit); err != nil {
			return err
		}
		return execute(ctx, tx, `DELETE FROM entries WHERE fit = $1 AND kind IN ($2, $3)`, fit, entry.Output, entry.Cache)
	})
	if err != nil {
		return nil, err
	}
	if before.Run != "" {
		err = s.deleteDiscarded(ctx)
	}
	if err == nil {
		r.tiles, err = s.backend.createTiles(r.id)
	}
	if err != nil {
		return nil, errors.Join(err, r.end(ctx, Interrupted, before.Info, nil))
	}
	return r, nil
}

// Put adds an entry to the run's fit.
func (r *Run) Put(ctx context.Context, e entry.Entry) error { return r.store.Put(ctx, r.fit, e) }

// writeTile stores the bytes that fill writes, with their checksums.
func (r *Run) writeTile(ctx context.Context, phase Phase, t tile, fill func(io.Writer) error) error {
	address, inline, err := r.tiles.write(t.height*t.width*valueSize, func(w io.Writer) error {
		checked := t.newChecksumWriter(r.id, phase, w)
		err := fill(checked)
		t.checksums = checked.sums
		return err
	})
	if err != nil {
		return err
	}
	t.address = address
	r.tileCount.Add(1)
	row := tileRow{t, phase, inline}
	// A row that holds its bytes is listed at once, and any other with the next Report or Finish.
	if inline != nil {
		return r.insert(ctx, r.store.db, []tileRow{row})
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unlisted = append(r.unlisted, row)
	return nil
}

// tilesPerInsert bounds a statement's parameters, which SQLite looks up one by one.
const tilesPerInsert = 16

func (r *Run) insert(ctx context.Context, q querier, rows []tileRow) error {
	for some := range slices.Chunk(rows, tilesPerInsert) {
		values, args := make([]string, len(some)), []any{r.fit, r.id}
		for i, t := range some {
			args = append(args, t.content, t.checksums)
			values[i] = fmt.Sprintf("($1, $2, %d, %d, %d, %d, %d, %d, $%d, $%d)", t.phase, t.chain, t.firstDraw, t.height, t.width, t.address, len(args)-1, len(args))
		}
		const insertion = `INSERT INTO tiles (fit, run, phase, chain, first_draw, height, width, address, content, checksums) VALUES `
		if err := execute(ctx, q, insertion+strings.Join(values, ", ")+` ON CONFLICT DO NOTHING`, args...); err != nil {
			return err
		}
	}
	return nil
}

// listing runs update and lists the tiles written so far, in one transaction.
func (r *Run) listing(ctx context.Context, update func(*sql.Tx) error) error {
	r.mu.Lock()
	rows := r.unlisted
	r.mu.Unlock()
	err := r.store.transact(ctx, func(tx *sql.Tx) error {
		if err := update(tx); err != nil {
			return err
		}
		return r.insert(ctx, tx, rows)
	})
	if err == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.unlisted = r.unlisted[len(rows):]
	}
	return err
}

// Report records how the run is going, and says whether it was asked to stop.
// A run that was wrongly thought dead counts again, unless another has begun.
// Report and Finish are for one goroutine.
func (r *Run) Report(ctx context.Context, info, progress []byte) (cancel bool, err error) {
	var asked int
	err = r.listing(ctx, func(tx *sql.Tx) (err error) {
		asked, err = only(collect(ctx, tx, single[int], `UPDATE fits SET status = 'running', info = $1, progress = $2
			WHERE id = $3 AND run = $4 AND status IN ('running', 'interrupted') RETURNING cancel`, info, progress, r.fit, r.id))
		return err
	})
	if errors.Is(err, entry.ErrNotFound) {
		err = ErrSuperseded
	}
	return asked != 0, err
}

// Finish ends the run. The draws are on disk before the fit is marked done; if
// they cannot be put there, it is marked failed.
func (r *Run) Finish(ctx context.Context, status Status, info, progress []byte) error {
	r.closeBuffers()
	err := r.tiles.close()
	if err == nil && !r.lostDraws.Load() {
		err = Explain(r.end(ctx, status, info, progress))
		if errors.Is(err, ErrSuperseded) {
			return errors.Join(err, r.dropIfUnwanted(ctx))
		}
		if err == nil || len(r.unlisted) == 0 {
			return err
		}
	}
	// The disk is probably full. Dropping the draws makes room to say so.
	r.unlisted, err = nil, errors.Join(err, r.tiles.discard())
	dropping := execute(ctx, r.store.db, `DELETE FROM tiles WHERE run = $1`, r.id)
	return errors.Join(err, dropping, r.end(ctx, Failed, info, progress))
}

// dropIfUnwanted deletes a file that was made just after its run was discarded.
func (r *Run) dropIfUnwanted(ctx context.Context) error {
	fits, err := collect(ctx, r.store.db, single[string], `SELECT id FROM fits WHERE run = $1`, r.id)
	if err != nil || len(fits) > 0 {
		return err
	}
	return r.tiles.discard()
}

func (r *Run) end(ctx context.Context, status Status, info, progress []byte) error {
	sum := sql.NullInt64{Int64: recordChecksum(r.fit, info, progress), Valid: status == Done}
	count := sql.NullInt64{Int64: r.tileCount.Load(), Valid: status == Done}
	err := r.listing(ctx, func(tx *sql.Tx) error {
		if err := r.store.lockNames(ctx, tx); err != nil {
			return err
		}
		err := change(ctx, tx, `UPDATE fits SET status = $1, info = $2, progress = $3, checksum = $4, tile_count = $5, entry_count = `+entryCount+`
			WHERE id = $6 AND run = $7 AND status IN ('running', 'interrupted', $1)`, status, info, progress, sum, count, r.fit, r.id)
		if err != nil || status != Done {
			return err
		}
		return takeName(ctx, tx, r.fit)
	})
	if errors.Is(err, entry.ErrNotFound) {
		return ErrSuperseded
	}
	if err != nil {
		r.store.unrecorded.Store(r.id, true)
		return fmt.Errorf("record the end of the fit: %w", err)
	}
	if status == Done {
		r.store.files.markDone(r.id)
	}
	// The record stands either way; on a full disk it stays in the log for now.
	_ = r.store.backend.checkpoint(ctx)
	return nil
}
