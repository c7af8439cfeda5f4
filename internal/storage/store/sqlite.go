package store

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the database/sql driver
)

const (
	databaseFile = "mixwell.db"
	drawsFolder  = "draws"
	doneFolder   = "done"
	locksFolder  = "locks"
	// leastPageSize is the size of the smallest SQLite database that is not empty.
	leastPageSize = 512
)

// sqliteBackend keeps each run's tiles in a file beside the database: through
// SQLite every byte would be written twice, to the log and then to the
// database, and reading one column would walk a whole blob. A lease is a file
// lock, which the system drops the moment its process dies.
type sqliteBackend struct {
	db     *sql.DB
	folder string
}

// Exists reports whether folder holds a SQLite workspace.
func Exists(folder string) bool {
	_, err := os.Stat(filepath.Join(folder, databaseFile))
	return err == nil
}

func openSQLite(folder string) (*Store, error) {
	path := filepath.Join(folder, databaseFile)
	// SQLite must not see an empty database, since it would delete the log beside it.
	err := refuseOrphans(folder, func() bool {
		info, err := os.Stat(path)
		return err == nil && info.Size() >= leastPageSize
	})
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	if err := makeRoom(folder); err != nil {
		return nil, err
	}
	// SQLite would make the file readable by all. It gives its log the same mode.
	// An existing file is not opened, since closing it would drop SQLite's locks.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	db, err := sql.Open("sqlite", sqliteAddress(path, url.Values{
		"mode":    {"rw"}, // a later connection must not make a new file if this one was moved
		"_pragma": {"busy_timeout(30000)", "foreign_keys(1)", "synchronous(NORMAL)", "journal_size_limit(16777216)"},
		"_txlock": {"immediate"},
	}))
	if err != nil {
		return nil, err
	}
	return newSQLiteStore(db, folder), nil
}

func sqliteAddress(path string, options url.Values) string {
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options.Encode()}
	return address.String()
}

func newSQLiteStore(db *sql.DB, folder string) *Store {
	db.SetMaxOpenConns(8)
	db.SetMaxIdleConns(8)
	b := &sqliteBackend{db, folder}
	return &Store{db: &database{DB: db}, backend: b, files: &runFiles{b}}
}

func (*sqliteBackend) dialect() goose.Dialect { return goose.DialectSQLite3 }

func (b *sqliteBackend) hasTable(ctx context.Context, name string) (found bool, err error) {
	err = b.db.QueryRowContext(ctx, `SELECT count(*) > 0 FROM sqlite_schema WHERE name = $1`, name).Scan(&found)
	return found, err
}

// create returns the path for a new file in a subfolder, which it makes.
func (b *sqliteBackend) create(subfolder, name string) (string, error) {
	folder := filepath.Join(b.folder, subfolder)
	return filepath.Join(folder, name), os.MkdirAll(folder, 0o700)
}

func (b *sqliteBackend) exclusively(ctx context.Context, change func() error) error {
	path, err := b.create(locksFolder, "schema")
	if err != nil {
		return err
	}
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return err
	}
	return errors.Join(change(), lock.Unlock())
}

func (b *sqliteBackend) migrate(ctx context.Context, up func() error) error {
	if _, err := b.db.ExecContext(ctx, `PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL`); err != nil {
		return err
	}
	return up()
}

func (b *sqliteBackend) checkpoint(ctx context.Context) error {
	_, err := b.db.ExecContext(ctx, `PRAGMA wal_checkpoint(PASSIVE)`)
	return err
}

func (b *sqliteBackend) holdLease(_ context.Context, lease string) (func() error, error) {
	path, err := b.create(locksFolder, lease)
	if err != nil {
		return nil, err
	}
	lock := flock.New(path)
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	return func() error { return errors.Join(lock.Unlock(), remove(path)) }, nil
}

func (b *sqliteBackend) alive(_ context.Context, lease string) (bool, error) {
	path := b.path(locksFolder, lease)
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil || !free {
		return true, err
	}
	err = lock.Unlock()
	_ = remove(path) // which a reader may not be allowed to
	return false, err
}

// remove deletes a file that another process may have deleted first.
func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
