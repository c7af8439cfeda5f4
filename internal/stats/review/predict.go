package review

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stats/diag"
	"github.com/mixwell/mixwell/internal/stats/loo"
)

const (
	// replicated is how many replicated data sets a misfit must exceed.
	replicated = 100
	// Below this variance of its log-likelihood, an observation's importance weights need no smoothing.
	roughWeights = 0.25
	// A model has few parameters if that variance is under this on average, as p_waic / n.
	fewParameters = 0.08
	// Some hundred draws tell a quantile residual up to resolved. A normal's can be followed further.
	resolved, furthest = 2, 6
)

// prediction is what the model expects of one observation.
type prediction struct {
	// mean and variance are of the replicates, and fitted and fittedVariance the same
	// without leaving the observation out.
	mean, variance, fitted, fittedVariance float64
	// below is the probability of a lower value, and pit adds a random share of that of an equal one.
	below, upTo, pit float64
	// sway is the variance of the log-likelihood over the draws. To first order it is the squared
	// Mahalanobis distance by which the posterior moves when the observation is left out.
	sway, paretoK float64
}

func (r *reviewer) predict() {
	r.predictions = make([]prediction, max(len(r.Replicates), len(r.LogLik)))
	r.discrete, r.binary = true, true
	for _, values := range r.Replicates {
		for _, y := range values[:replicated] {
			r.discrete, r.binary = r.discrete && y == math.Trunc(y), r.binary && (y == 0 || y == 1)
		}
	}
	var smoother loo.Smoother
	var weights, scratch []float64
	rng := rand.New(rand.NewPCG(1, 1))
	for i := range r.predictions {
		p := &r.predictions[i]
		if r.LogLik != nil {
			weights = p.leaveOut(r.LogLik[i], weights, &smoother)
		}
		if r.Replicates == nil {
			continue
		}
		values := r.Replicates[i]
		if scratch == nil {
			scratch = make([]float64, len(values))
		}
		if weights == nil {
			weights = slices.Repeat([]float64{1 / float64(len(values))}, len(values))
		}
		p.describe(values, weights, r.Observed[i], rng.Float64(), scratch)
	}
}

// leaveOut returns, in room, the importance weights that take the observation out of the posterior.
func (p *prediction) leaveOut(logLik, room []float64, smoother *loo.Smoother) []float64 {
	n := float64(len(logLik))
	weights := append(room[:0], logLik...)
	vec.Affine(weights, weights, -1, vec.Sum(logLik)/n)
	p.sway = vec.Dot(weights, weights) / (n - 1)
	if p.sway > roughWeights {
		var smoothed []float64
		smoothed, p.paretoK = smoother.Smooth(weights, 1)
		return append(weights[:0], smoothed...)
	}
	vec.Exp(weights, weights)
	floats.Scale(1/vec.Sum(weights), weights)
	return weights
}

func (p *prediction) describe(values, weights []float64, observed, uniform float64, scratch []float64) {
	n := float64(len(values))
	p.fitted, p.mean = vec.Sum(values)/n, vec.Dot(weights, values)
	vec.Affine(scratch, values, 1, -p.fitted)
	vec.Square(scratch, scratch)
	p.fittedVariance = vec.Sum(scratch) / n
	// Leaving a row out adds uncertainty, so a lower variance is the noise of uneven weights.
	p.variance = max(vec.Dot(weights, scratch)-(p.mean-p.fitted)*(p.mean-p.fitted), p.fittedVariance)
	vec.Fill(scratch, observed)
	vec.Less(scratch, values, scratch)
	p.below = vec.Dot(weights, scratch)
	vec.Fill(scratch, observed)
	vec.LessEqual(scratch, values, scratch)
	p.upTo = vec.Dot(weights, scratch)
	// The observation counts as one more draw, so that its rank is exactly uniform however few there are.
	effective := 1 / vec.Dot(weights, weights)
	p.pit = (effective*p.below + uniform*(1+effective*(p.upTo-p.below))) / (effective + 1)
}

// residuals are observations, real or replicated, on a scale where the model expects mean 0 and variance 1.
type residuals struct {
	// centred has mean taken off.
	centred []float64
	mean    float64
	sorted  []float64 // of centred, once asked for
	sizes   []float64 // see [residuals.sizeScores]
	clipped *residuals
}

func newResiduals(values []float64) *residuals {
	mean := vec.Sum(values) / float64(len(values))
	floats.AddConst(-mean, values)
	return &residuals{centred: values, mean: mean}
}

func (e *residuals) variance() float64 {
	return vec.Dot(e.centred, e.centred) / float64(len(e.centred))
}

// unit is their sd, or the model's if that is higher.
func (e *residuals) unit() float64 { return math.Sqrt(max(e.variance(), 1)) }

func (e *residuals) ascending() []float64 {
	if e.sorted == nil {
		e.sorted = diag.Sorted([][]float64{e.centred})
	}
	return e.sorted
}

// pearson scales a whole number's residual. The least variance keeps a rare event, whose
// probability a few hundred draws cannot tell, from outweighing all other rows.
func (r *reviewer) pearson(y, mean, variance float64) float64 {
	least := 0.2
	if r.binary {
		least = 0.05
	}
	return (y - mean) / math.Sqrt(max(variance, least))
}

