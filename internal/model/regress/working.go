package regress

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/model/formula"
	"github.com/mixwell/mixwell/internal/model/table"
)

// working is a generalised linear model that stands in for one part: what the data show of it, with its
// columns. It scales the default priors and finds separation, so that neither needs to know the family.
type working struct {
	// y is on the scale of the part, per trial. A family gives NaN in the rows that say nothing of the part.
	y, trials, se []float64
	// sides has the direction, -1 or 1, in which a row's predictor can run off without its likelihood falling, or else 0.
	sides []float64
	link  string
	// additive means that y is the predictor plus noise, and dispersed that the size of the noise is not known.
	// separable means that it is yes or no.
	discrete, additive, dispersed, separable bool

	linear *linear
	// rows are the positions that were kept, or nil for all.
	rows            []int
	weights, offset []float64
	columns         [][]float64
	// hidden is a generous guess at how many times wider the response would be without censoring and truncation.
	hidden float64
}

// additive reports whether the response, or its log, is the linear predictor plus noise.
func (r *Response) additive() bool { return r.Link == identity && r.Family.parameter("sigma") != nil }

// meanWorking is the working model of most means.
func meanWorking(p *part, o *Observed) *working {
	r, values := p.response, p.response.Family.values
	w := &working{
		y: o.y, trials: o.trials, se: o.se, link: p.link, discrete: values.discrete, additive: r.additive(),
		dispersed: len(r.Family.parameters) > 0 || !values.discrete, separable: values.discrete && r.Family.Links[0] == "logit",
	}
	if r.onLogScale || o.trials != nil {
		w.y = make([]float64, len(o.y))
		for i, y := range o.y {
			w.y[i] = y / max(at(o.trials, i, 1), 1)
			if r.onLogScale {
				w.y[i] = math.Log(y)
			}
		}
	}
	floorIsOpen := values.discrete && p.link != identity && p.link != "sqrt" || values == reals && p.link == "log"
	if !floorIsOpen && !o.censoring.Any() {
		return w
	}
	w.sides = make([]float64, len(o.y))
	for i, y := range w.y {
		switch side := o.Side(i); {
		case side == formula.IntervalCensored:
		case side != formula.NotCensored:
			w.sides[i] = float64(side)
		case floorIsOpen && y <= 0:
			w.sides[i] = -1
		case w.separable && y == 1 && p.link != "log":
			w.sides[i] = 1
		}
	}
	return w
}

// binaryWorking is a regression of whether an event happened, which is 1, 0 or NaN.
func binaryWorking(y []float64, link string, event func(y float64) float64) *working {
	w := &working{y: slices.Clone(y), sides: make([]float64, len(y)), link: link, discrete: true, separable: true}
	for i := range y {
		if !math.IsNaN(y[i]) {
			w.y[i] = event(y[i])
			w.sides[i] = 2*w.y[i] - 1
		}
	}
	return w
}

// working returns the working model of a part in the seen rows, or in all if that is nil. It is nil if the data do not show the part directly.
func (p *part) working(r *Rows, seen []int) *working {
	build := p.response.Family.working
	switch {
	case p.role == curveRole || p.role == familyRole && p.spec.working == nil:
		return nil
	case p.role == familyRole:
		build = p.spec.working
	case build == nil:
		build = meanWorking
	}
	o, matrix := r.Observed[p.response.index], p.in(r).Matrix
	w := build(p, o)
	w.linear, w.weights, w.offset, w.columns = p.linear, r.weights, matrix.Offset, table.Pick(matrix.Columns, p.linear.columns)
	if seen != nil || slices.ContainsFunc(w.y, math.IsNaN) {
		if seen == nil {
			seen = positions(r.Len())
		}
		w.rows = slices.DeleteFunc(slices.Clone(seen), func(i int) bool { return math.IsNaN(w.y[i]) })
		for _, values := range []*[]float64{&w.y, &w.trials, &w.se, &w.sides, &w.weights, &w.offset} {
			*values = table.Pick(*values, w.rows)
		}
		w.columns = formula.PickRows(w.columns, w.rows)
	}
	// A normal variable that is censored in a share 1 − p of the rows keeps at least p of its standard deviation.
	// One that is truncated two standard deviations past its mean keeps a third.
	all, exact := 1.0, 1.0
	for i := 0; i < len(w.y) && o.censoring.Any(); i++ {
		all += at(w.weights, i, 1)
		exact += at(w.weights, i, 1) * indicator(o.measured(at(w.rows, i, i)))
	}
	w.hidden = all / exact * (1 + 2*indicator(o.truncation.Any()))
	if p.response.baseline != nil { // its working model allows for both
		w.hidden = 1
	}
	return w
}

func (w *working) unitless() bool { return links[w.link].unitless }

// sizes are the rows' weights times their trials, or nil if they have neither.
func sizes(weights, trials []float64) []float64 {
	all := make([]float64, max(len(weights), len(trials)))
	for i := range all {
		all[i] = at(weights, i, 1) * at(trials, i, 1)
	}
	if vec.Sum(all) == 0 {
		return nil
	}
	return all
}

