package regress

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/model/formula"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/value"
)

// cox has the hazard mu · h(t), with a baseline h that is a mixture of cubic M-splines (Ramsay 1988). With H the integral
// of h, H(t) is exponential with the rate mu. So the scope binds every time to its H, and the density gains log h(t).
// Each spline's integral over a row's follow-up averages 1. So a weight is about its spline's share of the events, and the
// intercept is the log of a row's expected number of them, which the data tell apart from the weights.
var cox = &Family{
	Name: "cox", About: "times to an event, with proportional hazards of any shape", Links: []string{"log"}, values: fromZero, lifetime: true,
	distribution: distribution{"exponential", "{mu}"}, drawAbove: "{truncate_lower} + exponential_rng({mu})",
	mean: "restricted_mean({mu}, {grid})", working: coxWorking, setup: addBaselineHazard,
	functions: []string{`// The time at which the baseline's cumulative hazard reaches a value, from those on a grid.
real time_at(real cumulative, vector grid, vector at_grid) {
real time = grid[1];
for (g in 2:rows(grid)) {
real share = fmax((cumulative - at_grid[g - 1]) / (at_grid[g] - at_grid[g - 1]), 0);
time += (grid[g] - grid[g - 1]) * (g == rows(grid) ? share : fmin(share, 1));
}
return time;
}`, `real restricted_mean(real ratio, vector grid, vector at_grid) {
real total = grid[1];
for (g in 2:rows(grid)) {
real rise = ratio * (at_grid[g] - at_grid[g - 1]);
total -= (grid[g] - grid[g - 1]) * exp(-ratio * at_grid[g - 1]) * expm1(-rise) / rise;
}
return total;
}`},
}

// baselineHazard is h and H, as weights on a basis.
type baselineHazard struct {
	simplex
	response *Response
	// knots are those of the I-splines, with each end repeated. Draws and means take H to be straight between the times of grid.
	knots, grid []float64
	// exposures are the I-splines' average rises over the rows' follow-up, and events counts the rows that are not right-censored.
	exposures []float64
	events    float64
}

const hazardOrder = 5 // that of the integral of a cubic

// hazardTimes are the placeholders whose times enter through H.
var hazardTimes = []string{"y", "interval_lower", "interval_upper", "truncate_lower", "time"}

func addBaselineHazard(m *Model, r *Response) error {
	if !r.means[0].linear.hasLevel && r.means[0].curve == "" {
		return errors.New("in a cox model the intercept is the level of the baseline hazard, so it cannot be removed; take out the 0 or - 1")
	}
	h := &baselineHazard{response: r}
	if err := h.placeKnots(m.Fitted.Observed[r.index]); err != nil {
		return err
	}
	h.measureExposures(m.Fitted.Observed[r.index])
	h.warnOfTies(m, m.Fitted.Observed[r.index])
	labels := make([]string, len(h.exposures))
	for k := range labels {
		labels[k] = strconv.Itoa(k + 1)
	}
	// A concentration counts as that many events for each spline, which pull the coefficients from the partial likelihood's.
	const jeffreys = 0.5
	h.simplex = m.declareSimplex(r.named("sbhaz"), "sbhaz", "baseline"+r.suffix, labels, jeffreys)
	bind := func(name, key string, derivative int) string {
		time := m.variables[withoutIndex(r.scope[key].code)]
		m.variables[name] = &variable{kind: "real", ofBoth: func(p *Predictor, row int, out []float64) error {
			vec.Combine(out, nil, 0, p.derived[h], h.basis(p.scalar(time, row), derivative))
			return nil
		}}
		return name + rowIndex
	}
	r.jacobian = "log(" + bind("hazard"+r.suffix, "y", 1) + ")"
	for _, key := range hazardTimes {
		r.scope[key] = plain(bind("H_"+key+r.suffix, key, 0))
	}
	grid, atGrid, bases := "grid"+r.suffix, "H_grid"+r.suffix, h.bases(h.grid, 0)
	m.variables[grid] = &variable{kind: "vector", ofDraw: func(*Posterior, int) value.Value { return vectorOf(h.grid) }}
	m.variables[atGrid] = &variable{kind: "vector", ofDraw: func(p *Posterior, s int) value.Value {
		values := make([]float64, len(h.grid))
		vec.Combine(values, nil, 0, bases, p.values(h.shares, s))
		return vectorOf(values)
	}}
	r.scope["grid"], r.decode, r.baseline = plain(grid+", "+atGrid), "time_at(%s, {grid})", h
	m.components = append(m.components, h)
	return nil
}

