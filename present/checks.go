package present

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/fit/target"
)

// farZ is the z-score of a known value that chance does not explain.
const farZ = 3

// Recovery sets the estimates against the known values.
func Recovery(recovery *workflow.Recovery) Result {
	r := Result{
		Table: NewTable("Estimates against the known values", "name", "Variable", "truth", "Known", "mean", "Mean", "sd", "SD",
			"q2.5", "2.5%", "q97.5", "97.5%", "z", "z", "inside_95", "Inside", "contraction", "Contraction"),
		Help: fmt.Sprintf("A right model misses about one in twenty, narrowly. z is the mean less the known value, in posterior standard deviations; "+
			"beyond ±%d it points to a wrong model or a wrong program. A contraction near 0 means that the data have taught nothing beyond the prior.", farZ),
		Notes: recovery.Notes,
	}
	if recovery.Unmatched != nil {
		r.Warnings, r.Notes = recovery.Notes, nil
	}
	all := recovery.Variables
	r.Generate(len(all), func(i int) []Cell {
		v := all[i]
		return []Cell{
			Name(v.Name), Figure(v.Truth), AtScale(v.Mean, v.SD), AtScale(v.SD, v.SD), AtScale(v.Q2_5, v.SD), AtScale(v.Q97_5, v.SD),
			Fixed(v.Z, 1).Marked(!v.Inside95), YesNo(v.Inside95).Marked(!v.Inside95), Fixed(v.Contraction, 3),
		}
	})
	r.Verdict = warnIf(slices.ContainsFunc(all, func(v workflow.Recovered) bool { return math.Abs(float64(v.Z)) > farZ }))
	r.Headline = fmt.Sprintf("The 95%% intervals hold %s of %s.", Thousands(len(all)-len(missed(recovery))), Count(len(all), "known value"))
	return r
}

func missed(recovery *workflow.Recovery) (misses []string) {
	for _, v := range recovery.Variables {
		if !v.Inside95 {
			misses = append(misses, v.Name+" (z = "+Fixed(v.Z, 1).Shown()+")")
		}
	}
	return misses
}

// Misses says which known values each named fit misses.
func Misses(names []string, recoveries []*workflow.Recovery) Table {
	const mostNamed = 6
	t := Labelled("Known values", "Fit", "Inside their 95% interval", "Missed")
	for i, recovery := range recoveries {
		misses, n := missed(recovery), len(recovery.Variables)
		held := Join(Int(n-len(misses)), " of ", Int(n))
		if len(misses) > mostNamed {
			misses = append(misses[:mostNamed], "…")
		}
		t.Add(Name(names[i]), held, Text(strings.Join(misses, ", ")).Marked(true))
	}
	return t
}

// Truth lists the values that made simulated data, as far as so many rows go.
func Truth(simulated *workflow.Simulated, rows int) Table {
	t := Labelled("The true values", "Variable", "True value")
	for _, base := range simulated.Truth.Names() {
		for name, value := range target.Elements(base, simulated.Truth[base]) {
			if t.Len() == rows {
				return t
			}
			t.Add(Text(name), Figure(value))
		}
	}
	return t
}

// Coverage has a row for each of a fit's coverages and each of their groups. The first gives the headline.
func Coverage(fit *fitcore.Fit, coverages ...*workflow.Coverage) Result {
	first := coverages[0]
	r := Result{
		Table: NewTable("Coverage", "", "Predictions", "group", "", "n", "Observations", "level", "", "coverage", "Inside", "expected", "Expected",
			"expected_lower", "", "expected_upper", "", "", "By chance", "reading", "Reading"),
		Verdict: warnIf(first.Coverage < first.Lower), Headline: covered(first, "observations"),
		Help: "In-sample coverage flatters the model: new observations will fall outside somewhat more often. " +
			"Intervals include their ends, so for counts and censored values more than the level is expected.",
	}
	for _, c := range coverages {
		for _, s := range append([]workflow.Share{c.Share}, c.Groups...) {
			r.Add(Text(strings.TrimSuffix(c.Scope.Title()+", "+s.Group, ", ")), Text(cmp.Or(s.Group, "all")), Int(s.N), Percent(c.Level),
				Percent(s.Coverage).Marked(beyondChance(s)), Percent(s.Expected), Percent(s.Lower), Percent(s.Upper),
				Join(Percent(s.Lower), " to ", Percent(s.Upper)), Text(s.Reading()))
		}
		r.warnOfIntervals(c)
	}
	r.Say("That is %s against %s, %s.", workflow.ObservedName(fit, first.Observed), first.Predicted, first.Scope.Label())
	return r
}

