package web

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/mixwell/mixwell/fitcore"
)

// undefined stands for a value such as the R-hat of a constant.
const undefined = "–"

// fixed shows a number with so many decimals, or as a power of ten where that would be too long.
func fixed[T ~float64](value T, decimals int) string {
	x := float64(value)
	switch {
	case math.IsNaN(x):
		return undefined
	case math.IsInf(x, 0):
		return strings.NewReplacer("+Inf", "∞", "-Inf", "−∞").Replace(fmt.Sprint(x))
	case math.Abs(x) >= 1e15:
		return withMinus(strconv.FormatFloat(x, 'e', 3, 64))
	}
	text := strconv.FormatFloat(x, 'f', decimals, 64)
	if strings.Trim(text, "-0.") == "" {
		text = strings.TrimPrefix(text, "-")
	}
	return withMinus(text)
}

func withMinus(text string) string { return strings.ReplaceAll(text, "-", "−") }

// atScale shows a number with the digits that show two of its spread, so that a
// table suits variables of any size. Without a spread it shows up to six.
func atScale[T ~float64](value, spread T) string {
	x, s := float64(value), float64(spread)
	switch {
	case math.IsNaN(x) || math.IsInf(x, 0):
		return fixed(x, 0)
	case !(s > 0) || math.IsInf(s, 0):
		return withMinus(strconv.FormatFloat(x, 'g', 6, 64))
	case s >= 100 && s < 1e9:
		return fixed(x, 0)
	case s >= 1e-5 && s < 100:
		return fixed(x, max(2, 1-magnitude(s)))
	case x == 0:
		return "0"
	}
	return withMinus(strconv.FormatFloat(x, 'e', min(max(magnitude(x)-magnitude(s)+1, 1), 16), 64))
}

func magnitude(x float64) int { return int(math.Floor(math.Log10(math.Abs(x)))) }

// whole shows a count with its thousands marked.
func whole[T ~float64 | ~int](value T) string {
	if x := float64(value); !(math.Abs(x) < 1e15) {
		return fixed(x, 0)
	}
	return humanize.Comma(int64(math.Round(float64(value))))
}

// effective shows an ESS, rounded down so that one just under a threshold does not seem to meet it.
func effective(ess fitcore.Number) string { return whole(math.Floor(float64(ess))) }

// counted is a count with its noun: "1 chain", "4,000 draws".
func counted(n int, noun string) string { return english.Plural(n, noun, "") }

func percent[T ~float64](share T) string { return fixed(100*share, 1) + "%" }

func seconds(s float64) string {
	if s < 1 {
		return fixed(1000*s, 0) + " ms"
	}
	return fixed(s, 1) + " s"
}

// about follows the model in the line under a fit's name.
func about(fit *fitcore.Fit) (parts []string) {
	switch {
	case fit.Length() == 0:
	case fit.Settings.Algorithm.Approximate():
		parts = append(parts, counted(fit.Chains()*fit.Length(), "draw")+" by "+string(fit.Settings.Algorithm))
	default:
		parts = append(parts, counted(fit.Chains(), "chain")+" of "+counted(fit.Length(), "draw"))
	}
	if fit.Status != fitcore.Done {
		return append(parts, string(fit.Status))
	}
	if fit.Origin != fitcore.FromImport && fit.Seconds > 0 {
		parts = append(parts, seconds(fit.Seconds))
	}
	return parts
}

func caveat(fit *fitcore.Fit) string {
	if fit.Length() == 0 {
		return ""
	}
	return fit.Caveat()
}
