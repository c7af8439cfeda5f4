package store

import (
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// SQLite needs some free space even to read. So a workspace keeps a spare file,
// which it gives up on a full disk: fits can then be read, exported and deleted.
const (
	spareFile = "spare"
	spareSize = 1 << 20
	// leastRoom is enough to open the database and change a few rows.
	leastRoom = 128 << 10
)

// writeFiller returns the path of a new file of that size, which no file system
// can compress. It leaves nothing behind if it fails.
func writeFiller(folder string, size int64) (path string, err error) {
	file, err := os.CreateTemp(folder, spareFile+"-")
	if err != nil {
		return "", err
	}
	_, err = io.CopyN(file, rand.NewChaCha8([32]byte{}), size)
	if err = errors.Join(err, file.Close()); err != nil {
		return "", errors.Join(err, remove(file.Name()))
	}
	return file.Name(), nil
}

// makeRoom gives up the spare file if the disk is full. It has no error to
// report: if the room is still lacking, SQLite says so.
func makeRoom(folder string) {
	path, err := writeFiller(folder, leastRoom)
	if err != nil {
		path = filepath.Join(folder, spareFile)
	}
	_ = remove(path)
}

// keepSpare makes the spare file, if there is room for it and more.
func (b *sqliteBackend) keepSpare() {
	spare := filepath.Join(b.folder, spareFile)
	if _, err := os.Stat(spare); err == nil {
		return
	}
	if path, err := writeFiller(b.folder, spareSize); err == nil && os.Rename(path, spare) == nil {
		makeRoom(b.folder)
	}
}

func (postgresBackend) keepSpare() {}
