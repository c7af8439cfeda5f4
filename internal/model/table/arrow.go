package table

import (
	"bytes"
	"encoding/base64"

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/parquet-go/parquet-go"
)

// Slots of the tables in Arrow's Message.fbs and Schema.fbs.
const (
	messageHeader     = 2
	schemaFields      = 1
	fieldName         = 0
	fieldDictionary   = 4
	dictionaryOrdered = 2
)

// categories returns the columns that R or Python had as factors, and whether each is ordered.
// Parquet gives any column a dictionary, so only the Arrow schema beside it tells.
func categories(file *parquet.File) (ordered map[string]bool) {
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
	ordered = map[string]bool{}
	for i := range schema.VectorLen(fields) {
		field := follow(schema.Vector(fields) + flatbuffers.UOffsetT(i*flatbuffers.SizeUOffsetT))
		if at := slot(field, fieldDictionary); at != 0 {
			dictionary := follow(field.Pos + at)
			ordered[field.String(field.Pos+slot(field, fieldName))] = dictionary.GetBoolSlot(4+2*dictionaryOrdered, false)
		}
	}
	return ordered
}
