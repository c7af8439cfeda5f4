package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/present"
)

// print writes a command's result: value as JSON, or r as text or CSV.
func (a *app) print(value any, r present.Result) error {
	a.noteAll(r.Remarks())
	switch a.format {
	case "json":
		if summary, ok := value.(*fitcore.Summary); ok {
			return writeSummaryJSON(a.stdout, summary)
		}
		encoder := json.NewEncoder(a.stdout)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(value)
	case "csv":
		return r.WriteExact(a.stdout)
	}
	return r.WriteText(a.stdout)
}

// writeSummaryJSON encodes a row at a time. An encoder would hold the whole text, which may be many times the fit.
func writeSummaryJSON(w io.Writer, summary *fitcore.Summary) error {
	var row bytes.Buffer
	out, encoder := bufio.NewWriter(w), json.NewEncoder(&row)
	encoder.SetEscapeHTML(false)
	fmt.Fprint(out, `{"variables":[`)
	for i := range summary.Variables {
		if i > 0 {
			row.WriteByte(',')
		}
		if err := encoder.Encode(&summary.Variables[i]); err != nil {
			return err
		}
		row.Truncate(row.Len() - len("\n"))
		if _, err := row.WriteTo(out); err != nil {
			return err
		}
	}
	fmt.Fprintln(out, "]}")
	return out.Flush()
}

// note tells the user something that is not part of the result.
func (a *app) note(format string, args ...any) {
	fmt.Fprintln(a.stderr, present.Printable(fmt.Sprintf(format, args...), "\n\t"))
}

func (a *app) noteAll(lines []string) {
	for _, line := range lines {
		a.note("%s", line)
	}
}
