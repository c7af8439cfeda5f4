package contents

import (
	"fmt"
	"runtime"

	"github.com/mixwell/mixwell/internal/base/wholefile"
	"github.com/mixwell/mixwell/internal/storage/entry"
)

// spillFile holds numbers that would take too much memory in a temporary file, which goes when it does.
type spillFile struct{ file *wholefile.Scratch }

func newSpillFile() (*spillFile, error) {
	file, err := wholefile.NewScratch("")
	if err != nil {
		return nil, fmt.Errorf("set draws aside in a temporary file: %w", err)
	}
	s := &spillFile{file}
	runtime.AddCleanup(s, (*wholefile.Scratch).Close, file)
	return s, nil
}

func (s *spillFile) append(values []float64) error {
	defer runtime.KeepAlive(s)
	_, err := s.file.Write(entry.Bytes(values))
	return err
}

// read fills values, from the number at the given position on.
func (s *spillFile) read(position int64, values []float64) error {
	defer runtime.KeepAlive(s)
	_, err := s.file.ReadAt(entry.Bytes(values), 8*position)
	return err
}