// placeKnots puts equally many events between the knots, whose number grows as the cube root of theirs.
// They start when the first row enters; as in a Kaplan–Meier curve, there is no hazard before.
func (h *baselineHazard) placeKnots(o *Observed) error {
	const mostInner, gridSteps = 6, 5
	var events []float64
	for i, y := range o.y {
		if o.Side(i) != formula.RightCensored {
			events = append(events, y)
		}
	}
	start, last := 0.0, slices.Max(slices.Concat(o.y, o.interval.Upper))
	if o.truncation.Lower != nil {
		start = slices.Min(o.truncation.Lower)
	}
	if len(events) == 0 || last == start {
		return fmt.Errorf("no row has the event after the time %g, so the hazard of %s cannot be estimated", start, h.response.Name)
	}
	slices.Sort(events)
	h.events = float64(len(events))
	count, breaks := min(int(math.Cbrt(h.events+0.5))-1, mostInner), []float64{start}
	if wait := events[0] - start; wait > (last-start)/10 { // as for ages, where a long time passes before the first event
		breaks = append(breaks, start+0.95*wait)
	}
	for k := range count {
		breaks = append(breaks, special.Quantile(events, float64(k+1)/float64(count+1)))
	}
	breaks = slices.Compact(append(breaks, last))
	for k := range len(breaks) - 1 {
		breaks = append(breaks, o.breaksWithin(events, breaks[k], breaks[k+1])...)
	}
	slices.Sort(breaks)
	h.knots = slices.Concat(slices.Repeat([]float64{start}, hazardOrder-1), breaks, slices.Repeat([]float64{last}, hazardOrder-1))
	for k, end := range breaks[1:] {
		for step := range gridSteps {
			h.grid = append(h.grid, breaks[k]+(end-breaks[k])*float64(step)/gridSteps)
		}
	}
	h.grid = append(h.grid, last)
	return nil
}

// breaksWithin halves a span at its median event for as long as the rates of the halves differ clearly, and threefold.
// A spline that cannot follow the hazard, as near a pole at 0 or a time without events, biases the coefficients.
func (o *Observed) breaksWithin(sortedEvents []float64, from, to float64) []float64 {
	const fewestEvents, fold, standardErrors = 2, 3, 2.5
	upTo := func(time float64) int { return countUpTo(sortedEvents, time) }
	events := sortedEvents[upTo(from):upTo(to)]
	if len(events) < fewestEvents {
		return nil
	}
	middle := events[(len(events)-1)/2]
	logRate := func(from, to float64) float64 {
		exposure := 0.0
		for i, y := range o.y {
			exposure += max(min(y, to)-max(at(o.truncation.Lower, i, 0), from), 0)
		}
		return math.Log(float64(upTo(to)-upTo(from)) / exposure)
	}
	if middle == to || !(math.Abs(logRate(from, middle)-logRate(middle, to)) > max(math.Log(fold), standardErrors*math.Sqrt(4/float64(len(events))))) {
		return nil
	}
	return slices.Concat(o.breaksWithin(sortedEvents, from, middle), []float64{middle}, o.breaksWithin(sortedEvents, middle, to))
}

func countUpTo(sorted []float64, x float64) int {
	return sort.Search(len(sorted), func(i int) bool { return sorted[i] > x })
}

