package source

import "strings"

// longestSuggestion bounds the quadratic cost of comparing two names.
const longestSuggestion = 100

// Nearest returns the candidate that name most likely misspells, ignoring
// case. About one slip in three letters is allowed. Ties go to the candidate
// that sorts first, so the order of candidates does not matter.
func Nearest(name string, candidates []string) (string, bool) {
	typed := []rune(strings.ToLower(name))
	if len(typed) > longestSuggestion {
		return "", false
	}
	best, fewest := "", (len(typed)+1)/3
	for _, candidate := range candidates {
		meant := []rune(strings.ToLower(candidate))
		if candidate == name || max(len(meant)-len(typed), len(typed)-len(meant)) > fewest {
			continue
		}
		n := slips(typed, meant)
		if n < fewest || (n == fewest && (best == "" || candidate < best)) {
			best, fewest = candidate, n
		}
	}
	return best, best != ""
}

// slips counts the insertions, deletions, substitutions and swaps of
// neighbours that turn a into b (the optimal string alignment distance).
func slips(a, b []rune) int {
	older, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range last {
		last[j] = j
	}
	for i := range a {
		row[0] = i + 1
		for j := range b {
			substitute := last[j]
			if a[i] != b[j] {
				substitute++
			}
			row[j+1] = min(substitute, last[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		older, last, row = last, row, older
	}
	return last[len(b)]
}
