// Package store keeps a workspace's fits in SQLite or PostgreSQL.
//
// The schema and the queries are the same for both. What differs is behind the
// backend interface: where the bytes of the draws live, and how a dead process
// is noticed.
package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"github.com/pressly/goose/v3"

	"github.com/mixwell/mixwell/internal/storage/entry"
)

// ErrTooNew is matched by the error for a workspace or backup of a later format.
var ErrTooNew = errors.New("made by a newer version of mixwell")

// backend is what SQLite and PostgreSQL do differently.
type backend interface {
	dialect() goose.Dialect
	hasTable(ctx context.Context, name string) (bool, error)
	// exclusively runs change while no other process changes the schema.
	exclusively(ctx context.Context, change func() error) error
	// migrate calls up, with the settings that only this database has around it.
	migrate(ctx context.Context, up func() error) error
	// checkpoint makes committed transactions survive a power cut.
	checkpoint(ctx context.Context) error
	// keepSpare sets space aside, with which the workspace opens on a full disk.
	keepSpare()

	// holdLease keeps a lease alive until release is called or the process dies.
	holdLease(ctx context.Context, lease string) (release func() error, err error)
	alive(ctx context.Context, lease string) (bool, error)

	createTiles(run string) (tileWriter, error)
	// readTiles passes visit the given columns of each tile.
	readTiles(ctx context.Context, t *Tiles, tiles []tile, first, count int, visit func(tile, []byte)) error
	// stamp changes whenever something writes to the draws of a run.
	stamp(ctx context.Context, run string) (string, error)
}

// Store is an open workspace. It is safe for concurrent use, and several
// processes may have the same workspace open.
type Store struct {
	db      *database
	backend backend
	files   *runFiles
	// readOnly is why the workspace cannot be changed, if it cannot.
	readOnly error
	// pinned keeps a database in memory alive.
	pinned *sql.Conn

	mu      sync.Mutex
	lease   string
	release func() error
	// unrecorded holds the runs of this process whose end could not be written down.
	unrecorded sync.Map
}

// Open opens the PostgreSQL workspace at url or, if that is empty, the SQLite
// one in folder. It creates or upgrades the workspace as needed, and refuses
// one from a newer version without changing it. A folder that cannot be written
// to, if only for lack of space, is opened [Store.ReadOnly].
func Open(ctx context.Context, folder, url string) (*Store, error) {
	if url != "" {
		return openWritable(ctx, openPostgres, url)
	}
	folder, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	s, err := openWritable(ctx, openSQLite, folder)
	for _, readOnly := range []error{ErrReadOnly, ErrDiskFull} {
		if errors.Is(err, readOnly) && Exists(folder) {
			s, err = openReadOnly(ctx, folder, readOnly)
			return s, Explain(err)
		}
	}
	return s, err
}

func openWritable(ctx context.Context, open func(string) (*Store, error), place string) (*Store, error) {
	s, err := open(place)
	if err != nil {
		return nil, Explain(err)
	}
	if err := s.upgrade(ctx); err != nil {
		return nil, errors.Join(Explain(err), s.db.Close())
	}
	s.backend.keepSpare()
	return s, nil
}

// Close ends this process's lease and closes the database.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var err error
	if s.release != nil {
		err, s.release = s.release(), nil
	}
	if s.pinned != nil {
		err, s.pinned = errors.Join(err, s.pinned.Close()), nil
	}
	return errors.Join(err, s.db.Close())
}

// DB returns the database, which the job queue shares.
func (s *Store) DB() *sql.DB { return s.db.DB }

// Postgres reports whether the workspace is in PostgreSQL.
func (s *Store) Postgres() bool { return s.backend.dialect() == goose.DialectPostgres }

// Exclusively runs a change of the schema while no other process makes one.
func (s *Store) Exclusively(ctx context.Context, change func() error) error {
	if s.readOnly != nil {
		return s.readOnly
	}
	return s.backend.exclusively(ctx, change)
}

// Lease returns the name under which this process works. Other processes see
// it as Alive until the store is closed or the process dies.
func (s *Store) Lease(ctx context.Context) (string, error) {
	if s.readOnly != nil {
		return "", s.readOnly
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lease == "" {
		lease := newID()
		release, err := s.backend.holdLease(ctx, lease)
		if err != nil {
			return "", fmt.Errorf("take a lease on the workspace: %w", err)
		}
		s.lease, s.release = lease, release
	}
	return s.lease, nil
}

// Alive reports whether the process that took a lease still holds it.
func (s *Store) Alive(ctx context.Context, lease string) (bool, error) {
	return s.backend.alive(ctx, lease)
}

func newID() string { return strings.ToLower(rand.Text()) }

// querier is a database or a transaction.
type querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

func (s *Store) transact(ctx context.Context, work func(*sql.Tx) error) error {
	if s.readOnly != nil {
		return s.readOnly
	}
	return s.db.retrying(ctx, func() error {
		tx, err := s.db.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		if err := work(tx); err != nil {
			_ = tx.Rollback() // the error that matters is the one from work
			return err
		}
		return tx.Commit()
	})
}

// execute runs a statement, whether or not it affects any row.
func execute(ctx context.Context, q querier, query string, args ...any) error {
	_, err := q.ExecContext(ctx, query, args...)
	return err
}

// change runs a statement that must affect a row, and returns ErrNotFound otherwise.
func change(ctx context.Context, q querier, query string, args ...any) error {
	result, err := q.ExecContext(ctx, query, args...)
	if err != nil {
		return err
	}
	n, err := result.RowsAffected()
	if err == nil && n == 0 {
		return entry.ErrNotFound
	}
	return err
}

// change is the function of that name, outside a transaction.
func (s *Store) change(ctx context.Context, query string, args ...any) error {
	if s.readOnly != nil {
		return s.readOnly
	}
	return change(ctx, s.db, query, args...)
}

// collect runs a query; fields says where each row's columns go in a T.
func collect[T any](ctx context.Context, q querier, fields func(*T) []any, query string, args ...any) (all []T, err error) {
	err = retryingOn(ctx, q, func() error {
		all = nil
		return eachRow(ctx, q, query, args, func(rows *sql.Rows) error {
			all = append(all, *new(T))
			return rows.Scan(fields(&all[len(all)-1])...)
		})
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

func eachRow(ctx context.Context, q querier, query string, args []any, scan func(*sql.Rows) error) error {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	for err == nil && rows.Next() {
		err = scan(rows)
	}
	return cmp.Or(err, rows.Err(), rows.Close())
}

// single is the fields function of a query with one column.
func single[T any](item *T) []any { return []any{item} }

// only returns the one result of a query, or ErrNotFound.
func only[T any](all []T, err error) (T, error) {
	if err == nil && len(all) == 0 {
		err = entry.ErrNotFound
	}
	if err != nil {
		var none T
		return none, err
	}
	return all[0], nil
}
