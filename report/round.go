package report

import (
	"math"
	"strconv"
	"strings"
)

// rounded returns a value with the digits that its Monte Carlo error supports:
// the last one shown is the first that the error reaches. A value without an
// error, such as a constant or an optimum, keeps six significant digits.
func rounded(value, mcse float64) Cell {
	if !(mcse > 0) || math.IsInf(mcse, 0) || math.IsNaN(value) || math.IsInf(value, 0) {
		return number(value, 'g', 6)
	}
	place := int(math.Floor(math.Log10(mcse) + 1e-9))
	value = math.Round(value/math.Pow10(place)) * math.Pow10(place)
	if place >= -6 && place <= 4 && math.Abs(value) < 1e15 {
		return fixed(value, max(-place, 0))
	}
	if value == 0 {
		return fixed(0, 0)
	}
	return number(value, 'e', min(max(int(math.Floor(math.Log10(math.Abs(value))+1e-9))-place, 0), 16))
}

func fixed(value float64, decimals int) Cell { return number(value, 'f', decimals) }

// number formats as strconv does, but leaves an undefined value blank and a zero unsigned.
func number(value float64, format byte, precision int) Cell {
	if math.IsNaN(value) {
		return Cell{Numeric: true}
	}
	text := strings.TrimPrefix(strconv.FormatFloat(value, format, precision, 64), "+")
	if strings.Trim(text, "-0.") == "" {
		text = strings.TrimPrefix(text, "-")
	}
	return Cell{Text: text, Numeric: true}
}
