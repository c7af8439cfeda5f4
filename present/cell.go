package present

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/storage/exchange"
)

// Cell is some words, or a number with the digits that are worth showing.
type Cell struct {
	// Text is empty for an undefined number.
	Text string
	// Name is that of the variable or fit that Text labels, if it does, and Path makes the cell a link.
	Name, Path string
	Trouble    bool

	kind  cellKind
	value float64
}

type cellKind uint8

const (
	words cellKind = iota
	yesNo
	number
	phrase // of numbers, as in "1.5 to 2.5"
)

// Text is a cell of words.
func Text[T ~string](text T) Cell { return Cell{Text: string(text)} }

// Texts is a row of words.
func Texts(texts ...string) (cells []Cell) {
	for _, text := range texts {
		cells = append(cells, Text(text))
	}
	return cells
}

// Name is the cell of a variable or a fit.
func Name(name string) Cell { return Cell{Text: name, Name: name} }

// YesNo is true or false to a script.
func YesNo(yes bool) Cell {
	return Cell{Text: map[bool]string{true: "yes", false: "no"}[yes], kind: yesNo}
}

// Int is a count.
func Int(n int) Cell { return Cell{Text: strconv.Itoa(n), kind: number, value: float64(n)} }

// Fixed has so many decimals, or a power of ten where that would be too long.
func Fixed[T ~float64](x T, decimals int) Cell {
	if math.Abs(float64(x)) >= 1e15 {
		return formatted(float64(x), 'e', 3)
	}
	return formatted(float64(x), 'f', decimals)
}

// Figure has six significant digits, or all those of a whole number. It is for a number whose precision is not known.
func Figure[T ~float64](x T) Cell {
	if math.Mod(float64(x), 1) == 0 {
		return Fixed(x, 0)
	}
	return formatted(float64(x), 'g', 6)
}

// Percent is a share, which a script gets as it is.
func Percent[T ~float64](share T) Cell {
	c := Fixed(100*share, 1)
	c.value = float64(share)
	if c.Text != "" {
		c.Text += "%"
	}
	return c
}

// Rounded has the digits that a Monte Carlo error supports: the last one shown
// is the first that the error reaches. A value without an error, such as a
// constant or an optimum, is a [Figure].
func Rounded[T ~float64](value, mcse T) Cell {
	x, err := float64(value), float64(mcse)
	if !(err > 0) || math.IsInf(err, 0) || math.IsNaN(x) || math.IsInf(x, 0) {
		return Figure(x)
	}
	place := magnitude(err)
	rounded := math.Round(x/math.Pow10(place)) * math.Pow10(place)
	var c Cell
	switch {
	case place >= -6 && place <= 4 && math.Abs(rounded) < 1e15:
		c = Fixed(rounded, max(-place, 0))
	case rounded == 0:
		c = Int(0)
	default:
		c = formatted(rounded, 'e', min(max(magnitude(rounded)-place, 0), 16))
	}
	c.value = x
	return c
}

// AtScale has the digits that show two of a spread, so that a table suits variables of any size.
func AtScale[T ~float64](value, spread T) Cell {
	x, s := float64(value), float64(spread)
	switch {
	case !(s > 0) || math.IsInf(s, 0) || math.IsNaN(x) || math.IsInf(x, 0):
		return Figure(x)
	case s >= 100 && s < 1e9:
		return Fixed(x, 0)
	case s >= 1e-5 && s < 100:
		return Fixed(x, max(2, 1-magnitude(s)))
	case x == 0:
		return Int(0)
	}
	return formatted(x, 'e', min(max(magnitude(x)-magnitude(s)+1, 1), 16))
}

func magnitude(x float64) int { return int(math.Floor(math.Log10(math.Abs(x)) + 1e-9)) }

// formatted is as strconv has it, but an undefined value is blank and a zero unsigned.
func formatted(x float64, format byte, precision int) Cell {
	c := Cell{kind: number, value: x}
	if math.IsNaN(x) {
		return c
	}
	c.Text = strings.TrimPrefix(strconv.FormatFloat(x, format, precision, 64), "+")
	if strings.Trim(c.Text, "-0.") == "" {
		c.Text = strings.TrimPrefix(c.Text, "-")
	}
	return c
}

// Join makes one cell of two numbers, as with " to " or " ± ". It is undefined if either is.
func Join(a Cell, between string, b Cell) Cell {
	if a.Text == "" || b.Text == "" {
		return Cell{kind: phrase}
	}
	return Cell{Text: a.Text + between + b.Text, kind: phrase}
}

// Interval shows the ends of a 95% interval, which lie about four deviations apart.
func Interval[T ~float64](lower, upper T) Cell {
	spread := (upper - lower) / 4
	return Join(AtScale(lower, spread), " to ", AtScale(upper, spread))
}

// Marked returns the cell, in red if there is trouble.
func (c Cell) Marked(trouble bool) Cell {
	c.Trouble = trouble
	return c
}

// Shown is the text for a page, where a number has a true minus and an undefined one a dash.
func (c Cell) Shown() string {
	if c.kind < number {
		return c.Text
	}
	return cmp.Or(signs.Replace(c.Text), "–")
}

var signs = strings.NewReplacer("-", "−", "Inf", "∞")

// exact is the text for a script: every digit, and no words that a spreadsheet would run.
func (c Cell) exact() string {
	switch c.kind {
	case number:
		return fitcore.Number(c.value).String()
	case yesNo:
		return strconv.FormatBool(c.Text == "yes")
	}
	return exchange.Inert(c.Text)
}

// Count is a count with its noun, for a sentence: "1 chain", "4,000 draws".
func Count(n int, noun string) string { return english.Plural(n, noun, "") }

// Thousands is a count for a sentence: "4,000".
func Thousands(n int) string { return humanize.Comma(int64(n)) }

// Seconds is a time that a user waited.
func Seconds(s float64) string {
	if s < 1 {
		return Fixed(1000*s, 0).Text + " ms"
	}
	return Fixed(s, 1).Text + " s"
}