// atRisk returns a function that counts the rows which are under observation just before a time.
func (o *Observed) atRisk() func(time float64) float64 {
	times, entries := slices.Sorted(slices.Values(o.y)), slices.Sorted(slices.Values(o.truncation.Lower))
	return func(time float64) float64 {
		waiting := len(entries) - sort.SearchFloat64s(entries, time)
		return float64(max(len(times)-sort.SearchFloat64s(times, time)-waiting, 1))
	}
}

// warnOfTies measures the share of those at risk that have their event at the very time of a given one.
// Where it is large, the coefficients can lie several standard errors from the partial likelihood's.
func (h *baselineHazard) warnOfTies(m *Model, o *Observed) {
	const most = 0.1
	counts, events, share, atRisk := map[float64]float64{}, 0.0, 0.0, o.atRisk()
	for i, y := range o.y {
		if o.Side(i) == formula.NotCensored {
			share += 2 * counts[y] / atRisk(y)
			counts[y]++
			events++
		}
	}
	if share > most*events {
		m.Warnings = append(m.Warnings, fmt.Sprintf("The %g events have only %d different times, but the cox family takes a time to be exact, which can bias the coefficients. "+
			"If %s is rounded, give each event its interval: from | cens(censored, to), where censored is 2 for an event and 1 otherwise.", events, len(counts), h.response.Name))
	}
}

func (h *baselineHazard) measureExposures(o *Observed) {
	h.exposures = make([]float64, len(h.knots)-hazardOrder-1)
	for i, y := range o.y {
		vec.Add(h.exposures, h.exposures, h.splines(y, 0))
		if o.truncation.Lower != nil {
			vec.Sub(h.exposures, h.exposures, h.splines(o.truncation.Lower[i], 0))
		}
	}
	for k, total := range h.exposures {
		h.exposures[k] = max(total, 1) / float64(len(o.y)) // at least one row's, in case none is at risk under a spline
	}
}

// Horizon is the time up to which the mean of a cox response counts, and otherwise infinite.
func (r *Response) Horizon() float64 {
	if r.baseline == nil {
		return infinity
	}
	return slices.Max(r.baseline.grid)
}

func (h *baselineHazard) basis(time float64, derivative int) []float64 {
	b := h.splines(time, derivative)
	floats.Div(b, h.exposures)
	return b
}

// splines returns the I-splines at a time, or the M-splines, which are their derivatives. Each is a sum of the later
// B-splines. Past the last time, the hazard stays at its average over the last step of the grid.
func (h *baselineHazard) splines(time float64, derivative int) []float64 {
	before, last := h.grid[len(h.grid)-2], h.grid[len(h.grid)-1]
	if time > last {
		slopes := h.splines(before, 0)
		vec.Affine(slopes, slopes, -1/(last-before), 1/(last-before))
		if derivative == 0 {
			vec.Affine(slopes, slopes, time-last, 1)
		}
		return slopes
	}
	b := formula.BSplines(h.knots, hazardOrder, max(time, h.grid[0]), derivative)
	first := sort.Search(len(h.knots), func(i int) bool { return h.knots[i] > time || h.knots[i] == last }) - hazardOrder
	for k := len(b) - 2; k > 0; k-- {
		b[k] = max(b[k]+b[k+1], 0)
		if k <= first { // the sum of all, without its rounding
			b[k] = float64(1 - derivative)
		}
	}
	return b[1:]
}

// bases returns the basis at many times, by column.
func (h *baselineHazard) bases(times []float64, derivative int) [][]float64 {
	columns := make([][]float64, len(h.shares))
	for _, time := range times {
		for k, x := range h.basis(time, derivative) {
			columns[k] = append(columns[k], x)
		}
	}
	return columns
}

func (h *baselineHazard) derive(p *Posterior) (weights [][]float64) {
	for _, share := range h.shares {
		weights = append(weights, p.of(share))
	}
	return weights
}

// times returns those of the fields that enter through H.
func (h *baselineHazard) times(r *Rows) []field {
	return slices.DeleteFunc(h.response.fields(r.Observed[h.response.index]), func(f field) bool { return f.values == nil || !slices.Contains(hazardTimes, f.key) })
}

