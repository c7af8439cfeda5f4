package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync/atomic"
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
	// spoiled is set once some draws could not be saved.
	spoiled atomic.Bool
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
		err := change(ctx, tx, `UPDATE fits SET status = 'running', owner = $1, run = $2, progress = NULL
			WHERE id = $3 AND status IN ('queued', 'interrupted') AND cancel = 0`, lease, r.id, fit)
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `DELETE FROM tiles WHERE fit = $1`, fit); err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `DELETE FROM entries WHERE fit = $1 AND kind IN ($2, $3)`, fit, Output, Cache)
		return err
	})
	if err != nil {
		return nil, err
	}
	if before.Run != "" {
		err = s.sweep(ctx)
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
func (r *Run) Put(ctx context.Context, entry Entry) error { return r.store.Put(ctx, r.fit, entry) }

// Report records how the run is going, and says whether it was asked to stop.
func (r *Run) Report(ctx context.Context, info, progress []byte) (cancel bool, err error) {
	asked, err := only(collect(ctx, r.store.db, single[int], `UPDATE fits SET info = $1, progress = $2
		WHERE id = $3 AND run = $4 AND status = 'running' RETURNING cancel`, info, progress, r.fit, r.id))
	if errors.Is(err, ErrNotFound) {
		err = ErrSuperseded
	}
	return asked != 0, err
}

// Finish ends the run. The draws are on disk before the fit is marked done; if
// they cannot be put there, it is marked failed.
func (r *Run) Finish(ctx context.Context, status Status, info, progress []byte) error {
	err := r.tiles.close()
	if err != nil || r.spoiled.Load() {
		// The disk is probably full. Dropping the draws makes room to say so.
		status, err = Failed, errors.Join(err, r.tiles.discard())
		_, dropping := r.store.db.ExecContext(ctx, `DELETE FROM tiles WHERE run = $1`, r.id)
		err = errors.Join(err, dropping)
	}
	return errors.Join(err, r.end(ctx, status, info, progress))
}

func (r *Run) end(ctx context.Context, status Status, info, progress []byte) error {
	err := change(ctx, r.store.db, `UPDATE fits SET status = $1, info = $2, progress = $3
		WHERE id = $4 AND run = $5 AND status IN ('running', 'interrupted')`, status, info, progress, r.fit, r.id)
	if errors.Is(err, ErrNotFound) {
		return ErrSuperseded
	}
	if err != nil {
		r.store.unrecorded.Store(r.id, true)
		return fmt.Errorf("record the end of the fit: %w", err)
	}
	// The record stands either way; on a full disk it stays in the log for now.
	_ = r.store.backend.settle(ctx)
	return nil
}
