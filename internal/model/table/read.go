package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/mixwell/mixwell/internal/base/lazy"
)

// Limits on what is read, so that a small compressed file cannot exhaust memory.
const (
	MaxBytes   = 2 << 30     // of text, after decompression
	MaxCells   = 100_000_000 // rows times columns
	MaxColumns = 1_000_000
	maxRowSize = 32 << 20
)

var errTooManyCells = fmt.Errorf("the table has more than %d cells or %d columns, which is the limit", MaxCells, MaxColumns)

// ReadFile is ReadWith for a sheet, without holding the file's text in memory.
func ReadFile(path, sheet string) (*Table, error) { return ReadFileWith(path, Choices{Sheet: sheet}) }

// ReadFileWith is ReadWith without holding the file's text in memory.
func ReadFileWith(path string, choices Choices) (*Table, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Mode().IsRegular() {
		return readNamed(path, io.NewSectionReader(file, 0, info.Size()), choices)
	}
	content, err := io.ReadAll(limited(file))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return ReadWith(path, content, choices)
}

// Read reads a table, whose format it tells from the content. The name is for messages.
func Read(name string, content []byte) (*Table, error) { return ReadWith(name, content, Choices{}) }

// ReadWith is Read with the choices about the file. Those about its columns are for [Table.With].
func ReadWith(name string, content []byte, choices Choices) (*Table, error) {
	return readNamed(name, io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), choices)
}

// ReadSection is Read for a file that need not be in memory.
func ReadSection(name string, file *io.SectionReader) (*Table, error) {
	return readNamed(name, file, Choices{})
}

func readNamed(name string, file *io.SectionReader, choices Choices) (*Table, error) {
	t, err := read(file, choices)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return t, nil
}

func read(file *io.SectionReader, choices Choices) (*Table, error) {
	open, size := sectionOpener(file), file.Size()
	unpack, err := unpacker(file)
	if err != nil {
		return nil, err
	}
	if unpack != nil {
		open, size = unpack, 0
	}
	start, err := open.start()
	if err != nil {
		return nil, err
	}
	if err := foreign(start); err != nil && !choices.Released {
		return nil, err
	}
	isWorkbook, isParquet := bytes.HasPrefix(start, []byte(zipMagic)), bytes.HasPrefix(start, []byte(parquetMagic))
	if unpack != nil && (isWorkbook || isParquet) {
		file, err = inMemory(unpack)
		if err != nil {
			return nil, err
		}
	}
	switch {
	case isWorkbook:
		return readExcel(io.NewSectionReader(file, 0, file.Size()), choices)
	case choices.Sheet != "":
		return nil, fmt.Errorf("the sheet %q was asked for, but this is not an Excel workbook", choices.Sheet)
	case isParquet:
		return readParquet(file, choices.Released)
	case size > MaxBytes:
		return nil, errTooLarge
	case jsonStart().Match(start) && !choices.Released:
		return nil, errors.New("this is JSON, not a table; " + saveAsText)
	}
	return readDelimited(open, size, choices)
}

var jsonStart = lazy.Regexp(`^\x{feff}?\s*(\[\s*)?\{\s*"[^"]*"\s*:`)

func inMemory(open opener) (*io.SectionReader, error) {
	r, err := open()
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(limited(r))
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), err
}
