package present

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"

	"github.com/mixwell/mixwell/fitcore"
)

// WriteJSON writes a result as one line of JSON, for the commands and the HTTP API alike.
func WriteJSON(w io.Writer, value any) error {
	if summary, ok := value.(*fitcore.Summary); ok {
		return writeSummary(w, summary)
	}
	return newEncoder(w).Encode(value)
}

func newEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

// writeSummary encodes a row at a time. An encoder would hold the whole text, which may be many times the fit.
func writeSummary(w io.Writer, summary *fitcore.Summary) error {
	var row bytes.Buffer
	out, encoder := bufio.NewWriter(w), newEncoder(&row)
	_, _ = out.WriteString(`{"variables":[`) // Flush reports any failure to write
	for i := range summary.Variables {
		if i > 0 {
			row.WriteByte(',')
		}
		if err := encoder.Encode(&summary.Variables[i]); err != nil {
			return err
		}
		row.Truncate(row.Len() - len("\n"))
		_, _ = row.WriteTo(out)
	}
	_, _ = out.WriteString("]}\n")
	return out.Flush()
}
