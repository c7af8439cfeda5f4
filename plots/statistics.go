package plots

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/chart"
	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/stats/diag"
	"github.com/mixwell/mixwell/present"
)

// statistic is one number that describes a data set.
type statistic struct {
	name, title string
	of          func([]float64) float64
}

func quantileOf(p float64) func([]float64) float64 {
	return func(values []float64) float64 { return sampleOf(values).quantile(p) }
}

var statistics = []statistic{
	{"mean", "Mean", func(x []float64) float64 { return stat.Mean(x, nil) }},
	{"sd", "Standard deviation", func(x []float64) float64 { return stat.StdDev(x, nil) }},
	{"min", "Minimum", floats.Min},
	{"max", "Maximum", floats.Max},
	{"median", "Median", quantileOf(0.5)},
	{"q10", "10% quantile", quantileOf(0.1)},
	{"q90", "90% quantile", quantileOf(0.9)},
	{"skewness", "Skewness", func(x []float64) float64 { return stat.Skew(x, nil) }},
	{"kurtosis", "Excess kurtosis", func(x []float64) float64 { return stat.ExKurtosis(x, nil) }},
	{"zeros", "Share of zeros", func(x []float64) float64 {
		return float64(floats.Count(func(v float64) bool { return v == 0 }, x)) / float64(len(x))
	}},
	{"autocorrelation", "Autocorrelation at lag 1", func(x []float64) float64 {
		lags := diag.Autocorrelation(x, 1)
		if len(lags) > 1 {
			return lags[1]
		}
		return math.NaN()
	}},
}

func statisticNames() []string {
	return lists.Map(statistics, func(s statistic) string { return s.name })
}

// statisticsFor returns those that the options name, or else the ones that suit the data.
func (v *view) statisticsFor(c *check) ([]statistic, error) {
	usual := "mean,sd,min,max"
	switch observed := sampleOf(c.observed); {
	case c.group != "" || yesNo(observed):
		usual = "mean"
	case observed.whole() && observed[0] == 0:
		usual = "mean,sd,zeros,max"
	}
	var chosen []statistic
	for name := range strings.SplitSeq(cmp.Or(v.Stat, usual), ",") {
		i := slices.Index(statisticNames(), strings.TrimSpace(name))
		if i < 0 {
			return nil, fmt.Errorf("there is no statistic %.40q: use %s", name, strings.Join(statisticNames(), ", "))
		}
		if !slices.ContainsFunc(chosen, func(s statistic) bool { return s.name == statistics[i].name }) {
			chosen = append(chosen, statistics[i])
		}
	}
	return chosen, nil
}

// exceedance returns the share of the values above x. Ties count half, so
// that a statistic that the model always reproduces gets one half.
func (s sample) exceedance(x float64) float64 {
	return 1 - float64(s.below(x)+s.atMost(x))/float64(2*len(s))
}

func drawStatistics(v *view) error {
	const extreme = 0.01
	checks, predictions, replicates, err := v.observe(1000)
	if err != nil {
		return err
	}
	v.key(chart.TickKey, observedLine, "Observed")
	v.key(chart.AreaKey, barArea, present.Count(replicates, "simulated data set"))
	v.header("group", "statistic", "observed", "p", "simulated")
	for _, c := range checks {
		chosen, err := v.statisticsFor(c)
		if err != nil {
			return err
		}
		values := make([][]float64, len(chosen))
		err = workflow.EachReplicate(v.ctx, v.fit, predictions, c.rows, replicates, func(set []float64) {
			for i, s := range chosen {
				values[i] = append(values[i], s.of(set))
			}
		})
		if err != nil {
			return err
		}
		for i, s := range chosen {
			p := v.panel(chart.Panel{Title: c.named(s.title), Y: heightAxis})
			observed, simulated := s.of(c.observed), sampleOf(values[i])
			if len(simulated) == 0 || !special.IsFinite(observed) {
				p.Message = "This statistic is undefined here."
				continue
			}
			share := simulated.exceedance(observed)
			p.Aside, p.Alarm = fmt.Sprintf("p = %.2f", share), min(share, 1-share) < extreme
			if simulated.constant() {
				p.Add(stroke(simulated[0], 0, simulated[0], 1, chart.Style{Tone: chart.Primary, Width: 12, Opacity: barArea.Opacity}))
			} else {
				v.histogram(p, simulated, barArea)
			}
			p.Add(chart.VRule{X: observed, Style: observedLine})
			v.rows([]string{c.group, s.name}, slices.Repeat([]float64{observed}, len(simulated)), slices.Repeat([]float64{share}, len(simulated)), simulated)
			v.fact("%s: %s observed, %s", p.Title, number(observed), p.Aside)
		}
	}
	return nil
}
