package exchange

import (
	"fmt"
	"io"
	"sync/atomic"

	"github.com/parquet-go/parquet-go"

	"github.com/mixwell/mixwell/internal/base/wholefile"
)

// orderedGroup keeps its fields in the order given, where a parquet.Group sorts them.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

const (
	// rowGroupValues is the most that a group of rows holds in memory.
	rowGroupValues = 1 << 22
	// leastGroupHeight keeps the groups of a wide table few, since the writer holds
	// a kilobyte for each column of each until the end. Their pages wait in a file.
	leastGroupHeight = 4096
	// widePageValues fills the smallest buffer that the writer gives a column.
	widePageValues = 512
)

// WriteParquet writes the table of [WriteCSV] as Parquet.
func WriteParquet(w io.Writer, s Source) error {
	names, err := s.tableNames()
	if err != nil {
		return err
	}
	if len(names) > parquet.MaxColumnIndex {
		return fmt.Errorf("there are %d variables, and a Parquet file can have %d: select fewer, or export to csv or a bundle", len(s.Names), parquet.MaxColumnIndex-(len(names)-len(s.Names)))
	}
	root := orderedGroup{Group: parquet.Group{}}
	for i, name := range names {
		root.Group[name] = parquet.Leaf(parquet.DoubleType)
		if i >= len(s.Names) {
			root.Group[name] = parquet.Int(32)
		}
		root.fields = append(root.fields, parquet.Group{name: root.Group[name]}.Fields()...)
	}
	height, pageValues, pool := rowGroupValues/len(names), min(rowGroupValues/4/len(names), 8192), parquet.NewBufferPool()
	if height < leastGroupHeight {
		file, err := wholefile.NewScratch("")
		if err != nil {
			return err
		}
		defer file.Close()
		height, pageValues, pool = leastGroupHeight, widePageValues, &pageFile{file: file, columns: int64(len(names))}
	}
	out := parquet.NewWriter(w, parquet.NewSchema("draws", root), parquet.PageBufferSize(8*pageValues), parquet.ColumnPageBuffers(pool))
	var cells []parquet.Value
	inGroup := 0
	batch := &rowBatch{size: 1 << 18, write: func(rows [][]float64) error {
		for i, column := range out.ColumnWriters() {
			cells = cells[:0]
			for _, row := range rows {
				if i < len(s.Names) {
					cells = append(cells, parquet.DoubleValue(row[i]))
				} else {
					cells = append(cells, parquet.Int32Value(int32(row[i])))
				}
			}
			if _, err := column.WriteRowValues(cells); err != nil {
				return err
			}
		}
		inGroup += len(rows)
		if inGroup+len(rows) <= height {
			return nil
		}
		inGroup = 0
		return out.Flush()
	}}
	if err := s.tableRows(batch.add); err != nil {
		return err
	}
	if err := batch.flush(); err != nil {
		return err
	}
	return out.Close()
}

// pageFile gives each column a region of one file. The writer takes one buffer
// for each column, and returns them all at the end of a group of rows.
type pageFile struct {
	file    *wholefile.Scratch
	columns int64
	taken   atomic.Int64
}

// regionSize leaves as much room for the headers of pages as for their values.
const regionSize = 2 * 8 * leastGroupHeight

func (p *pageFile) GetBuffer() io.ReadWriteSeeker {
	return &region{file: p.file, start: p.taken.Add(1) % p.columns * regionSize}
}

func (*pageFile) PutBuffer(io.ReadWriteSeeker) {}

// region is written to its end, and read after a Seek.
type region struct {
	io.Reader
	file        *wholefile.Scratch
	start, size int64
}

func (r *region) Write(content []byte) (int, error) {
	if r.size+int64(len(content)) > regionSize {
		return 0, io.ErrShortWrite
	}
	n, err := r.file.WriteAt(content, r.start+r.size)
	r.size += int64(n)
	return n, err
}

func (r *region) Seek(offset int64, whence int) (int64, error) {
	written := io.NewSectionReader(r.file, r.start, r.size)
	r.Reader = written
	return written.Seek(offset, whence)
}
