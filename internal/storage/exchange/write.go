package exchange

import (
	"encoding/csv"
	"fmt"
	"io"
	"runtime"
	"slices"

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
