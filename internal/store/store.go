// Package store keeps a workspace's fits in SQLite or PostgreSQL.
//
// The schema and the queries are the same for both. What differs is behind the
// backend interface: where the bytes of the draws live, and how a dead process
// is noticed.
package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"github.com/pressly/goose/v3"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Version is the format of the workspaces that this build writes: the number
// of its last migration.
const Version = 1

// Errors that callers tell apart.
var (
	ErrNotFound  = errors.New("not found")
	ErrNameTaken = errors.New("the name is taken")
	ErrTooNew    = errors.New("made by a newer version of mixwell")
)

// backend is what SQLite and PostgreSQL do differently.
type backend interface {
	dialect() goose.Dialect
	hasTable(ctx context.Context, name string) (bool, error)
	// exclusively runs change while no other process changes the schema.
	exclusively(ctx context.Context, change func() error) error
	// migrate calls up, with the settings that only this database has around it.
	migrate(ctx context.Context, up func() error) error
	// settle makes committed transactions survive a power cut.
	settle(ctx context.Context) error
	// keepSpare sets space aside, with which the workspace opens on a full disk.
	keepSpare()

	// hold keeps a lease alive until release is called or the process dies.
	hold(ctx context.Context, lease string) (release func() error, err error)
	alive(ctx context.Context, lease string) (bool, error)

	createTiles(run string) (tileWriter, error)
	// readTiles passes visit the given columns of each tile.
	readTiles(ctx context.Context, t *Tiles, tiles []tile, first, count int, visit func(tile, []byte)) error
	// sweepTiles frees the draws of every run that the function does not list.
	sweepTiles(inUse func() ([]string, error)) error
}

// Store is an open workspace. It is safe for concurrent use, and several
// processes may have the same workspace open.
type Store struct {
	db      *sql.DB
	backend backend

	mu      sync.Mutex
	lease   string
	release func() error
	// unrecorded holds the runs of this process whose end could not be written down.
	unrecorded sync.Map
}

// Open opens the PostgreSQL workspace at url or, if that is empty, the SQLite
// one in folder. It creates or upgrades the workspace as needed, and refuses
// one from a newer version without changing it.
func Open(ctx context.Context, folder, url string) (*Store, error) {
	open, place := openSQLite, folder
	if url != "" {
		open, place = openPostgres, url
	}
	s, err := open(place)
	if err != nil {
		return nil, err
	}
	if err := s.upgrade(ctx); err != nil {
		return nil, errors.Join(err, s.db.Close())
	}
	s.backend.keepSpare()
	return s, nil
}

func (s *Store) upgrade(ctx context.Context) error {
	version, err := s.version(ctx)
	if err != nil || version == Version {
		return err
	}
	if version > Version {
		return fmt.Errorf("%w (format %d; this one reads up to %d): upgrade mixwell to open it", ErrTooNew, version, Version)
	}
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(s.backend.dialect(), s.db, files)
	if err != nil {
		return err
	}
	return s.Exclusively(ctx, func() error {
		return s.backend.migrate(ctx, func() error {
			_, err := provider.Up(ctx)
			return err
		})
	})
}

// version reads goose's table directly, because goose would create it.
func (s *Store) version(ctx context.Context) (version int, err error) {
	if found, err := s.backend.hasTable(ctx, goose.DefaultTablename); err != nil || !found {
		return 0, err
	}
	err = s.db.QueryRowContext(ctx, `SELECT coalesce(max(version_id), 0) FROM `+goose.DefaultTablename).Scan(&version)
	return version, err
}

// Close ends this process's lease and closes the database.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var err error
	if s.release != nil {
		err, s.release = s.release(), nil
	}
	return errors.Join(err, s.db.Close())
}

// DB returns the database, which the job queue shares.
func (s *Store) DB() *sql.DB { return s.db }

// Postgres reports whether the workspace is in PostgreSQL.
func (s *Store) Postgres() bool { return s.backend.dialect() == goose.DialectPostgres }

// Exclusively runs a change of the schema while no other process makes one.
func (s *Store) Exclusively(ctx context.Context, change func() error) error {
	return s.backend.exclusively(ctx, change)
}

// Lease returns the name under which this process works. Other processes see
// it as Alive until the store is closed or the process dies.
func (s *Store) Lease(ctx context.Context) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lease == "" {
		lease := newID()
		release, err := s.backend.hold(ctx, lease)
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
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback() // the error that matters is the one from work
		return err
	}
	return tx.Commit()
}

// change runs a statement that must affect a row, and returns ErrNotFound otherwise.
func change(ctx context.Context, q querier, query string, args ...any) error {
	result, err := q.ExecContext(ctx, query, args...)
	if err != nil {
		return err
	}
	n, err := result.RowsAffected()
	if err == nil && n == 0 {
		return ErrNotFound
	}
	return err
}

// collect runs a query; fields says where each row's columns go in a T.
func collect[T any](ctx context.Context, q querier, fields func(*T) []any, query string, args ...any) (all []T, err error) {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for rows.Next() {
		var item T
		if err := rows.Scan(fields(&item)...); err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, rows.Err()
}

// single is the fields function of a query with one column.
func single[T any](item *T) []any { return []any{item} }

// only returns the one result of a query, or ErrNotFound.
func only[T any](all []T, err error) (T, error) {
	if err == nil && len(all) == 0 {
		err = ErrNotFound
	}
	if err != nil {
		var none T
		return none, err
	}
	return all[0], nil
}
