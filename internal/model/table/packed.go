package table

import (
	"archive/zip"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/mixwell/mixwell/internal/base/lazy"
	"github.com/mixwell/mixwell/internal/base/lists"
)

const (
	zipMagic     = "PK\x03\x04"
	parquetMagic = "PAR1"
)

var bzip2Start = lazy.Regexp(`^BZh[1-9]1AY&SY`)

// opener returns a reader of a file from its start.
type opener func() (io.Reader, error)

func (open opener) start() ([]byte, error) {
	r, err := open()
	if err != nil {
		return nil, err
	}
	start, err := io.ReadAll(io.LimitReader(r, startSize))
	if len(start) > 0 { // an error comes again when the rest is read
		return start, nil
	}
	return nil, err
}

// Unpacked returns a reader of a file that undoes gzip or bzip2, and whether it does.
func Unpacked(file *io.SectionReader) (r io.Reader, packed bool, err error) {
	start, err := sectionOpener(file).start()
	r = io.NewSectionReader(file, 0, file.Size())
	switch {
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		r, err = gzip.NewReader(r)
		return r, true, err
	case bytes.HasPrefix(start, []byte("BZh")) && bzip2Start().Match(start):
		return bzip2.NewReader(r), true, nil
	}
	return r, false, err
}

func sectionOpener(file *io.SectionReader) opener {
	return func() (io.Reader, error) { return io.NewSectionReader(file, 0, file.Size()), nil }
}

// Members returns the files in a zip archive, without those that a file manager adds.
// It returns nil for a workbook or a file that is no archive.
func Members(file *io.SectionReader) ([]*zip.File, error) {
	start, err := sectionOpener(file).start()
	if err != nil || !bytes.HasPrefix(start, []byte(zipMagic)) {
		return nil, err
	}
	if err := foreign(start); err != nil {
		return nil, err
	}
	archive, err := zip.NewReader(file, file.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // nothing is written to disk
		return nil, fmt.Errorf("the workbook or zip archive is damaged or incomplete: %w", err)
	}
	has := func(prefix string) bool {
		return slices.ContainsFunc(archive.File, func(f *zip.File) bool { return strings.HasPrefix(strings.ToLower(f.Name), prefix) })
	}
	switch {
	case has("xl/workbook.bin"):
		return nil, errors.New("this is a binary Excel workbook (.xlsb), which cannot be read; " + saveAsText)
	case has("index/document.iwa"):
		return nil, errors.New("this is a document of Apple's Numbers, which cannot be read; " + saveAsText)
	case has("[content_types].xml"), has("xl/"), has(`xl\`):
		return nil, nil
	}
	members := slices.DeleteFunc(slices.Clone(archive.File), func(f *zip.File) bool {
		return f.FileInfo().IsDir() || strings.HasPrefix(path.Base(f.Name), ".") || strings.HasPrefix(f.Name, "__MACOSX/")
	})
	const encrypted = 1 // a bit of the flags
	switch {
	case len(members) == 0:
		return nil, errors.New("the zip archive is empty")
	case members[0].Flags&encrypted != 0:
		return nil, errors.New("the zip archive has a password; unpack it first")
	}
	tables := slices.DeleteFunc(slices.Clone(members), func(f *zip.File) bool { return !NamesTable(f.Name) })
	if len(tables) > 0 {
		return tables, nil // without a README
	}
	return members, nil
}

// NamesTable reports whether a file's name is that of a table.
func NamesTable(name string) bool {
	extension := path.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz"))
	return slices.Contains([]string{".csv", ".tsv", ".xlsx", ".parquet"}, extension)
}

// unpacker opens the one file that is packed in another, or is nil if there is none.
func unpacker(file *io.SectionReader) (opener, error) {
	members, err := Members(file)
	switch {
	case err != nil:
		return nil, err
	case len(members) == 1:
		return func() (io.Reader, error) { return members[0].Open() }, nil
	case len(members) > 1:
		names := lists.Map(members, func(member *zip.File) string { return member.Name })
		return nil, fmt.Errorf("the zip archive holds %s; unpack it and give one of them", Quote(names))
	}
	if _, packed, err := Unpacked(file); !packed || err != nil {
		return nil, err
	}
	return unpackedOpener(file), nil
}

func unpackedOpener(file *io.SectionReader) opener {
	return func() (io.Reader, error) {
		r, _, err := Unpacked(file)
		return r, err
	}
}
