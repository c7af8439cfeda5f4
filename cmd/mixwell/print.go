package main

import (
	"fmt"

	"github.com/mixwell/mixwell/present"
)

// print writes a command's result: value as JSON, or r as text or CSV.
func (a *app) print(value any, r present.Result) error {
	a.noteAll(r.Remarks())
	switch a.format {
	case "json":
		return present.WriteJSON(a.stdout, value)
	case "csv":
		return r.WriteExact(a.stdout)
	}
	return r.WriteText(a.stdout)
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
