// Package exchange reads and writes draws in the formats of other tools:
// CmdStan's CSV, and tables as R's posterior and ArviZ have them.
package exchange

import "strings"

// formulaStarts are the characters with which a spreadsheet takes a cell for a formula.
const formulaStarts = "=+-@\t\r"

// Inert returns text as a CSV cell that no spreadsheet will evaluate.
func Inert(text string) string {
	if bare := strings.TrimLeft(text, "'"); bare != "" && strings.ContainsRune(formulaStarts, rune(bare[0])) {
		return "'" + text
	}
	return text
}
