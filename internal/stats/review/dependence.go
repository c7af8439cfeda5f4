package review

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/model/table"
)

// mostSeries bounds the orders along which dependence is sought.
const mostSeries = 12

// series puts the rows in one or more runs, each in the order of time.
type series struct {
	// variables are the column of time, unless that is the order of the rows, and that of the runs.
	variables []string
	order     []int
	run       []int // of each row; nil for one run
}

func (r *reviewer) dependenceProbes() (probes []probe) {
	if r.isCounted() {
		return nil
	}
	var all []series
	groupings := r.groupings()
	for _, c := range r.columns {
		if !c.isTime() {
			continue
		}
		times, count := c.groups()
		if 10*count >= 9*len(times) {
			all = append(all, series{[]string{c.Name}, sortedBy(c.Values), nil})
			continue
		}
		for _, g := range groupings {
			order := sortedBy(c.Values)
			slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(g.of[i], g.of[j]) })
			distinct := slices.CompactFunc(slices.Clone(order), func(i, j int) bool { return g.of[i] == g.of[j] && times[i] == times[j] })
			if len(distinct) == len(order) && !g.isTime() {
				all = append(all, series{[]string{c.Name, g.Name}, order, g.of})
			}
		}
	}
	rows := lists.Indices(len(r.kept))
	all = all[:min(len(all), mostSeries)]
	if !slices.ContainsFunc(all, func(s series) bool { return slices.Equal(s.order, rows) }) && r.hasOwnOrder() {
		all = append(all, series{order: rows})
	}
	// Left out in turn, the rows of a small group run against one another.
	eitherSign := r.hasFewParameters()
	for _, s := range all {
		// Effects of the groups are the more usual account of runs that stay high or low.
		discount := 0.0
		if s.run != nil {
			discount = 0.3
		}
		probes = append(probes, probe{
			kind:     Dependence,
			discount: discount,
			measure:  func(e *residuals) signal { return s.measure(e, eitherSign) },
			mend:     s.whiten,
			describe: func(*residuals) Finding { return r.describeDependence(s) },
		})
	}
	return probes
}

// hasOwnOrder is false for a table that was sorted by its response, as a whole or among rows with the
// same predictors, that has its zeros apart from the rest, or that was written out from counts.
func (r *reviewer) hasOwnOrder() bool {
	y, predictors := table.Pick(r.Observed, r.kept), r.predictors()
	var all, alike [3]int // the steps down, across and up
	crossings := 0
	for i, next := range y[1:] {
		if (next == 0) != (y[i] == 0) {
			crossings++
		}
		step := cmp.Compare(next, y[i]) + 1
		all[step]++
		if len(predictors) > 0 && !slices.ContainsFunc(predictors, func(c Column) bool { return c.Values[i] != c.Values[i+1] }) {
			alike[step]++
		}
	}
	isSorted := func(steps [3]int) bool { return 10*min(steps[0], steps[2]) <= steps[0]+steps[2] }
	zeros := lists.Count(y, func(y float64) bool { return y == 0 })
	if crossings == 1 && min(zeros, len(y)-zeros) >= fewestRows {
		return false
	}
	return !isSorted(all) && (alike[0]+alike[2] < 2*fewestRows || !isSorted(alike)) && 5*alike[1] < 4*len(y)
}

// pairs passes each row, and the one lag steps before it in its run, to visit.
func (s series) pairs(lag int, visit func(i, before int)) {
	for k, i := range s.order[min(lag, len(s.order)):] {
		before := s.order[k]
		if s.run == nil || s.run[i] == s.run[before] {
			visit(i, before)
		}
	}
}

// correlation also returns its standard error under independence, which holds for uneven variances too, and the pairs.
func (s series) correlation(e *residuals, lag int) (rho, se, pairs float64) {
	var sum, squares float64
	s.pairs(lag, func(i, before int) {
		product := e.centred[i] * e.centred[before]
		sum, squares, pairs = sum+product, squares+product*product, pairs+1
	})
	scale := pairs * e.variance()
	if !(scale > 0) {
		return 0, 1, pairs
	}
	return min(max(sum/scale, -0.999), 0.999), max(math.Sqrt(squares)/scale, 1/math.Sqrt(pairs)), pairs
}

// winsorized holds the residuals within two sds. A few large ones would swamp the products of all other neighbours.
func (e *residuals) winsorized() *residuals {
	if e.clipped == nil {
		limit := 2 * math.Sqrt(e.variance())
		e.clipped = newResiduals(lists.Map(e.centred, func(x float64) float64 { return min(max(x, -limit), limit) }))
	}
	return e.clipped
}

// measure gives the gain of a first-order autoregression.
func (s series) measure(e *residuals, eitherSign bool) signal {
	rho, se, pairs := s.correlation(e.winsorized(), 1)
	if rho < 0 && !eitherSign {
		return signal{p: 1}
	}
	return signal{2 * above(math.Abs(rho)/se), -pairs/2*math.Log1p(-rho*rho) - 1}
}

func (s series) whiten(e *residuals) []float64 {
	rho, _, _ := s.correlation(e, 1)
	white := lists.Map(e.centred, func(x float64) float64 { return x * math.Sqrt(1-rho*rho) })
	s.pairs(1, func(i, before int) { white[i] = e.centred[i] - rho*e.centred[before] })
	return white
}

func (r *reviewer) describeDependence(s series) Finding {
	along := "the order of the rows"
	switch len(s.variables) {
	case 1:
		along = s.variables[0]
	case 2:
		along = s.variables[0] + " within each " + s.variables[1]
	}
	axes := Evidence{XLabel: "Lag along " + along, YLabel: "Correlation of the residuals"}
	for lag := 1; lag <= 12; lag++ {
		_, _, pairs := s.correlation(r.residuals, lag)
		if lag == 1 || pairs >= fewestRows {
			axes.X = append(axes.X, float64(lag))
		}
	}
	evidence := r.evidence(axes, func(e *residuals) []float64 {
		correlations := make([]float64, len(axes.X))
		for k := range correlations {
			correlations[k], _, _ = s.correlation(e, k+1)
		}
		return correlations
	})
	return Finding{
		Title: "Neighbours along " + along + " are not independent", Variables: s.variables, Evidence: evidence,
		Message: fmt.Sprintf("Along %s, each residual has a correlation of %.2f with the one before. The model takes them as independent, so its intervals are off.",
			along, evidence.Observed[0]),
		Remedy: "Give the errors an autoregression, or add the trend or the season that they follow.",
	}
}
