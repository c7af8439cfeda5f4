package main

import (
	"io"
	"os"

	"github.com/mixwell/mixwell/internal/base/wholefile"
)

// writeFile puts a file in place only once it is whole.
func writeFile(path string, write func(io.Writer) error) error {
	return writeFiles([]string{path}, func(_ int, w io.Writer) error { return write(w) })
}

// writeFiles puts no file in place until all are whole, so that some chains are
// never taken for a fit.
func writeFiles(paths []string, write func(i int, w io.Writer) error) error {
	files := make([]*wholefile.File, len(paths))
	for i, path := range paths {
		file, err := wholefile.Create(path, 0o666)
		if err != nil {
			return err
		}
		defer file.Discard()
		if err := write(i, file); err != nil {
			return err
		}
		files[i] = file
	}
	for _, file := range files {
		if err := file.Commit(); err != nil {
			return err
		}
	}
	return nil
}

// inFolder runs write in a folder that it makes if need be, and then leaves no
// empty one behind a failure.
func inFolder(folder string, write func() error) error {
	_, absent := os.Stat(folder)
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	err := write()
	if err != nil && absent != nil {
		_ = os.Remove(folder) // unless someone has put a file there
	}
	return err
}
