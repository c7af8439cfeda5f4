package draws

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"

	"github.com/mixwell/mixwell/internal/base/lists"
)

// Number is a float64 that survives JSON: NaN is null, the infinities are
// "Inf" and "-Inf", and every other value keeps all its digits.
type Number float64

// MarshalJSON implements json.Marshaler.
func (n Number) MarshalJSON() ([]byte, error) {
	x := float64(n)
	switch {
	case math.IsNaN(x):
		return []byte("null"), nil
	case math.IsInf(x, 0):
		return []byte(`"` + n.String() + `"`), nil
	default:
		return AppendNumber(nil, x), nil
	}
}

// UnmarshalJSON implements json.Unmarshaler.
func (n *Number) UnmarshalJSON(text []byte) error {
	word := string(text)
	if word == "null" {
		*n = Number(math.NaN())
		return nil
	}
	if len(text) > 0 && text[0] == '"' {
		if err := json.Unmarshal(text, &word); err != nil {
			return err
		}
	}
	x, err := strconv.ParseFloat(word, 64)
	if err != nil {
		return fmt.Errorf("%s is not a number", text)
	}
	*n = Number(x)
	return nil
}

// String returns the shortest text that reads back as the same value.
func (n Number) String() string { return string(AppendNumber(nil, float64(n))) }

// AppendNumber appends the shortest text that reads back as x, with R's
// spelling of the values that are not finite.
func AppendNumber(text []byte, x float64) []byte {
	size := math.Abs(x)
	switch {
	case math.IsInf(x, 1):
		return append(text, "Inf"...)
	case size == 0 || size >= 1e-5 && size < 1e15:
		return strconv.AppendFloat(text, x, 'f', -1, 64)
	default:
		return strconv.AppendFloat(text, x, 'e', -1, 64)
	}
}

// Numbers converts values for use in JSON.
func Numbers(values []float64) []Number {
	return lists.Map(values, func(x float64) Number { return Number(x) })
}

// Floats is the inverse of Numbers.
func Floats(numbers []Number) []float64 {
	return lists.Map(numbers, func(n Number) float64 { return float64(n) })
}
