package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the database/sql driver
)

const (
	databaseFile = "mixwell.db"
	drawsFolder  = "draws"
	locksFolder  = "locks"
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
	folder, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	makeRoom(folder)
	// SQLite would make the file readable by all. It gives its log the same mode.
	// An existing file is not opened, since closing it would drop SQLite's locks.
	path := filepath.Join(folder, databaseFile)
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: url.Values{
		"_pragma": {"busy_timeout(30000)", "foreign_keys(1)", "synchronous(NORMAL)", "journal_size_limit(16777216)"},
		"_txlock": {"immediate"},
	}.Encode()}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(8)
	db.SetMaxIdleConns(8)
	return &Store{db: db, backend: &sqliteBackend{db, folder}}, nil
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

func (b *sqliteBackend) settle(ctx context.Context) error {
	_, err := b.db.ExecContext(ctx, `PRAGMA wal_checkpoint(PASSIVE)`)
	return err
}

func (b *sqliteBackend) hold(_ context.Context, lease string) (func() error, error) {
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
	path := filepath.Join(b.folder, locksFolder, filepath.Base(lease))
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil || !free {
		return true, err
	}
	return false, errors.Join(lock.Unlock(), remove(path))
}

// remove deletes a file that another process may have deleted first.
func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

type tileFile struct {
	file *os.File
	size atomic.Int64
}

func (b *sqliteBackend) createTiles(run string) (tileWriter, error) {
	path, err := b.create(drawsFolder, run)
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	return &tileFile{file: file}, err
}

func (f *tileFile) write(size int, fill func(io.Writer) error) (address int64, inline []byte, err error) {
	address = f.size.Add(int64(size)) - int64(size)
	return address, nil, fill(io.NewOffsetWriter(f.file, address))
}

func (f *tileFile) scratchFolder() string { return filepath.Dir(f.file.Name()) }

func (f *tileFile) close() error { return errors.Join(f.file.Sync(), f.file.Close()) }

func (f *tileFile) discard() error { return remove(f.file.Name()) }

func (b *sqliteBackend) readTiles(_ context.Context, t *Tiles, tiles []tile, first, count int, visit func(tile, []byte)) (err error) {
	file, err := os.Open(filepath.Join(b.folder, drawsFolder, filepath.Base(t.run)))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	var buffer []byte
	for _, tile := range tiles {
		size := count * tile.height * valueSize
		buffer = slices.Grow(buffer[:0], size)[:size]
		if _, err := file.ReadAt(buffer, tile.address+int64(first*tile.height*valueSize)); err != nil {
			return fmt.Errorf("%s is damaged: %w", file.Name(), err)
		}
		visit(tile, buffer)
	}
	return nil
}

// sweepTiles lists the files first: a run is recorded before its file is made,
// so a run that begins meanwhile is never taken for an abandoned one.
func (b *sqliteBackend) sweepTiles(inUse func() ([]string, error)) error {
	folder := filepath.Join(b.folder, drawsFolder)
	files, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	runs, err := inUse()
	if err != nil {
		return err
	}
	slices.Sort(runs)
	for _, file := range files {
		if _, used := slices.BinarySearch(runs, file.Name()); !used && isID(file.Name()) {
			err = errors.Join(err, remove(filepath.Join(folder, file.Name())))
		}
	}
	return err
}

// isID tells our files from any that the user keeps in a folder of the same name.
func isID(name string) bool {
	return len(name) == len(newID()) && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz234567") == ""
}
