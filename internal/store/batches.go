package store

import (
	"context"
	"database/sql"
)

// JoinWorkers announces that this process takes jobs, until leave is called or
// it dies.
func (s *Store) JoinWorkers(ctx context.Context) (leave func() error, err error) {
	lease, err := s.Lease(ctx)
	if err != nil {
		return nil, err
	}
	leave = func() error {
		return change(context.WithoutCancel(ctx), s.db, `DELETE FROM workers WHERE lease = $1`, lease)
	}
	return leave, change(ctx, s.db, `INSERT INTO workers (lease) VALUES ($1)`, lease)
}

// Workers returns the number of live processes that take jobs.
func (s *Store) Workers(ctx context.Context) (int, error) { return s.prune(ctx, "workers", "lease") }

// prune deletes the rows whose lease has ended, and counts the rest.
func (s *Store) prune(ctx context.Context, table, column string) (live int, err error) {
	leases, err := collect(ctx, s.db, single[string], `SELECT `+column+` FROM `+table)
	for i := 0; i < len(leases) && err == nil; i++ {
		var alive bool
		if alive, err = s.Alive(ctx, leases[i]); alive {
			live++
		} else if err == nil {
			_, err = s.db.ExecContext(ctx, `DELETE FROM `+table+` WHERE `+column+` = $1`, leases[i])
		}
	}
	return live, err
}

// CreateBatch records the input of a computation in many parts, and returns its
// ID. The batch lasts until it is removed or this process dies.
func (s *Store) CreateBatch(ctx context.Context, input []byte) (string, error) {
	lease, err := s.Lease(ctx)
	if err != nil {
		return "", err
	}
	id := newID()
	return id, change(ctx, s.db, `INSERT INTO batches (id, owner, input) VALUES ($1, $2, $3)`, id, lease, input)
}

// BatchInput returns the input of a batch, or ErrNotFound.
func (s *Store) BatchInput(ctx context.Context, id string) ([]byte, error) {
	return only(collect(ctx, s.db, single[[]byte], `SELECT input FROM batches WHERE id = $1`, id))
}

// BatchWanted reports whether a live process still waits for a batch.
func (s *Store) BatchWanted(ctx context.Context, id string) (bool, error) {
	owners, err := collect(ctx, s.db, single[string], `SELECT owner FROM batches WHERE id = $1`, id)
	if err != nil || len(owners) == 0 {
		return false, err
	}
	return s.Alive(ctx, owners[0])
}

// RemoveBatch deletes a batch with its parts, and those of dead processes.
func (s *Store) RemoveBatch(ctx context.Context, id string) error {
	if err := change(ctx, s.db, `DELETE FROM batches WHERE id = $1`, id); err != nil {
		return err
	}
	_, err := s.prune(ctx, "batches", "owner")
	return err
}

// Part is the outcome of one part of a batch: a result, or the text of an error.
type Part struct {
	Number          int
	Result, Failure []byte
}

// PutParts records the outcomes of parts. If a part has one already, the first stands.
func (s *Store) PutParts(ctx context.Context, batch string, parts ...Part) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		for _, part := range parts {
			if _, err := tx.ExecContext(ctx, `INSERT INTO parts (batch, part, result, failure) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
				batch, part.Number, part.Result, part.Failure); err != nil {
				return err
			}
		}
		return nil
	})
}

// TakeParts returns the outcomes that have come since the last call.
func (s *Store) TakeParts(ctx context.Context, batch string) ([]Part, error) {
	return collect(ctx, s.db, func(p *Part) []any { return []any{&p.Number, &p.Result, &p.Failure} },
		`UPDATE parts SET taken = 1 WHERE batch = $1 AND taken = 0 RETURNING part, result, failure`, batch)
}
