package exchange

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/parquet-go/parquet-go"
)

func TestAWideTableKeepsItsValuesThroughTheFileOfPages(t *testing.T) {
	const width, height = rowGroupValues/leastGroupHeight + 1, leastGroupHeight + 100
	source := Source{Lengths: []int{height}, Rows: func(_ int, visit func([]float64) error) (err error) {
		row := make([]float64, width)
		for draw := 0; draw < height && err == nil; draw++ {
			for i := range row {
				row[i] = float64(draw*width + i)
			}
			err = visit(row)
		}
		return err
	}}
	for i := range width {
		source.Names = append(source.Names, fmt.Sprint("x", i))
	}
	var file bytes.Buffer
	if err := WriteParquet(&file, source); err != nil {
		t.Fatal(err)
	}
	reader, rows := parquet.NewReader(bytes.NewReader(file.Bytes())), make([]parquet.Row, 1)
	for draw := range height {
		if n, err := reader.ReadRows(rows); n != 1 {
			t.Fatalf("draw %d: %v", draw, err)
		}
		for i, value := range rows[0][:width] {
			if value.Double() != float64(draw*width+i) {
				t.Fatalf("draw %d of column %d is %v", draw, i, value)
			}
		}
	}
}
