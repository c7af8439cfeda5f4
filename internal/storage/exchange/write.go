package exchange

import (
	"encoding/csv"
	"fmt"
	"io"
	"runtime"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/mixwell/mixwell/internal/base/parallel"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// Source is draws to be written.
type Source struct {
	Run
	Names []string
	// Lengths is the number of draws in each chain.
	Lengths []int
	// Rows passes each draw of a chain to visit.
	Rows func(chain int, visit func(row []float64) error) error
}

// tableNames adds the columns with which R's posterior places a draw.
func (s Source) tableNames() ([]string, error) {
	index := []string{".chain", ".iteration", ".draw"}
	for _, name := range index {
		if slices.Contains(s.Names, name) {
			return nil, fmt.Errorf("a variable is called %s, which a table of draws reserves: export to stan-csv or a bundle", name)
		}
	}
	return slices.Concat(s.Names, index), nil
}

// tableRows visits the draws of all chains, each followed by its place.
func (s Source) tableRows(visit func(row []float64) error) (err error) {
	var placed []float64
	for chain, draw := 0, 0; chain < len(s.Lengths) && err == nil; chain++ {
		iteration := 0
		err = s.Rows(chain, func(row []float64) error {
			iteration, draw = iteration+1, draw+1
			placed = append(append(placed[:0], row...), float64(chain+1), float64(iteration), float64(draw))
			return visit(placed)
		})
	}
	return err
}

// WriteCSV writes a table of draws as R's posterior has it, with every digit.
func WriteCSV(w io.Writer, s Source) error {
	names, err := s.tableNames()
	if err != nil {
		return err
	}
	for i, name := range names {
		names[i] = Inert(name)
	}
	if err := csv.NewWriter(w).WriteAll([][]string{names}); err != nil {
		return err
	}
	lines := textRows(w, draws.AppendNumber)
	if err := s.tableRows(lines.add); err != nil {
		return err
	}
	return lines.flush()
}

// rowBatch gathers rows, and passes about size values at a time to write.
type rowBatch struct {
	size   int
	write  func(rows [][]float64) error
	values []float64
	width  int
}

func (b *rowBatch) add(row []float64) error {
	if b.values == nil {
		b.values, b.width = make([]float64, 0, b.size+len(row)), len(row)
	}
	b.values = append(b.values, row...)
	if len(b.values) < b.size {
		return nil
	}
	return b.flush()
}

func (b *rowBatch) flush() error {
	values := b.values
	b.values = b.values[:0]
	if len(values) == 0 {
		return nil
	}
	return b.write(slices.Collect(slices.Chunk(values, b.width)))
}

// textRows writes rows as lines, which it formats on all cores.
func textRows(out io.Writer, format func([]byte, float64) []byte) *rowBatch {
	texts := make([][]byte, runtime.GOMAXPROCS(0))
	return &rowBatch{size: len(texts) << 14, write: func(rows [][]float64) error {
		err := parallel.Each(len(texts), func(part int) error {
			text := texts[part][:0]
			for _, row := range rows[part*len(rows)/len(texts) : (part+1)*len(rows)/len(texts)] {
				for _, x := range row {
					text = append(format(text, x), ',')
				}
				text[len(text)-1] = '\n'
			}
			texts[part] = text
			return nil
		})
		for i := 0; i < len(texts) && err == nil; i++ {
			_, err = out.Write(texts[i])
		}
		return err
	}}
}

// orderedGroup keeps its fields in the order given, where a parquet.Group sorts them.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

// rowGroupValues bounds the memory that writing Parquet takes.
const rowGroupValues = 1 << 24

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
	height := max(rowGroupValues/len(names), 64)
	out := parquet.NewWriter(w, parquet.NewSchema("draws", root), parquet.PageBufferSize(8*min(height, 8192)))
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
