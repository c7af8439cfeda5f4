package table

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"golang.org/x/text/unicode/norm"
)

func readParquet(source *io.SectionReader, released bool) (t *Table, err error) {
	defer recoverDamaged("Parquet", &err)
	file, err := parquet.OpenFile(source, source.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, err
	}
	columns := file.Root().Columns()
	if file.NumRows() <= 0 || len(columns) == 0 {
		return nil, errors.New("the table has no rows")
	}
	if len(columns) > MaxColumns || file.NumRows() > int64(MaxCells/len(columns)) {
		return nil, errTooManyCells
	}
	var unpacked int64
	for _, group := range file.Metadata().RowGroups {
		for _, chunk := range group.Columns {
			if unpacked += chunk.MetaData.TotalUncompressedSize; unpacked > MaxBytes {
				return nil, errTooLarge
			}
		}
	}
	t = &Table{Rows: int(file.NumRows())}
	buffer := make([]parquet.Value, 1024)
	for _, column := range columns {
		name := norm.NFC.String(strings.TrimSpace(column.Name()))
		switch {
		case strings.HasPrefix(name, "__index_level_"): // pandas' row names
			continue
		case !column.Leaf() || column.Repeated() || column.Type().Kind() == parquet.Int96:
			t.Notes = append(t.Notes, fmt.Sprintf("Column %s holds neither numbers nor text and was left out.", name))
			continue
		}
		c, err := parquetColumn(column, name, t.Rows, buffer, released)
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", name, err)
		}
		t.Columns = append(t.Columns, c)
	}
	return t, nil
}

func parquetColumn(column *parquet.Column, name string, rows int, buffer []parquet.Value, released bool) (*Column, error) {
	convert := parquetNumber(column.Type())
	b := newBuilder(name, rows, convert == nil)
	pages := column.Pages()
	defer pages.Close()
	for {
		page, err := pages.ReadPage()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		for values := page.Values(); err == nil && b.column.Len() <= rows; {
			var n int
			n, err = values.ReadValues(buffer)
			for _, v := range buffer[:n] {
				switch {
				case v.IsNull():
					b.add("")
				case convert == nil:
					b.add(strings.TrimSpace(string(v.ByteArray())))
				default:
					b.column.Numbers = append(b.column.Numbers, convert(v))
				}
			}
		}
		parquet.Release(page)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
	}
	if b.column.Len() != rows {
		return nil, fmt.Errorf("the file is damaged: it promises %d rows and has %d", rows, b.column.Len())
	}
	if column.Type().Kind() == parquet.Boolean {
		b.column.Kind = Logical
		return &b.column, nil
	}
	return b.finish(false, released)
}

// parquetNumber returns the conversion of a numeric type's values, or nil for text.
func parquetNumber(t parquet.Type) func(parquet.Value) float64 {
	divisor, decimal, unsigned := 1.0, false, false
	if logical := t.LogicalType(); logical != nil {
		switch logical := logical.Value.(type) {
		case *format.DecimalType:
			divisor, decimal = math.Pow10(int(logical.Scale)), true
		case *format.IntType:
			unsigned = !logical.IsSigned
		}
	}
	switch kind := t.Kind(); {
	case kind == parquet.Double:
		return parquet.Value.Double
	case kind == parquet.Float:
		// The shortest decimal is what the same table would hold as text.
		return func(v parquet.Value) float64 {
			x, _ := ParseNumber(strconv.FormatFloat(float64(v.Float()), 'g', -1, 32))
			return x
		}
	case kind == parquet.Int32 && unsigned:
		return func(v parquet.Value) float64 { return float64(v.Uint32()) }
	case kind == parquet.Int64 && unsigned:
		return func(v parquet.Value) float64 { return float64(v.Uint64()) }
	case kind == parquet.Int32, kind == parquet.Boolean:
		return func(v parquet.Value) float64 { return float64(v.Int32()) / divisor }
	case kind == parquet.Int64:
		return func(v parquet.Value) float64 { return float64(v.Int64()) / divisor }
	case decimal:
		return func(v parquet.Value) float64 { return twosComplement(v.ByteArray()) / divisor }
	}
	return nil
}

func twosComplement(bigEndian []byte) float64 {
	n := new(big.Int).SetBytes(bigEndian)
	if len(bigEndian) > 0 && bigEndian[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(bigEndian))))
	}
	x, _ := n.Float64()
	return x
}
