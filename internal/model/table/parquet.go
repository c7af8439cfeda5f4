package table

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"github.com/x448/float16"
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
			unpacked += chunk.MetaData.TotalUncompressedSize
			if unpacked > MaxBytes {
				return nil, errTooLarge
			}
		}
	}
	t = &Table{Rows: int(file.NumRows())}
	reader := parquetReader{rows: t.Rows, buffer: make([]parquet.Value, 1024), released: released}
	if !released {
		reader.fields = arrowFields(file)
	}
	for _, column := range columns {
		name := norm.NFC.String(strings.TrimSpace(column.Name()))
		if strings.HasPrefix(name, "__index_level_") { // pandas' row names
			continue
		}
		c, err := reader.column(column, name)
		switch {
		case errors.Is(err, errOtherType):
			t.Notes = append(t.Notes, fmt.Sprintf("Column %s holds neither numbers, dates nor text and was left out.", name))
		case err != nil:
			return nil, fmt.Errorf("column %s: %w", name, err)
		default:
			t.Columns = append(t.Columns, c)
		}
	}
	return t, nil
}

var errOtherType = errors.New("the column's type cannot be used")

type parquetReader struct {
	rows     int
	buffer   []parquet.Value
	fields   map[string]arrowField
	released bool
}

func (r parquetReader) column(column *parquet.Column, name string) (*Column, error) {
	if !column.Leaf() || column.Repeated() || r.released && column.Type().Kind() == parquet.Int96 {
		return nil, errOtherType
	}
	t := storedType(column.Type())
	if !r.released {
		t = t.annotated(column.Type())
	}
	field := r.fields[column.Name()]
	if field.perSecond > 0 && column.Type().Kind() == parquet.Int64 {
		t = parquetType{Number, func(v parquet.Value) float64 { return float64(v.Int64()) / field.perSecond }, nil}
	}
	b := newBuilder(name, r.rows, t.number == nil)
	b.literal = !r.released
	isFactor := field.factor && t.number == nil
	pages := column.Pages()
	defer pages.Close()
	for seeded := !isFactor; b.column.Len() <= r.rows; seeded = true {
		page, err := pages.ReadPage()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		dictionary := page.Dictionary()
		if !seeded && dictionary != nil {
			for i := range int32(dictionary.Len()) {
				b.newLevel(t.text(dictionary.Index(i)))
			}
		}
		err = r.readPage(page, t, b)
		parquet.Release(page)
		if err != nil {
			return nil, err
		}
	}
	if b.column.Len() != r.rows {
		return nil, fmt.Errorf("the file is damaged: it promises %d rows and has %d", r.rows, b.column.Len())
	}
	c := &b.column
	if t.kind == Logical || t.kind == Date {
		c.Kind = t.kind
		return c, nil
	}
	b.close(nil)
	switch {
	case r.released:
		return b.finishAsReleased(false), nil
	case isFactor:
		// Levels that nobody arranged are sorted, or in the order of the rows.
		c.Ordered = field.ordered || !slices.IsSorted(c.Levels) && !slices.Equal(c.Levels, SortLevels(c.Levels)) && !inOrderOfRows(c)
		return c, nil
	case t.kind == Number:
		c.reading = DecimalPoint
		return c, nil
	}
	return b.finish(marks{}), nil
}

func inOrderOfRows(c *Column) bool {
	next := int32(0)
	for _, code := range c.Codes {
		if code > next {
			return false
		}
		next = max(next, code+1)
	}
	return true
}