func (w *working) sizes() []float64 { return sizes(w.weights, w.trials) }

// typical returns a typical value of the linear predictor, less its offset, and a large change in it.
func (w *working) typical() (level, unit float64) {
	linked := links[w.link].apply(w.typicalMean(w.y, w.discrete))
	level = linked - w.typicalOffset(w.link == "log")
	switch {
	case w.additive:
		return level, w.deviation(level)
	case w.separable && w.link == "log": // the predictor must stay below 0
		return level, min(1, -linked/2)
	case w.unitless():
		return level, 1
	}
	return level, math.Abs(linked) / 4 // the predictor must keep its sign
}

// typicalMean averages y over the rows' trials. If discrete, half an event more keeps it clear of 0 and 1.
func (w *working) typicalMean(y []float64, discrete bool) float64 {
	sizes, total := w.sizes(), float64(len(y))
	if sizes != nil {
		total = vec.Sum(sizes)
	}
	if discrete {
		return (stat.Mean(y, sizes)*total + 0.5) / (total + 1)
	}
	return stat.Mean(y, sizes)
}

// typicalOffset is the mean offset or, if that is the log of an exposure, the log of the mean exposure.
func (w *working) typicalOffset(exposure bool) float64 {
	switch {
	case len(w.offset) == 0:
		return 0
	case exposure:
		highest, exposures := floats.Max(w.offset), make([]float64, len(w.offset))
		vec.Affine(exposures, w.offset, 1, -highest)
		vec.Exp(exposures, exposures)
		return highest + math.Log(stat.Mean(exposures, w.sizes()))
	}
	return stat.Mean(w.offset, w.sizes())
}

// knownError is the root mean square of the rows' standard errors, or 0.
func (w *working) knownError() float64 { return norm(w.se) / math.Sqrt(float64(len(w.y))) }

// deviation is the root mean square distance of the response from the offset plus level, on the scale of a link that keeps
// its units, and no less than its known error. A predictor that must keep its sign may also have to fall by as much as its own size.
func (w *working) deviation(level float64) float64 {
	apply := links[w.link].apply
	squares, total := 0.0, 0.0
	for i, y := range w.y {
		if gap := apply(y) - at(w.offset, i, 0) - level; special.IsFinite(gap) {
			squares += at(w.weights, i, 1) * gap * gap
			total += at(w.weights, i, 1)
		}
	}
	size := math.Sqrt(squares / total)
	if w.additive {
		size = max(size, w.knownError())
	} else {
		size = max(size, 4*w.linear.unit)
	}
	if !(size > 0) {
		return spread(w.y)
	}
	return size
}

func (w *working) sigmaPrior() Prior {
	if w.additive {
		return exponentialPrior(w.deviation(w.linear.nullLevel()) * w.hidden)
	}
	return exponentialPrior(spread(w.y) * w.hidden)
}

// residualSpread is the scale of what the columns leave of the response.
func (w *working) residualSpread() float64 {
	if !w.additive {
		return spread(w.y)
	}
	factor := w.factor()
	last := len(factor) - 1
	if len(w.y) <= last+1 { // any response would be fitted exactly
		return w.linear.unit
	}
	// Where the predictors fit perfectly, a prior must still have some width.
	return max(math.Abs(factor[last][last])/math.Sqrt(float64(len(w.y)-last)), 1e-6*w.linear.unit, w.knownError())
}

// factor factors [1 X y], with X centred and y less its offset and typical
// level. The ones are there only if the part has an intercept apart from its coefficients.
func (w *working) factor() triangle {
	y, l := w.y, w.linear
	if w.offset != nil {
		y = slices.Clone(y)
		vec.Sub(y, y, w.offset)
	}
	columns, centers := slices.Concat(w.columns, [][]float64{y}), append(slices.Clip(l.centers), 0)
	if l.centered {
		centers[len(centers)-1] = l.level
		columns, centers = slices.Insert(columns, 0, slices.Repeat([]float64{1}, len(y))), slices.Insert(centers, 0, 0)
	}
	return factorColumns(columns, centers)
}

// logUnit is what [working.canonical] takes from the linear predictor.
func (w *working) logUnit() float64 {
	if w.link == "log" && !w.discrete {
		return math.Log(w.typicalMean(w.y, false))
	}
	return 0
}

// canonical returns the response of a Poisson regression for the log link, and of a logistic one
// for the others that have no units, with that regression's level. Amounts lose their unit.
func (w *working) canonical() (y []float64, level float64) {
	y, isLog := w.y, w.link == "log"
	if isLog && !w.discrete {
		y, level = make([]float64, len(w.y)), -w.logUnit()
		unit := math.Exp(-level)
		for i := range y {
			y[i] = max(w.y[i], 0) / unit
		}
	}
	switch mean := w.typicalMean(y, true); {
	case !w.linear.hasLevel:
		return y, level
	case isLog:
		return y, math.Log(mean) - w.typicalOffset(true)
	default:
		return y, links["logit"].apply(mean) - w.typicalOffset(false)
	}
}