// prepareResiduals takes quantile residuals (Dunn and Smyth, 1996), which are normal under
// any right family. Whole numbers get Pearson's, since breaking their ties would add noise.
func (r *reviewer) prepareResiduals() {
	n := len(r.kept)
	observed, sets := make([]float64, n), slices.Collect(slices.Chunk(make([]float64, replicated*n), n))
	scores := normalScores(replicated)
	floats.Scale(math.Sqrt(replicated)/floats.Norm(scores, 2), scores)
	var w diag.Workspace
	rng := rand.New(rand.NewPCG(1, 2))
	values, normal := make([]float64, replicated), !r.discrete && r.predictsNormally()
	for at, i := range r.kept {
		p := r.predictions[i]
		if r.discrete {
			observed[at] = r.pearson(r.Observed[i], p.mean, p.variance)
			for s, set := range sets {
				set[at] = r.pearson(r.replicate(s, i), p.fitted, p.fittedVariance)
			}
			continue
		}
		observed[at] = mathext.NormalQuantile(min(max(p.pit, 1e-6), 1-1e-6))
		if normal && math.Abs(observed[at]) > resolved {
			observed[at] = min(max((r.Observed[i]-p.mean)/math.Sqrt(p.variance), -furthest), furthest)
		}
		first := rng.IntN(replicated) // so that ties fall differently in each row
		for s := range values {
			values[s] = r.replicate((first+s)%replicated, i)
		}
		_, order := w.Order(values)
		for rank, s := range order {
			sets[(first+int(s))%replicated][at] = scores[rank]
		}
	}
	r.residuals = newResiduals(observed)
	for _, set := range sets {
		r.replicates = append(r.replicates, newResiduals(set))
	}
	for _, c := range r.Columns {
		c.Values = table.Pick(c.Values, r.kept)
		// The cases of a counted row share every column, and are no group for that.
		if slices.Min(c.Values) < slices.Max(c.Values) && !r.restatesResponse(c) && (c.Predictor || !r.isCounted()) {
			r.columns = append(r.columns, c)
		}
	}
}

// predictsNormally reports whether the standardised replicates have a normal's third and fourth moments.
func (r *reviewer) predictsNormally() bool {
	var third, fourth float64
	for _, i := range r.kept {
		p := r.predictions[i]
		sd := math.Sqrt(p.fittedVariance)
		for s := range replicated {
			z := (r.replicate(s, i) - p.fitted) / sd
			third, fourth = third+z*z*z, fourth+z*z*z*z
		}
	}
	n := float64(replicated * len(r.kept))
	return math.Abs(third/n) < 0.08 && math.Abs(fourth/n-3) < 0.2
}

func (r *reviewer) isCounted() bool { return len(slices.Compact(slices.Clone(r.Rows))) < len(r.Rows) }

// replicate returns observation i of the s-th replicated data set. The sets are spread over the draws.
func (r *reviewer) replicate(s, i int) float64 {
	return r.Replicates[i][s*len(r.Replicates[i])/replicated]
}

// restatesResponse reports whether a column is a monotone function of the observations, as their
// log or a class made from them is. Any model's residuals follow such a column.
func (r *reviewer) restatesResponse(c Column) bool {
	y := table.Pick(r.Observed, r.kept)
	order, ups, downs := sortedBy(y), 0, 0
	for k, i := range order[1:] {
		before := order[k]
		switch {
		case c.Values[i] == c.Values[before]:
		case y[i] == y[before]:
			return false
		case c.Values[i] > c.Values[before]:
			ups++
		default:
			downs++
		}
	}
	if c.Levels != nil {
		return ups+downs < len(c.Levels) && len(c.Levels) <= mostLevels && !c.Predictor
	}
	return min(ups, downs) == 0 && !c.isTime()
}

// hasFewParameters is false if it cannot be told.
func (r *reviewer) hasFewParameters() bool {
	total := 0.0
	for _, i := range r.kept {
		total += r.predictions[i].sway
	}
	return r.LogLik != nil && total < fewParameters*float64(len(r.kept))
}

// fittedColumn holds the predictions. In sample they follow the observations if groups have effects of their
// own. Left out they run against them, which is all that shows among rows with the same predictors.
func (r *reviewer) fittedColumn() Column {
	const mostPlain = 50
	grouped := slices.ContainsFunc(r.Columns, func(c Column) bool { return c.Grouping })
	plain := !grouped && len(r.Parameters) > 0 && len(r.Parameters) <= min(len(r.kept)/4, mostPlain)
	c, few := Column{Values: make([]float64, len(r.kept))}, plain || r.hasFewParameters()
	for at, i := range r.kept {
		c.Values[at] = r.predictions[i].mean
		if few {
			c.Values[at] = r.predictions[i].fitted
		}
	}
	return c
}

// normalScores returns the standard normal's quantiles at the middles of n equal shares.
func normalScores(n int) []float64 {
	scores := make([]float64, n)
	for i := range scores {
		scores[i] = mathext.NormalQuantile((float64(i) + 0.5) / float64(n))
	}
	return scores
}

// sortedBy returns the positions of the values in ascending order.
func sortedBy(values []float64) []int {
	_, order := new(diag.Workspace).Order(values)
	return lists.Map(order, func(i uint32) int { return int(i) })
}
