package exchange

import (
	"archive/zip"
	"bytes"
	"cmp"
	"io"
	"slices"

	"github.com/mixwell/mixwell/internal/model/table"
)

// Unzip puts the files of each zip archive in its place, in memory. Workbooks stay as they are.
func Unzip(files []File) (out []File, err error) {
	for _, file := range files {
		members, err := table.Members(file.Content)
		if err != nil {
			return nil, inFile(file.Name, err)
		}
		if members == nil {
			out = append(out, file)
		}
		// Among names that differ in a number, this puts chain 2 before chain 10.
		slices.SortFunc(members, func(a, b *zip.File) int { return cmp.Or(len(a.Name)-len(b.Name), cmp.Compare(a.Name, b.Name)) })
		left := &table.Bounded{Left: min(file.mostUnpacked(), table.MaxBytes), Excess: file.tooPacked()}
		for _, member := range members {
			var content []byte
			left.Source, err = member.Open()
			if err == nil {
				content, err = io.ReadAll(left)
			}
			if err != nil {
				return nil, inFile(file.Name, err)
			}
			out = append(out, File{member.Name, io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))})
		}
	}
	return out, nil
}
