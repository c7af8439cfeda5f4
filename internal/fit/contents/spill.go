package contents

import (
	"fmt"
	"os"
	"runtime"
	"unsafe"
)

// spillFile holds numbers that would take too much memory in a temporary file, which goes when it does.
type spillFile struct{ file *os.File }

func newSpillFile() (*spillFile, error) {
	file, err := os.CreateTemp("", "mixwell-draws-")
	if err != nil {
		return nil, fmt.Errorf("set draws aside in a temporary file: %w", err)
	}
	// Where an open file can lose its name, not even a killed process leaves it behind.
	named := os.Remove(file.Name()) != nil
	s := &spillFile{file}
	runtime.AddCleanup(s, func(file *os.File) {
		_ = file.Close()
		if named {
			_ = os.Remove(file.Name())
		}
	}, file)
	return s, nil
}

func (s *spillFile) append(values []float64) error {
	defer runtime.KeepAlive(s)
	_, err := s.file.Write(rawBytes(values))
	return err
}

// read fills values, from the number at the given position on.
func (s *spillFile) read(position int64, values []float64) error {
	defer runtime.KeepAlive(s)
	_, err := s.file.ReadAt(rawBytes(values), 8*position)
	return err
}

func rawBytes(values []float64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 8*len(values))
}
