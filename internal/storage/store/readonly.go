package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"modernc.org/sqlite"
)

// ReadOnly returns why the workspace cannot be changed, or nil if it can.
func (s *Store) ReadOnly() error { return s.readOnly }

// reader connects to a database that it cannot write beside. Which way works
// depends on the files that writers have left; see "Read-Only Databases" and "Use
// of WAL Without Shared-Memory" in https://www.sqlite.org/wal.html.
type reader struct{ path string }

func (reader) Driver() driver.Driver { return &sqlite.Driver{} }

func (r reader) Connect(context.Context) (driver.Conn, error) {
	options := url.Values{"mode": {"ro"}, "_pragma": {"busy_timeout(30000)"}}
	log, noLog := os.Stat(r.path + "-wal")
	_, noIndex := os.Stat(r.path + "-shm")
	switch {
	case noLog != nil || log.Size() == 0:
		options.Set("immutable", "1")
	case noIndex == nil:
		options.Set("readonly_shm", "1")
	default:
		// The log's index is then built in memory, which takes a lock for writing.
		// There is no writer to keep out, so the lock need not be real.
		options.Add("_pragma", "locking_mode(EXCLUSIVE)")
		options.Set("vfs", "unix-none")
		if runtime.GOOS == "windows" {
			options.Set("vfs", "win32-none")
		}
	}
	return r.Driver().Open(sqliteAddress(r.path, options))
}

// readerLasts is how long a reader's connection is kept. The workspace's owner
// may be changing it, which only a new connection is sure to see.
const readerLasts = time.Second

// openReadOnly opens a workspace without changing any of its files. Every write
// fails with readOnly.
func openReadOnly(ctx context.Context, folder string, readOnly error) (*Store, error) {
	path := filepath.Join(folder, databaseFile)
	s := newSQLiteStore(sql.OpenDB(reader{path}), folder)
	s.DB().SetConnMaxLifetime(readerLasts)
	s.readOnly = readOnly
	version, err := s.version(ctx)
	if err == nil && version == Version {
		return s, nil
	}
	defer s.Close()
	if err != nil {
		return nil, err
	}
	upgraded, err := s.upgradedCopy(ctx)
	if err != nil {
		return nil, fmt.Errorf("it cannot be upgraded where it is, nor in memory (%w), and %w", err, readOnly)
	}
	return upgraded, nil
}

// upgradedCopy returns a store whose database is a copy in memory, in the
// current format. The draws are read where they are.
func (s *Store) upgradedCopy(ctx context.Context) (_ *Store, err error) {
	address := "file:/" + newID() + "?vfs=memdb"
	db, err := sql.Open("sqlite", address)
	if err != nil {
		return nil, err
	}
	c := newSQLiteStore(db, s.files.folder)
	defer func() {
		if err != nil {
			err = errors.Join(err, c.Close())
		}
	}()
	// The copy lasts as long as some connection to it does.
	c.pinned, err = db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	if err := execute(ctx, s.db, `VACUUM INTO $1`, address); err != nil {
		return nil, err
	}
	if _, err := c.applyMigrations(ctx); err != nil {
		return nil, err
	}
	c.readOnly = s.readOnly
	return c, nil
}
