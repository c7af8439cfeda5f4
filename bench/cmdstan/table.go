//go:build linux

package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"
)

// row is one model; other is mixwell with another kernel set, if asked for.
type row struct {
	name                string
	theirs, ours, other *result
}

// digits writes x to three significant digits, without an exponent.
func digits(x float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', 2, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func (r *result) bulkRate() float64 { return r.Bulk / r.Sampling.CPU }

var measures = []struct {
	title string
	of    func(*result) float64
}{
	{"First draw, s", func(r *result) float64 { return r.FirstDraw }},
	{"Summary, s", func(r *result) float64 { return r.Summary }},
	{"Gradient, µs", func(r *result) float64 { return r.Gradient * 1e6 }},
	{"Gradients per ESS", func(r *result) float64 { return r.Gradients / r.Bulk }},
	{"Bulk ESS/s", (*result).bulkRate},
	{"Tail ESS/s", func(r *result) float64 { return r.Tail / r.Sampling.CPU }},
	{"Memory, MB", func(r *result) float64 { return r.Sampling.Megabytes }},
}

func printHeader(o options) {
	titles := []string{"Model (CmdStan / mixwell)"}
	for _, m := range measures {
		titles = append(titles, m.title)
	}
	titles = append(titles, "Gain")
	if o.kernels != "" {
		titles = append(titles, "Gain, "+o.kernels+" kernels")
	}
	fmt.Printf("| %s |\n%s|\n", strings.Join(titles, " | "), strings.Repeat("|---", len(titles)))
}

// fault says why a run's times do not count, or is empty.
func (r row) fault(ours *result) string {
	switch {
	case !ours.converged() && !r.theirs.converged():
		return "neither converged"
	case !ours.converged():
		return "failed to converge"
	case !r.theirs.converged():
		return "CmdStan failed to converge"
	case !ours.agrees(r.theirs):
		return "posteriors differ"
	}
	return ""
}

func (r row) print() {
	cells := []string{r.name}
	for _, m := range measures {
		cells = append(cells, digits(m.of(r.theirs))+" / "+digits(m.of(r.ours)))
	}
	for _, ours := range []*result{r.ours, r.other} {
		if ours == nil {
			continue
		}
		gain := r.fault(ours)
		if gain == "" {
			gain = digits(ours.bulkRate()/r.theirs.bulkRate()) + "×"
		}
		cells = append(cells, gain)
	}
	fmt.Printf("| %s |\n", strings.Join(cells, " | "))
}

func printTotals(rows []row) {
	var rates, otherRates, gradients, summaries []float64
	excess := math.Inf(-1)
	for _, r := range rows {
		gradients = append(gradients, r.theirs.Gradient/r.ours.Gradient)
		excess = max(excess, r.ours.Sampling.Megabytes-r.theirs.Sampling.Megabytes)
		if r.fault(r.ours) == "" {
			rates, summaries = append(rates, r.ours.bulkRate()/r.theirs.bulkRate()), append(summaries, r.theirs.Summary/r.ours.Summary)
		}
		if r.other != nil && r.fault(r.other) == "" {
			otherRates = append(otherRates, r.other.bulkRate()/r.theirs.bulkRate())
		}
	}
	if len(rates) == 0 {
		return
	}
	slices.Sort(gradients)
	fmt.Printf("\n%d of %d models converged in both and agree.\n", len(rates), len(rows))
	fmt.Printf("Bulk ESS per CPU second: geometric mean %s×, least %s×.\n", digits(stat.GeometricMean(rates, nil)), digits(slices.Min(rates)))
	if otherRates != nil {
		fmt.Printf("With the other kernels: geometric mean %s×, least %s×.\n", digits(stat.GeometricMean(otherRates, nil)), digits(slices.Min(otherRates)))
	}
	fmt.Printf("Gradient: median %s×, least %s×.\n", digits(gradients[(len(gradients)-1)/2]), digits(gradients[0]))
	fmt.Printf("Text to summary: geometric mean %s×, least %s×.\n", digits(stat.GeometricMean(summaries, nil)), digits(slices.Min(summaries)))
	fmt.Printf("Peak memory: at most %s MB above CmdStan's four processes.\n", digits(excess))
}
