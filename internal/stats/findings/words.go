package findings

import (
	"fmt"
	"math"
	"strconv"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/mixwell/mixwell/internal/base/lists"
)

const (
	mostNamed   = 50 // in a finding's list of variables
	mostInProse = 3
	mostPlotted = 6
)

func percent(share float64) string {
	return humanize.FtoaWithDigits(math.Round(10000*share)/100, 2) + "%"
}

func counted(n int, noun string) string { return english.Plural(n, noun, "") }

// listed writes the first few names and counts the rest.
func listed(names []string) string {
	rest := len(names) - mostInProse
	if rest > 1 {
		names = append(names[:mostInProse:mostInProse], humanize.Comma(int64(rest))+" more")
	}
	return english.WordSeries(names, "and")
}

// chainsNamed writes chains, which count from 0, as "chains 1 and 3".
func chainsNamed(chains []int) string {
	numbers := lists.Map(chains, func(c int) string { return strconv.Itoa(c + 1) })
	return english.PluralWord(len(chains), "chain", "") + " " + english.WordSeries(numbers, "and")
}

func names(variables []measured) []string {
	return lists.Map(variables, func(v measured) string { return v.Name })
}

func plotOf(kind string, variables []string) Plot {
	return Plot{Kind: kind, Variables: variables[:min(len(variables), mostPlotted)]}
}

func (m Measures) reassurance() string {
	if math.IsNaN(float64(m.Rhat + m.ESSBulk)) {
		return "Nothing varies from draw to draw, so there is no mixing to check."
	}
	text := fmt.Sprintf("Over %s, R-hat is at most %.3f and the bulk ESS at least %s",
		counted(m.Variables, "variable"), m.Rhat, humanize.Comma(int64(m.ESSBulk)))
	if m.Divergences == 0 {
		text += "; no transition diverged"
	}
	return text + "."
}
