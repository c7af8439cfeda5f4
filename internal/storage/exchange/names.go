// Package exchange reads and writes draws in the formats of other tools:
// CmdStan's CSV, and tables as R's posterior and ArviZ have them.
package exchange

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mixwell/mixwell/internal/base/lazy"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// formulaStarts are the characters with which a spreadsheet takes a cell for a formula.
const formulaStarts = "=+-@\t\r"

// Inert returns text as a CSV cell that no spreadsheet will evaluate.
func Inert(text string) string {
	bare := strings.TrimLeft(text, "'")
	if bare != "" && strings.ContainsRune(formulaStarts, rune(bare[0])) {
		return "'" + text
	}
	return text
}

// fromInert is the inverse of Inert.
func fromInert(cell string) string {
	if rest, ok := strings.CutPrefix(cell, "'"); ok && Inert(rest) == cell {
		return rest
	}
	return cell
}

// fromStanName turns a column of CmdStan's into the name that the Stan language
// gives it: a.2.3 is a[2,3], z.2.imag is z[2].imag and t.2:1.3 is t[2].1[3].
func fromStanName(column string) (name, base string) {
	var slots []string
	for slot := range strings.SplitSeq(column, ":") {
		parts := strings.Split(slot, ".")
		end := len(parts)
		if end > 1 && (parts[end-1] == "real" || parts[end-1] == "imag") {
			end--
		}
		if slices.ContainsFunc(parts[1:end], notDigits) || slots != nil && notDigits(parts[0]) {
			base, _ = draws.Split(column)
			return column, base
		}
		if slots == nil {
			base = parts[0]
		}
		if end > 1 {
			parts[0] += "[" + strings.Join(parts[1:end], ",") + "]"
		}
		slots = append(slots, strings.Join(append(parts[:1], parts[end:]...), "."))
	}
	return strings.Join(slots, "."), base
}

func notDigits(text string) bool { return text == "" || strings.Trim(text, "0123456789") != "" }

var (
	stanName  = lazy.Regexp(`^[A-Za-z]\w*(\[\d+(,\d+)*\])?(\.\d+(\[\d+(,\d+)*\])?)*(\.real|\.imag)?$`)
	tupleSlot = lazy.Regexp(`\.(\d)`)
	brackets  = strings.NewReplacer("[", ".", ",", ".", "]", "")
)

// toStanNames returns a distinct column for each name, in the form that readers
// of CmdStan's files expect. What Stan could not have named gets underscores.
func toStanNames(names []string) []string {
	columns, taken := make([]string, len(names)), make(map[string]bool, len(names))
	var end int
	for first := 0; first < len(names); first = end {
		base, _ := draws.Split(names[first])
		for end = first + 1; end < len(names) && strings.HasPrefix(names[end], base+"[") && base != names[first]; {
			end++
		}
		if !wholeArray(names[first:end]) {
			continue
		}
		for i := first; i < end; i++ {
			if stanName().MatchString(names[i]) {
				columns[i] = brackets.Replace(tupleSlot().ReplaceAllString(names[i], ":$1"))
				taken[columns[i]] = true
			}
		}
	}
	for i, name := range names {
		if columns[i] != "" {
			continue
		}
		stem := strings.Join(strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }), "_")
		first, _ := utf8.DecodeRuneInString(stem)
		if !unicode.IsLetter(first) {
			stem = "v" + stem
		}
		for columns[i] = stem; taken[columns[i]]; {
			stem += "_" + strconv.Itoa(i+1)
			columns[i] = stem
		}
		taken[columns[i]] = true
	}
	return columns
}

// wholeArray reports whether the names are a scalar, or all the elements of an
// array with the first index running fastest. stansummary takes that for granted,
// and would mislabel the elements of anything else.
func wholeArray(names []string) bool {
	base, last := draws.Split(names[len(names)-1])
	if !stanName().MatchString(names[0]) || strings.Contains(names[0], ".") {
		return true // not written as an array, or part of a tuple
	}
	indices := make([]int, len(last))
	for flat, name := range names {
		for d := range last {
			size, err := strconv.Atoi(last[d])
			if err != nil || size < 1 {
				return false
			}
			indices[d], flat = flat%size+1, flat/size
		}
		if name != draws.Element(base, indices...) {
			return false
		}
	}
	return true
}

// Variable describes a column of draws made elsewhere, of which only the name
// is known: it is the sampler's if that ends in __, and otherwise a parameter.
func Variable(name string) draws.Variable {
	v := draws.NewVariable(name, draws.Parameter)
	if strings.HasSuffix(name, "__") {
		v.Block = draws.Sampler
	}
	v.Integer = name == draws.TreeDepth || name == draws.Leapfrogs || name == draws.Divergent
	return v
}

func stanVariable(column string) draws.Variable {
	name, base := fromStanName(column)
	v := Variable(name)
	v.Base = base
	return v
}
