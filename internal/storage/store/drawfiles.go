package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
)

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

func (b *sqliteBackend) path(subfolder, name string) string {
	return filepath.Join(b.folder, subfolder, filepath.Base(name))
}

func (b *sqliteBackend) readTiles(_ context.Context, t *Tiles, tiles []tile, first, count int, visit func(tile, []byte)) (err error) {
	file, err := os.Open(b.path(drawsFolder, t.run))
	if errors.Is(err, fs.ErrNotExist) {
		return &Damage{Problem: fmt.Sprintf("its file of draws, %s, is missing", b.path(drawsFolder, t.run))}
	}
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	var buffer []byte
	for _, tile := range tiles {
		size := count * tile.height * valueSize
		buffer = slices.Grow(buffer[:0], size)[:size]
		_, err := file.ReadAt(buffer, tile.address+int64(first*tile.height*valueSize))
		if errors.Is(err, io.EOF) {
			return &Damage{Problem: fmt.Sprintf("its file of draws, %s, is cut short", file.Name())}
		}
		if err != nil {
			return &Damage{Problem: "the disk cannot " + err.Error()}
		}
		visit(tile, buffer)
	}
	return nil
}

func (b *sqliteBackend) stamp(_ context.Context, run string) (string, error) {
	info, err := os.Stat(b.path(drawsFolder, run))
	if err != nil {
		return "", nil //nolint:nilerr // reading the draws says what is wrong
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano()), nil
}

// xmin is the transaction that last wrote a row.
func (b postgresBackend) stamp(ctx context.Context, run string) (string, error) {
	return only(collect(ctx, b.db, single[string], `SELECT coalesce(sum(xmin::text::bigint), 0)::text FROM tiles WHERE run = $1`, run))
}

// drawFiles lists the runs that have a file in a workspace's folder.
func drawFiles(folder string) (runs []string, err error) {
	files, err := os.ReadDir(filepath.Join(folder, drawsFolder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, file := range files {
		if isID(file.Name()) {
			runs = append(runs, file.Name())
		}
	}
	return runs, err
}

// HasDraws reports whether folder holds draws, with or without their database.
func HasDraws(folder string) bool {
	files, err := drawFiles(folder)
	return len(files) > 0 || errors.Is(err, fs.ErrPermission)
}

// isID tells our files from any that the user keeps in a folder of the same name.
func isID(name string) bool {
	return len(name) == len(newID()) && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz234567") == ""
}
