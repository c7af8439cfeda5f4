// Package advice fits the program's messages to a page. A message is worded
// once, with the flags and commands that help in a terminal, and some are stored
// with a fit, so a page takes those parts out as it shows them.
//
// To be taken out cleanly, a flag or command stands in parentheses, in a clause
// of its own, or as "with --flag" at the end of a clause.
package advice

import (
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/lazy"
)

// serverFlags stay: they have no field, and whoever runs the server needs their names.
var serverFlags = []string{"--time-limit", "--memory-limit", "--max-upload", "--public-url", "--addr"}

var (
	terminal = lazy.Regexp("(?:^|[ (])(--[a-z][a-z-]{2,}|`mixwell [a-z]+)")
	quoted   = lazy.Regexp(`"(?:[^"\\]|\\.)*"`)
	carets   = lazy.Regexp(`^[\s|]*\^+\s*$`)

	choice = lazy.Regexp(` --(algorithm|family|link) `)
	aside  = lazy.Regexp(` \([^()]*\)| with --[a-z-]+(?:[.,;:]|$)`)
	// A clause takes the separator before it along.
	separator = lazy.Regexp(`[;:.] |, (?:and|or) `)
)

// ForPage returns a message without its advice for the terminal. The user's own
// text stays as it is: names in quotes, and underlined lines of a program.
func ForPage(message string) string {
	if !ForTerminal(message) {
		return message
	}
	lines := strings.Split(message, "\n")
	for i, line := range lines {
		underlined := i+1 < len(lines) && carets().MatchString(lines[i+1])
		if !underlined {
			lines[i] = lineForPage(line)
		}
	}
	return strings.Join(lines, "\n")
}

// ForTerminal reports whether a text names, outside quotes, a command or a flag that a page has no use for.
func ForTerminal(text string) bool {
	if !strings.Contains(text, "--") && !strings.Contains(text, "`mixwell") {
		return false
	}
	return slices.ContainsFunc(terminal().FindAllStringSubmatch(masked(text), -1), func(match []string) bool {
		return !slices.Contains(serverFlags, match[1])
	})
}

// masked blanks what is in quotes, and keeps every position.
func masked(text string) string {
	return quoted().ReplaceAllStringFunc(text, func(name string) string { return strings.Repeat("_", len(name)) })
}

func lineForPage(line string) string {
	for _, at := range slices.Backward(choice().FindAllStringSubmatchIndex(masked(line), -1)) {
		line = line[:at[0]] + " the " + line[at[2]:]
	}
	for _, at := range slices.Backward(aside().FindAllStringIndex(masked(line), -1)) {
		part := line[at[0]:at[1]]
		if ForTerminal(part) {
			line = line[:at[0]] + line[at[0]+len(strings.TrimRight(part, ".,;:")):]
		}
	}
	end := len(strings.TrimSuffix(line, "."))
	for _, at := range slices.Backward(separator().FindAllStringIndex(masked(line), -1)) {
		if ForTerminal(line[at[0]:end]) {
			line = line[:at[0]] + line[end:]
		}
		end = at[0]
	}
	return line
}

// Capitalized begins a label or a sentence with a capital.
func Capitalized(text string) string {
	first := min(len(text), 1)
	return strings.ToUpper(text[:first]) + text[first:]
}
