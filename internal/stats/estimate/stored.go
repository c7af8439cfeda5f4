package estimate

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"

	"github.com/mixwell/mixwell/internal/model/table"
)

// AppendBinary appends a line of JSON, and then the draws of each row.
func (r *Result) AppendBinary(content []byte) ([]byte, error) {
	head, err := json.Marshal(r)
	content = append(append(content, head...), '\n')
	for i := 0; err == nil && i < len(r.Rows); i++ {
		content, err = binary.Append(content, binary.LittleEndian, r.Rows[i].Draws)
	}
	return content, err
}

// UnmarshalBinary is the inverse of [Result.AppendBinary], but values come back as text.
func (r *Result) UnmarshalBinary(content []byte) error {
	head, draws, _ := bytes.Cut(content, []byte("\n"))
	if err := json.Unmarshal(head, r); err != nil {
		return err
	}
	if len(r.Rows) == 0 || len(draws)%(8*len(r.Rows)) != 0 {
		return errors.New("the draws do not match the rows")
	}
	size := len(draws) / len(r.Rows)
	for i := range r.Rows {
		r.Rows[i].Draws = make([]float64, size/8)
		if _, err := binary.Decode(draws[i*size:], binary.LittleEndian, r.Rows[i].Draws); err != nil {
			return err
		}
	}
	return nil
}

// MarshalJSON writes the column's name and the value's spelling.
func (v Value) MarshalJSON() ([]byte, error) { return json.Marshal([]string{v.Column(), v.String()}) }

// UnmarshalJSON makes the value the only level of a column of text.
func (v *Value) UnmarshalJSON(content []byte) error {
	var pair [2]string
	err := json.Unmarshal(content, &pair)
	*v = Value{column: &table.Column{Name: pair[0], Kind: table.Text, Levels: pair[1:]}}
	return err
}
