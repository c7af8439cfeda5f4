// Package wholefile writes files that appear whole or not at all, so that a
// failure or a kill leaves an older one as it was, and no debris.
package wholefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// File is a file that is being written. Defer Discard, and end with Commit.
type File struct {
	file *os.File
	// partial is the file's name just before it takes its path. It is empty for a
	// file that is written in place, and once the file is committed.
	path, partial string
	unnamed       bool
}

// Create begins a file. Where the system allows, it has no name until it is
// whole. Elsewhere it is PATH.PID.partial, which the next Create of PATH removes
// if a kill left it. A pipe, a device or a link is written to, not replaced.
func Create(path string, mode fs.FileMode) (*File, error) {
	f := &File{path: path}
	name := path
	if info, err := os.Lstat(path); err != nil || info.Mode().IsRegular() {
		removeAbandoned(path)
		f.partial = fmt.Sprintf("%s.%d.partial", path, os.Getpid())
		name, f.file = f.partial, createUnnamed(path, mode)
		f.unnamed = f.file != nil
	}
	var err error
	if !f.unnamed {
		f.file, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	return f, nil
}

func (f *File) Write(content []byte) (int, error) { return f.file.Write(content) }

// Sync makes what has been written survive a power cut.
func (f *File) Sync() error {
	if info, err := f.file.Stat(); err != nil || !info.Mode().IsRegular() {
		return err
	}
	return f.file.Sync()
}

// Commit puts the file in its place.
func (f *File) Commit() error {
	if f.unnamed {
		if err := link(f.file, f.partial); err != nil {
			return fmt.Errorf("cannot write %s: %w", f.path, err)
		}
	}
	if err := f.file.Close(); err != nil || f.partial == "" {
		return err
	}
	if err := os.Rename(f.partial, f.path); err != nil {
		return err
	}
	f.partial = ""
	return nil
}

// Discard drops a file that has not been committed. It has no error to report,
// since the one that led here matters more.
func (f *File) Discard() {
	_ = f.file.Close()
	if f.partial != "" {
		_ = os.Remove(f.partial)
	}
}

// removeAbandoned removes the partial files of a path whose processes have ended.
func removeAbandoned(path string) {
	folder := filepath.Dir(path)
	entries, _ := os.ReadDir(folder) // a folder may be written to without being listed
	for _, entry := range entries {
		rest, ours := strings.CutPrefix(entry.Name(), filepath.Base(path)+".")
		number, partial := strings.CutSuffix(rest, ".partial")
		if !ours || !partial {
			continue
		}
		pid, err := strconv.Atoi(number)
		if err == nil && pid > 0 && (pid == os.Getpid() || ended(pid)) {
			_ = os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
}

func ended(pid int) bool {
	process, err := os.FindProcess(pid) // which on Windows fails for one that has ended
	if err != nil {
		return true
	}
	defer process.Release() //nolint:errcheck // nothing follows from it
	return errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}
