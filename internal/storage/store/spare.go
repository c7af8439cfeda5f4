package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"

	"github.com/dustin/go-humanize"

	"github.com/mixwell/mixwell/internal/base/wholefile"
)

// SQLite needs some free space even to read. So a workspace keeps a spare file,
// which it gives up on a full disk: fits can then be read, exported and deleted.
const (
	spareFile = "spare"
	spareSize = 1 << 20
	// probeFile is written to see whether there is room. It has one name for all
	// processes, so that the next removes what a killed one left.
	probeFile = "spare-probe"
	// leastRoom is enough to open the database and change a few rows.
	leastRoom = 128 << 10
)

// writeFiller writes a file of that size, which no file system can compress. It
// leaves nothing behind if it fails.
func writeFiller(path string, size int64) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = io.CopyN(file, rand.NewChaCha8([32]byte{}), size)
	err = errors.Join(err, file.Close())
	if err != nil {
		return errors.Join(err, remove(path))
	}
	return nil
}

// makeRoom gives up the spare file if the disk is full; if the room is still
// lacking, SQLite says so. It fails only in a folder that may not be written to.
func makeRoom(folder string) error {
	path := filepath.Join(folder, probeFile)
	err := writeFiller(path, leastRoom)
	if errors.Is(err, syscall.EROFS) || errors.Is(err, fs.ErrPermission) && !mayWrite(folder) {
		return ErrReadOnly
	}
	if errors.Is(Explain(err), ErrDiskFull) {
		path = filepath.Join(folder, spareFile)
	}
	_ = remove(path)
	return nil
}

// mayWrite tells a folder that is not ours from a probe that is another process's.
func mayWrite(folder string) bool {
	file, err := wholefile.NewScratch(folder)
	if err == nil {
		file.Close()
	}
	return err == nil
}

// keepSpare makes the spare file, if there is room for it and more.
func (b *sqliteBackend) keepSpare() {
	spare := filepath.Join(b.folder, spareFile)
	if info, err := os.Stat(spare); err == nil && info.Size() == spareSize {
		return
	}
	if writeFiller(spare, spareSize) == nil {
		_ = makeRoom(b.folder) // the folder has just been written to
	}
}

func (postgresBackend) keepSpare() {}

// CheckRoom refuses so many values of draws if the disk cannot hold them.
// PostgreSQL does not tell how much room it has.
func (s *Store) CheckRoom(values int) error {
	if s.readOnly != nil || s.files == nil {
		return s.readOnly
	}
	needed := int64(values) * valueSize
	free, known := freeSpace(s.files.folder)
	if !known || needed <= free {
		return nil
	}
	return &explainedError{fmt.Sprintf("the draws would take %s, and the workspace's disk has %s of space left: ask for fewer draws, thin them, or free some space, as `mixwell bin --empty` does",
		humanize.Bytes(uint64(needed)), humanize.Bytes(uint64(max(free, 0)))), []error{ErrDiskFull}}
}
