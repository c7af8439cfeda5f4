package table

import (
	"math"
	"strconv"
	"strings"

	"github.com/mixwell/mixwell/internal/lazy"
)

// ParseNumber reads a decimal number with a point, or a spelling of infinity
// or NaN. It returns NaN and false for anything else.
func ParseNumber(cell string) (float64, bool) {
	x, err := strconv.ParseFloat(cell, 64)
	if err == nil {
		// Go also reads hexadecimal and digit separators, which in a table are labels.
		if strings.IndexByte(cell, '_') >= 0 || len(cell) > 2 && (cell[1]|0x20 == 'x' || cell[2]|0x20 == 'x') {
			return math.NaN(), false
		}
		return x, true
	}
	if rest, ok := strings.CutPrefix(cell, "−"); ok && !strings.HasPrefix(rest, "−") {
		return ParseNumber("-" + rest)
	}
	switch strings.ToLower(cell) {
	case "1.#inf", "+1.#inf":
		return math.Inf(1), true
	case "-1.#inf":
		return math.Inf(-1), true
	case "-nan", "+nan", "1.#qnan", "-1.#qnan", "1.#ind", "-1.#ind", "nan(ind)", "-nan(ind)":
		return math.NaN(), true
	}
	return math.NaN(), false
}

// isMissing reports whether a cell stands for no value in any kind of column.
func isMissing(cell string) bool {
	switch cell {
	case "", "NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "NULL", "null", `\N`:
		return true
	}
	return false
}

// isMissingNumber reports whether a cell stands for no value among numbers,
// although among words it could be a category.
func isMissingNumber(cell string) bool {
	switch strings.ToLower(cell) {
	case ".", "..", "-", "--", "–", "—", "?", "na", "n.a.", "n/a", "none", "null", "missing":
		return true
	}
	return false
}

func parseLogical(cell string) (value float64, ok bool) {
	switch {
	case cell == "T" || strings.EqualFold(cell, "true"):
		return 1, true
	case cell == "F" || strings.EqualFold(cell, "false"):
		return 0, true
	}
	return math.NaN(), false
}

var (
	// A grouped number could as well be a whole number with a thousands separator.
	groupedNumber = lazy.Regexp(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)
	// A decorated number has a currency, a percent sign or separators.
	decoratedNumber = lazy.Regexp(`^[-+(]?\p{Sc}?\pZ?-?\d{1,3}(\d*|([.,'’\pZ]\d{2,3})+)([.,]\d+)?\pZ?[%\p{Sc}]?\)?$`)
	totalLabel      = lazy.Regexp(`(?i)^(grand )?(total|sum)s?:?$`)
)

// isNumeric reports whether a cell is a number with either decimal mark.
func isNumeric(cell string) bool {
	_, ok := ParseNumber(strings.Replace(cell, ",", ".", 1))
	return ok
}
