//go:build linux

package main

import (
	"cmp"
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
	theirs, ours, other runs
}

// digits writes x to three significant digits, without an exponent.
func digits(x float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', 2, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// runs are one sampler's results on one model, a result for each seed.
type runs []*result

func (rs runs) mean(of func(*result) float64) float64 {
	sum := 0.0
	for _, r := range rs {
		sum += of(r)
	}
	return sum / float64(len(rs))
}

func bulkRate(r *result) float64     { return r.Bulk / r.Sampling.CPU }
func tailRate(r *result) float64     { return r.Tail / r.Sampling.CPU }
func gradientTime(r *result) float64 { return r.Gradient * 1e6 }
func summaryTime(r *result) float64  { return r.Summary }
func memory(r *result) float64       { return r.Sampling.Megabytes }

var measures = []struct {
	title string
	of    func(*result) float64
}{
	{"First draw, s", func(r *result) float64 { return r.FirstDraw }},
	{"Summary, s", summaryTime},
	{"Gradient, µs", gradientTime},
	{"Gradients per ESS", func(r *result) float64 { return r.Gradients / r.Bulk }},
	{"Bulk ESS/s", bulkRate},
	{"Tail ESS/s", tailRate},
	{"Memory, MB", memory},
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

// fault says why the times of ours do not count, or is empty. One bad seed is enough.
func (r row) fault(ours runs) string {
	for i, run := range ours {
		switch theirs := r.theirs[i]; {
		case !run.converged() && !theirs.converged():
			return "neither converged"
		case !run.converged():
			return "failed to converge"
		case !theirs.converged():
			return "CmdStan failed to converge"
		case !run.agrees(theirs):
			return "posteriors differ"
		}
	}
	return ""
}

// ratio is a measure of ours over CmdStan's, each averaged over the seeds.
func (r row) ratio(ours runs, of func(*result) float64) float64 {
	return ours.mean(of) / r.theirs.mean(of)
}

func (r row) print() {
	cells := []string{r.name}
	for _, m := range measures {
		cells = append(cells, digits(r.theirs.mean(m.of))+" / "+digits(r.ours.mean(m.of)))
	}
	for _, ours := range []runs{r.ours, r.other} {
		if ours != nil {
			cells = append(cells, cmp.Or(r.fault(ours), digits(r.ratio(ours, bulkRate))+"×"))
		}
	}
	fmt.Printf("| %s |\n", strings.Join(cells, " | "))
}

func printTotals(rows []row) {
	var bulk, tail, other, gradients, summaries []float64
	excess := math.Inf(-1)
	for _, r := range rows {
		gradients = append(gradients, 1/r.ratio(r.ours, gradientTime))
		excess = max(excess, r.ours.mean(memory)-r.theirs.mean(memory))
		if r.fault(r.ours) == "" {
			bulk, tail = append(bulk, r.ratio(r.ours, bulkRate)), append(tail, r.ratio(r.ours, tailRate))
			summaries = append(summaries, 1/r.ratio(r.ours, summaryTime))
		}
		if r.other != nil && r.fault(r.other) == "" {
			other = append(other, r.ratio(r.other, bulkRate))
		}
	}
	total := func(title string, gains []float64) {
		if gains != nil {
			fmt.Printf("%s: geometric mean %s×, least %s×.\n", title, digits(stat.GeometricMean(gains, nil)), digits(slices.Min(gains)))
		}
	}
	fmt.Printf("\n%d of %d models converged in both and agree.\n", len(bulk), len(rows))
	total("Bulk ESS per CPU second", bulk)
	total("With the other kernels", other)
	total("Tail ESS per CPU second", tail)
	total("Gradient", gradients)
	total("Text to summary", summaries)
	fmt.Printf("Peak memory: at most %s MB above CmdStan's four processes.\n", digits(excess))
}