func (r *Result) warnOfIntervals(c *workflow.Coverage) {
	if c.Unreliable > 0 {
		r.Warn("Pareto k is too high for %s, whose intervals are unreliable.", Count(c.Unreliable, "observation"))
	}
}

func covered(c *workflow.Coverage, what string) string {
	return fmt.Sprintf("The %.4g%% predictive intervals hold %s of the %s %s, which is %s.", 100*c.Level, Percent(c.Coverage).Text, Thousands(c.N), what, c.Reading())
}

func beyondChance(s workflow.Share) bool { return s.Coverage < s.Lower || s.Coverage > s.Upper }

// CoverageCurve has the coverage at one level in so many.
func CoverageCurve(c *workflow.Coverage, curve []workflow.CurvePoint, every int) Result {
	r := Keyed("level", "coverage", "expected_lower", "expected_upper")
	for i := every - 1; i < len(curve); i += every {
		r.Add(Percent(curve[i].Level), Percent(curve[i].Coverage), Percent(curve[i].Lower), Percent(curve[i].Upper))
	}
	r.Say("Observations %s. A calibrated model stays within the bounds at all levels 95%% of the time.", c.Scope.Label())
	r.warnOfIntervals(c)
	return r
}

// Prior sets each variable's prior against its posterior.
func Prior(check *workflow.PriorCheck) Result {
	r := Result{
		Table: NewTable("Prior and posterior", "name", "Variable", "prior_q2.5", "", "prior_median", "", "prior_q97.5", "", "q2.5", "", "median", "", "q97.5", "",
			"", "Prior 95% interval", "", "Posterior 95% interval", "contraction", "Contraction"),
		Headline: check.Predictive,
	}
	for _, v := range check.Variables {
		before, after := (v.PriorQ97_5-v.PriorQ2_5)/4, (v.Q97_5-v.Q2_5)/4
		r.Add(Name(v.Name), AtScale(v.PriorQ2_5, before), AtScale(v.PriorMedian, before), AtScale(v.PriorQ97_5, before),
			AtScale(v.Q2_5, after), AtScale(v.Median, after), AtScale(v.Q97_5, after),
			Interval(v.PriorQ2_5, v.PriorQ97_5), Interval(v.Q2_5, v.Q97_5), Fixed(v.Contraction, 3))
	}
	return r
}

// Sensitivity says how much each variable hangs on the prior and on the likelihood.
func Sensitivity(s *workflow.Sensitivity) Result {
	r := Result{
		Table:    NewTable("Sensitivity", "name", "Variable", "prior", "To the prior", "likelihood", "To the likelihood", "reading", "Reading"),
		Headline: s.Headline,
		Help:     fmt.Sprintf("How fast each posterior moves as the prior or the likelihood is raised to a power. From %v on it counts as moving.", s.Threshold),
	}
	for _, v := range s.Variables {
		r.Add(Name(v.Name), Fixed(v.Prior, 3).Marked(v.Reading != ""), Fixed(v.Likelihood, 3), Text(v.Reading))
		r.Verdict = cmp.Or(r.Verdict, warnIf(v.Reading != ""))
	}
	return r
}

// Calibration gives the verdict of a simulation-based calibration, and how it was run.
func Calibration(c *workflow.Calibration) Result {
	r := Keyed("name", "uniform", "fault")
	r.Verdict, r.Headline, r.Reading, r.Notes = c.Verdict, c.Headline, []string{c.Method()}, c.Notes
	for _, v := range c.Variables {
		r.Add(Name(v.Name), YesNo(v.Fault == ""), Text(v.Fault))
	}
	return r
}