// The weights are sampled through the roots of their splines' counts of events, which have the same spread at any size. On
// the log scale of Stan's simplex, a small weight has a long tail and a wall, and takes ten times the gradients.
const (
	rootsCode = `vector[%d] baseline#_root = log1p_exp(baseline#_free);
real baseline#_total = dot_self(baseline#_root);
vector[%[1]d] baseline# = square(baseline#_root) / baseline#_total;  // the weights of the baseline hazard's splines`
	rootsPrior = `// The total affects nothing else. Its prior gives each root a spread of about 1, and the Jacobian follows.
baseline#_total ~ gamma(%s, 0.25);
target += sum(log(baseline#_root) + log_inv_logit(baseline#_free)) - %d * log(baseline#_total);`
)

func (h *baselineHazard) write(w *writer) {
	at, size := w.with(h.response.suffix), len(h.shares)
	at.add(&w.parameters, "vector<offset=%s>[%d] baseline#_free;", literal(short(2*math.Sqrt(h.events/float64(size)))), size)
	at.add(&w.transformed, rootsCode, size)
	h.writePrior(w)
	at.add(&w.model, rootsPrior, literal(h.events), size-1)
	at.add(&w.data, "matrix[N, %d] hazard#_basis;  // M-splines at the response", size)
	at.add(&w.afterParts, "vector[N] hazard# = hazard#_basis * baseline#;")
	for _, f := range h.times(w.Fitted) {
		at.add(&w.data, "matrix[N, %d] H_%s#_basis;  // their integrals up to %s", size, f.key, f.name)
		at.add(&w.afterParts, "vector[N] H_%s# = H_%[1]s#_basis * baseline#;", f.key)
	}
	if w.predicts {
		at.add(&w.data, "vector[%d] grid#;\nmatrix[%[1]d, %d] H_grid#_basis;", len(h.grid), size)
		at.add(&w.beforeDraws, "vector[%d] H_grid# = H_grid#_basis * baseline#;", len(h.grid))
	}
}

func (h *baselineHazard) data(set data.Set, r *Rows) {
	s := h.response.suffix
	set["hazard"+s+"_basis"] = matrixValue(r.Len(), h.bases(r.Observed[h.response.index].y, 1))
	for _, f := range h.times(r) {
		set["H_"+f.key+s+"_basis"] = matrixValue(r.Len(), h.bases(f.values, 0))
	}
	set["grid"+s], set["H_grid"+s+"_basis"] = vectorValue(h.grid, false), matrixValue(len(h.grid), h.bases(h.grid, 0))
}

// coxWorking counts each row's event over its exposure: the Nelson–Aalen estimate of H, from its entry to its time, scaled to average 1.
func coxWorking(_ *part, o *Observed) *working {
	n := len(o.y)
	w := &working{y: make([]float64, n), trials: make([]float64, n), sides: make([]float64, n), link: "log", discrete: true}
	times, atRisk := slices.Sorted(slices.Values(o.y)), o.atRisk()
	rises := make([]float64, n+1)
	for i, y := range o.y {
		if o.Side(i) != formula.RightCensored {
			rises[sort.SearchFloat64s(times, y)+1] += 1 / atRisk(y)
		}
	}
	for i := range n {
		rises[i+1] += rises[i]
	}
	upTo := func(time float64) float64 { return rises[countUpTo(times, time)] / rises[n] }
	for i, y := range o.y {
		w.trials[i] = max(upTo(y)-upTo(at(o.truncation.Lower, i, -1)), 1e-9)
	}
	vec.Affine(w.trials, w.trials, 1/meanOrZero(w.trials), 0)
	for i := range o.y {
		w.y[i], w.sides[i] = 1/w.trials[i], indicator(o.Side(i) == formula.LeftCensored)
		if o.Side(i) == formula.RightCensored {
			w.y[i], w.sides[i] = 0, -1
		}
	}
	return w
}
