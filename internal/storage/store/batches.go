package store

import (
	"context"
	"database/sql"
	"strconv"
	"strings"

	"github.com/mixwell/mixwell/internal/base/lists"
)

// JoinWorkers announces that this process takes jobs, until it leaves or is
// thought dead. It may be repeated.
func (s *Store) JoinWorkers(ctx context.Context) error {
	lease, err := s.Lease(ctx)
	if err != nil {
		return err
	}
	known, err := s.Strings(ctx, `SELECT lease FROM workers WHERE lease = $1`, lease)
	if err != nil || len(known) > 0 {
		return err
	}
	return execute(ctx, s.db, `INSERT INTO workers (lease) VALUES ($1) ON CONFLICT DO NOTHING`, lease)
}

// LeaveWorkers announces that the process with this lease takes no more jobs.
func (s *Store) LeaveWorkers(ctx context.Context, lease string) error {
	err := execute(ctx, s.db, `DELETE FROM workers WHERE lease = $1`, lease)
	return unlessUnavailable(err)
}

// HonourCancel marks a fit as cancelled if its process died after it was asked to stop.
func (s *Store) HonourCancel(ctx context.Context, id string) error {
	return execute(ctx, s.db, `UPDATE fits SET status = 'cancelled' WHERE id = $1 AND status = 'interrupted' AND cancel = 1`, id)
}

// Strings runs a query for one column of text.
func (s *Store) Strings(ctx context.Context, query string, args ...any) ([]string, error) {
	return collect(ctx, s.db, single[string], query, args...)
}

// Workers returns the number of live processes that take jobs.
func (s *Store) Workers(ctx context.Context) (int, error) { return s.prune(ctx, "workers", "lease") }

// prune deletes the rows whose lease has ended, and counts the rest.
func (s *Store) prune(ctx context.Context, table, column string) (live int, err error) {
	leases, err := s.Strings(ctx, `SELECT `+column+` FROM `+table)
	for i := 0; i < len(leases) && err == nil; i++ {
		var alive bool
		alive, err = s.Alive(ctx, leases[i])
		if alive {
			live++
		} else if err == nil {
			err = execute(ctx, s.db, `DELETE FROM `+table+` WHERE `+column+` = $1`, leases[i])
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
	err = execute(ctx, s.db, `INSERT INTO batches (id, owner, input) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, id, lease, input)
	return id, err
}

// BatchInput returns the input of a batch, or ErrNotFound.
func (s *Store) BatchInput(ctx context.Context, id string) ([]byte, error) {
	return only(collect(ctx, s.db, single[[]byte], `SELECT input FROM batches WHERE id = $1`, id))
}

// BatchWanted reports whether a live process still waits for a batch.
func (s *Store) BatchWanted(ctx context.Context, id string) (bool, error) {
	owners, err := s.Strings(ctx, `SELECT owner FROM batches WHERE id = $1`, id)
	if err != nil || len(owners) == 0 {
		return false, err
	}
	return s.Alive(ctx, owners[0])
}

// RemoveBatch deletes a batch with its parts, and those of dead processes.
func (s *Store) RemoveBatch(ctx context.Context, id string) error {
	if err := execute(ctx, s.db, `DELETE FROM batches WHERE id = $1`, id); err != nil {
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
			if err := execute(ctx, tx, `INSERT INTO parts (batch, part, result, failure) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
				batch, part.Number, part.Result, part.Failure); err != nil {
				return err
			}
		}
		return nil
	})
}

// TakeParts returns the outcomes that have come since the last call.
func (s *Store) TakeParts(ctx context.Context, batch string) ([]Part, error) {
	// One statement for both would lose the parts if its answer were lost.
	parts, err := collect(ctx, s.db, func(p *Part) []any { return []any{&p.Number, &p.Result, &p.Failure} },
		`SELECT part, result, failure FROM parts WHERE batch = $1 AND taken = 0`, batch)
	if err != nil || len(parts) == 0 {
		return nil, err
	}
	numbers := lists.Map(parts, func(part Part) string { return strconv.Itoa(part.Number) })
	err = execute(ctx, s.db, `UPDATE parts SET taken = 1 WHERE batch = $1 AND part IN (`+strings.Join(numbers, ", ")+`)`, batch)
	return parts, err
}
