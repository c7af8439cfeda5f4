// Package present words and rounds each result once. A function here turns what
// a check computed into a [Result], and the terminal, the pages, the report and
// every download show that.
package present

import (
	"fmt"

	"github.com/mixwell/mixwell/fitcore"
)

// Result is what is said about one result. Any part may be empty. Its sentences may
// name flags and commands as package advice describes, and pages leave those out.
type Result struct {
	Table
	// Verdict is how much the result should worry its reader. It is empty if it only informs.
	Verdict fitcore.Verdict
	// Headline is the result in a sentence, and Reading what else the table shows.
	Headline string
	Reading  []string
	// Warnings limit the numbers, and Notes qualify them. Both follow the table
	// into its files, and in a terminal they go to standard error.
	Warnings, Notes []string
	// Help says how to read the table, where there is room for that.
	Help string
}

// Say adds a sentence to the reading.
func (r *Result) Say(format string, args ...any) {
	r.Reading = append(r.Reading, fmt.Sprintf(format, args...))
}

// Warn adds a warning.
func (r *Result) Warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

// Head returns the result with at most so many rows, and says so if it has more.
func (r Result) Head(rows int) Result {
	all := r.Len()
	if all > rows {
		r.Help = fmt.Sprintf("The first %d of %s. %s", rows, Count(all, "row"), r.Help)
	}
	r.Table = r.Table.Head(rows)
	return r
}

func warnIf(trouble bool) fitcore.Verdict {
	if trouble {
		return fitcore.VerdictWarning
	}
	return ""
}