func (r parquetReader) readPage(page parquet.Page, t parquetType, b *builder) error {
	for values := page.Values(); b.column.Len() <= r.rows; {
		n, err := values.ReadValues(r.buffer)
		for _, v := range r.buffer[:n] {
			switch {
			case v.IsNull():
				b.add("")
			case t.number == nil:
				text := t.text(v)
				if !utf8.ValidString(text) {
					return errOtherType
				}
				b.add(text)
			default:
				x := t.number(v)
				if t.text != nil && math.Abs(x) >= 1e15 {
					b.speller.verbatim(b.column.Len(), t.text(v))
				}
				b.column.Numbers = append(b.column.Numbers, x)
			}
		}
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// parquetType says how the values of a column are read. Text has no number,
// and a number has text if it may have more digits than a float64.
type parquetType struct {
	kind   Kind
	number func(parquet.Value) float64
	text   func(parquet.Value) string
}

// storedType takes dates for numbers, and bytes for text.
func storedType(t parquet.Type) parquetType {
	number := parquetNumber(t)
	switch {
	case number == nil:
		return parquetType{Text, nil, func(v parquet.Value) string { return strings.TrimSpace(string(v.ByteArray())) }}
	case t.Kind() == parquet.Boolean:
		return parquetType{Logical, number, nil}
	default:
		return parquetType{Number, number, nil}
	}
}

// annotated adds what the logical type says.
func (p parquetType) annotated(t parquet.Type) parquetType {
	if t.Kind() == parquet.Int96 { // nanoseconds of the day, and the Julian day
		const julian1970 = 2440588
		return parquetType{Date, func(v parquet.Value) float64 {
			parts := v.Int96()
			return float64(parts[2]) - julian1970 + float64(uint64(parts[1])<<32|uint64(parts[0]))/float64(24*time.Hour)
		}, nil}
	}
	if t.Kind() == parquet.Int64 {
		p.text = func(v parquet.Value) string { return strconv.FormatInt(v.Int64(), 10) }
	}
	if t.LogicalType() == nil {
		return p
	}
	in := func(unit format.TimeUnit, per time.Duration) func(parquet.Value) float64 {
		return func(v parquet.Value) float64 { return p.number(v) / float64(per/unit.Value.Duration()) }
	}
	switch logical := t.LogicalType().Value.(type) {
	case *format.DateType:
		return parquetType{Date, p.number, nil}
	case *format.TimestampType:
		return parquetType{Date, in(logical.Unit, 24*time.Hour), nil}
	case *format.TimeType:
		return parquetType{Number, in(logical.Unit, time.Second), nil}
	case *format.Float16Type:
		return parquetType{Number, func(v parquet.Value) float64 {
			return float64(float16.Frombits(binary.LittleEndian.Uint16(v.ByteArray())).Float32())
		}, nil}
	case *format.UUIDType:
		return parquetType{Text, nil, func(v parquet.Value) string { return uuid.UUID(v.ByteArray()).String() }}
	case *format.IntType:
		if !logical.IsSigned && t.Kind() == parquet.Int64 {
			p.text = func(v parquet.Value) string { return strconv.FormatUint(v.Uint64(), 10) }
		}
	case *format.DecimalType:
		if logical.Scale != 0 {
			p.text = nil
		} else if p.text == nil { // how databases keep long ids
			p.text = func(v parquet.Value) string { return twosComplement(v.ByteArray()).String() }
		}
	}
	return p
}

// parquetNumber returns the conversion of a numeric type's values, or nil for text.
func parquetNumber(t parquet.Type) func(parquet.Value) float64 {
	divisor, decimal, unsigned := 1.0, false, false
	logical := t.LogicalType()
	if logical != nil {
		switch logical := logical.Value.(type) {
		case *format.DecimalType:
			divisor, decimal = math.Pow10(int(logical.Scale)), true
		case *format.IntType:
			unsigned = !logical.IsSigned
		}
	}
	kind := t.Kind()
	switch {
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
		return func(v parquet.Value) float64 {
			x, _ := twosComplement(v.ByteArray()).Float64()
			return x / divisor
		}
	}
	return nil
}

func twosComplement(bigEndian []byte) *big.Int {
	n := new(big.Int).SetBytes(bigEndian)
	if len(bigEndian) > 0 && bigEndian[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(bigEndian))))
	}
	return n
}
