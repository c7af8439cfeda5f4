package report

import (
	"slices"
	"strings"
)

// merge applies the edit from was to typed to the saved text, which someone else
// may have changed since. Lines that the other changed are never replaced: the
// typed version of them goes to the end.
func merge(was, typed, saved string) string {
	if saved == was || saved == typed {
		return typed
	}
	before, after := strings.Split(was, "\n"), strings.Split(typed, "\n")
	for len(before) > 0 && len(after) > 0 && before[0] == after[0] {
		before, after = before[1:], after[1:]
	}
	for len(before) > 0 && len(after) > 0 && before[len(before)-1] == after[len(after)-1] {
		before, after = before[:len(before)-1], after[:len(after)-1]
	}
	lines := strings.Split(saved, "\n")
	at := indexLines(lines, before)
	if at >= 0 && !blank(before) {
		return strings.Join(slices.Replace(lines, at, at+len(before), after...), "\n")
	}
	if blank(after) || indexLines(lines, after) >= 0 {
		return saved
	}
	return strings.Trim(strings.TrimRight(saved, "\n")+"\n\n"+strings.TrimLeft(strings.Join(after, "\n"), "\n"), "\n")
}

func blank(lines []string) bool { return strings.TrimSpace(strings.Join(lines, "")) == "" }

// indexLines returns where the run of lines first occurs, or -1.
func indexLines(lines, run []string) int {
	for at := 0; at+len(run) <= len(lines); at++ {
		if slices.Equal(lines[at:at+len(run)], run) {
			return at
		}
	}
	return -1
}
