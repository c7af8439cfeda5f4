package table

import (
	"math"
	"strconv"
	"strings"

	"github.com/mixwell/mixwell/internal/base/lazy"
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

// scanned is a number with what it takes to write it again.
type scanned struct {
	value float64
	form  form
	// isShortest means that the form [shortest] gives the same text.
	isShortest bool
	mark       byte // the decimal mark, if there is one
}

// scanNumber reads a number that a form can write again, such as -12, 1,50, .5 or 1.5e-05.
func scanNumber(cell string) (n scanned, ok bool) {
	const exactDigits = 15
	start := 0
	if cell != "" && cell[0] == '-' {
		start = 1
	}
	var mantissa uint64
	end, markAt := start, -1
	for ; end < len(cell); end++ {
		digit := cell[end] - '0'
		if digit <= 9 {
			mantissa = 10*mantissa + uint64(digit)
		} else if markAt < 0 && (cell[end] == '.' || cell[end] == ',') {
			markAt, n.mark = end, cell[end]
		} else {
			break
		}
	}
	whole, decimals := end-start, 0
	if markAt >= 0 {
		whole, decimals = markAt-start, end-markAt-1
	}
	if whole+decimals == 0 || markAt >= 0 && decimals == 0 || whole > exactDigits || decimals >= int(decimalsMask) || whole > 1 && cell[start] == '0' {
		return n, false
	}
	n.form, n.isShortest = form(decimals+1), whole > 0 && (decimals == 0 || cell[end-1] != '0')
	if whole == 0 {
		n.form |= noLeadingZero
	}
	exponent := cell[end:]
	if exponent != "" {
		if len(exponent) != len("e+05") || exponent[0]|0x20 != 'e' || exponent[1] != '+' && exponent[1] != '-' ||
			exponent[1:] == "-00" || whole != 1 || cell[start] == '0' && (mantissa != 0 || exponent[1:] != "+00") {
			return n, false
		}
		n.form, n.isShortest = n.form|scientific, false
		if exponent[0] == 'E' {
			n.form |= capital
		}
	} else if whole+decimals <= exactDigits {
		n.value = float64(mantissa) / math.Pow10(decimals)
		// Both are exact, so their quotient is rounded correctly.
		if start == 1 {
			n.value = -n.value
		}
		return n, true
	}
	if n.mark == ',' {
		cell = strings.Replace(cell, ",", ".", 1)
	}
	var err error
	n.value, err = strconv.ParseFloat(cell, 64)
	return n, err == nil
}

// scanOddNumber reads any other number with one decimal mark, such as 007, +5 or Inf.
func scanOddNumber(cell string) (n scanned, ok bool) {
	at := strings.IndexAny(cell, ".,")
	if at >= 0 {
		n.mark = cell[at]
	}
	n.value, ok = ParseNumber(strings.Replace(cell, ",", ".", 1))
	return n, ok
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
)

// isNumeric reports whether a cell is a number with either decimal mark.
func isNumeric(cell string) bool {
	_, ok := ParseNumber(strings.Replace(cell, ",", ".", 1))
	return ok
}
