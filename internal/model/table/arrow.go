package table

import (
	"bytes"
	"encoding/base64"
	"math"

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/parquet-go/parquet-go"
)

// Slots of the tables in Arrow's Message.fbs and Schema.fbs.
const (
	messageHeader     = 2
	schemaFields      = 1
	fieldName         = 0
	fieldTypeKind     = 2
	fieldType         = 3
	durationUnit      = 0
	fieldDictionary   = 4
	dictionaryOrdered = 2
)

// arrowField is what R or Python knew of a column, and Parquet's own schema does not say.
type arrowField struct {
	factor, ordered bool
	// perSecond is how many units of a duration make a second, and 0 for other types.
	perSecond float64
}

// arrowFields reads the Arrow schema that is stored beside Parquet's.
func arrowFields(file *parquet.File) (byName map[string]arrowField) {
	const durationKind, milliseconds = 18, 1
	defer func() { _ = recover() }() // without a sound schema, the columns are plain text
	encoded, _ := file.Lookup("ARROW:schema")
	message, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(message) == 0 {
		return nil
	}
	// A continuation marker, since Arrow 0.15, and a length come first.
	message = bytes.TrimPrefix(message, []byte("\xff\xff\xff\xff"))[flatbuffers.SizeUint32:]
	slot := func(t flatbuffers.Table, n flatbuffers.VOffsetT) flatbuffers.UOffsetT {
		return flatbuffers.UOffsetT(t.Offset(4 + 2*n))
	}
	root := flatbuffers.Table{Bytes: message}
	follow := func(at flatbuffers.UOffsetT) flatbuffers.Table {
		return flatbuffers.Table{Bytes: message, Pos: root.Indirect(at)}
	}
	header := follow(0)
	schema := follow(header.Pos + slot(header, messageHeader))
	fields := slot(schema, schemaFields)
	byName = map[string]arrowField{}
	for i := range schema.VectorLen(fields) {
		field := follow(schema.Vector(fields) + flatbuffers.UOffsetT(i*flatbuffers.SizeUOffsetT))
		name := field.String(field.Pos + slot(field, fieldName))
		switch {
		case slot(field, fieldDictionary) != 0:
			dictionary := follow(field.Pos + slot(field, fieldDictionary))
			byName[name] = arrowField{factor: true, ordered: dictionary.GetBoolSlot(4+2*dictionaryOrdered, false)}
		case field.GetByteSlot(4+2*fieldTypeKind, 0) == durationKind:
			duration := follow(field.Pos + slot(field, fieldType))
			byName[name] = arrowField{perSecond: math.Pow10(3 * int(duration.GetInt16Slot(4+2*durationUnit, milliseconds)))}
		}
	}
	return byName
}
