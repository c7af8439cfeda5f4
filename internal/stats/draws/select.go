package draws

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mixwell/mixwell/internal/base/source"
)

// ErrUnknown is matched by the error for a pattern that selects nothing.
var ErrUnknown = errors.New("no variable matches")

// mostCommas is how many commas a name in a list of patterns may hold.
const mostCommas = 32

// Index finds variables by name and by pattern.
type Index struct {
	variables []Variable
	byName    map[string]int
	byBase    map[string][]int
	bases     []string
}

// NewIndex indexes the variables, which it keeps.
func NewIndex(variables []Variable) *Index {
	x := &Index{variables: variables, byName: make(map[string]int, len(variables)), byBase: map[string][]int{}}
	for i, v := range variables {
		x.byName[v.Name] = i
		members := x.byBase[v.Base]
		if members == nil {
			x.bases = append(x.bases, v.Base)
		}
		x.byBase[v.Base] = append(members, i)
	}
	return x
}

// Variables returns every variable, in order. The caller must not change them.
func (x *Index) Variables() []Variable { return x.variables }

// Bases returns the distinct base names, in order. The caller must not change them.
func (x *Index) Bases() []string { return x.bases }

// Lookup returns the variable with exactly this name.
func (x *Index) Lookup(name string) (Variable, bool) {
	i, ok := x.byName[name]
	if !ok {
		return Variable{}, false
	}
	return x.variables[i], true
}

// Has reports whether name is the whole or base name of a variable.
func (x *Index) Has(name string) bool {
	_, whole := x.byName[name]
	return whole || x.byBase[name] != nil
}

// Select returns the variables that the patterns match, in the order asked
// for and each once; the elements of an array come in the order of their indices. A pattern is a whole name, a base name, a base with
// indices that may be * or ranges (theta[1:5], Omega[2,*]), a name with * for
// any text (sd_*), or several of these with commas between them.
func (x *Index) Select(patterns ...string) ([]Variable, error) {
	var selected []Variable
	seen := map[int]bool{}
	for _, list := range patterns {
		for _, pattern := range x.splitList(list) {
			matches := x.match(pattern)
			if len(matches) == 0 {
				return nil, x.unknown(pattern)
			}
			for _, i := range matches {
				if !seen[i] {
					seen[i] = true
					selected = append(selected, x.variables[i])
				}
			}
		}
	}
	return selected, nil
}

// splitList cuts a list at its commas, except those that are part of a known
// name or stand between brackets.
func (x *Index) splitList(list string) []string {
	var patterns []string
	for pieces := strings.Split(list, ","); len(pieces) > 0; {
		pattern, used := x.firstPattern(pieces[:min(len(pieces), mostCommas+1)])
		if pattern != "" {
			patterns = append(patterns, pattern)
		}
		pieces = pieces[used:]
	}
	return patterns
}

func (x *Index) firstPattern(pieces []string) (pattern string, used int) {
	for used = len(pieces); used > 0; used-- {
		joined := strings.Join(pieces[:used], ",")
		for _, name := range []string{joined, strings.TrimSpace(joined)} {
			if x.Has(name) {
				return name, used
			}
		}
	}
	depth := 0
	for used = 1; used < len(pieces); used++ {
		piece := pieces[used-1]
		depth += strings.Count(piece, "[") + strings.Count(piece, "(") - strings.Count(piece, "]") - strings.Count(piece, ")")
		if depth <= 0 {
			break
		}
	}
	return strings.TrimSpace(strings.Join(pieces[:used], ",")), used
}

func (x *Index) match(pattern string) []int {
	if i, ok := x.byName[pattern]; ok {
		return append([]int{i}, x.elements(pattern)...)
	}
	members := x.elements(pattern)
	if members != nil {
		return members
	}
	var matches []int
	base, wanted := Split(pattern)
	if x.byBase[base] != nil {
		for _, i := range x.elements(base) {
			_, indices := Split(x.variables[i].Name)
			if indicesMatch(wanted, indices) {
				matches = append(matches, i)
			}
		}
		return matches
	}
	if !strings.Contains(pattern, "*") {
		return nil
	}
	glob, err := regexp.Compile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$")
	if err != nil {
		return nil // not UTF-8, so no name matches
	}
	for i, v := range x.variables {
		if glob.MatchString(v.Name) || glob.MatchString(v.Base) {
			matches = append(matches, i)
		}
	}
	return matches
}

// elements returns the members of a base. If they are numbered, they come in Stan's
// order, with the first index running fastest, however their file had them.
func (x *Index) elements(base string) []int {
	members := x.byBase[base]
	indices := func(i int) string { return strings.TrimPrefix(x.variables[i].Name, base) }
	byIndex := func(i, j int) int { return compareIndices(indices(i), indices(j)) }
	if slices.IsSortedFunc(members, byIndex) || slices.ContainsFunc(members, func(i int) bool { return strings.Trim(indices(i), "[0123456789, ]") != "" }) {
		return members
	}
	return slices.SortedStableFunc(slices.Values(members), byIndex)
}

// compareIndices orders lists of whole numbers, such as [10,2], by the last that differs.
func compareIndices(a, b string) int {
	for a != "" && b != "" {
		i, j := strings.LastIndexAny(a, "[,"), strings.LastIndexAny(b, "[,")
		p, q := strings.TrimLeft(a[i+1:], " 0"), strings.TrimLeft(b[j+1:], " 0")
		order := cmp.Or(len(p)-len(q), strings.Compare(p, q))
		if order != 0 {
			return order
		}
		a, b = a[:max(i, 0)], b[:max(j, 0)]
	}
	return len(a) - len(b)
}

// indicesMatch lets trailing indices be left out, as Stan does: Omega[2] is a row.
func indicesMatch(wanted, indices []string) bool {
	return len(wanted) <= len(indices) && slices.EqualFunc(wanted, indices[:len(wanted)], indexMatches)
}

func indexMatches(wanted, index string) bool {
	wanted = strings.TrimSpace(wanted)
	if wanted == "*" || wanted == "" || wanted == strings.TrimSpace(index) {
		return true
	}
	from, to, isRange := strings.Cut(wanted, ":")
	n, err := strconv.Atoi(index)
	if !isRange || err != nil {
		return false
	}
	first, firstOK := rangeEnd(from, n)
	last, lastOK := rangeEnd(to, n)
	return firstOK && lastOK && first <= n && n <= last
}

func rangeEnd(text string, open int) (int, bool) {
	text = strings.TrimSpace(text)
	if text == "" {
		return open, true
	}
	n, err := strconv.Atoi(text)
	return n, err == nil
}

func (x *Index) unknown(pattern string) error {
	base, _ := Split(pattern)
	members := x.elements(base)
	if members != nil {
		first, last := x.variables[members[0]], x.variables[members[len(members)-1]]
		return fmt.Errorf("%w %q: %s runs from %s to %s", ErrUnknown, pattern, base, first.Name, last.Name)
	}
	if near, ok := source.Nearest(base, x.bases); ok {
		return fmt.Errorf("%w %q: did you mean %q?", ErrUnknown, pattern, near)
	}
	const shown = 12
	known := strings.Join(x.bases[:min(len(x.bases), shown)], ", ")
	if len(x.bases) > shown {
		known += fmt.Sprintf(" and %d more", len(x.bases)-shown)
	}
	return fmt.Errorf("%w %q: the fit has %s", ErrUnknown, pattern, known)
}
