package regress

import (
	"context"
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/base/parallel"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/model/formula"
	"github.com/mixwell/mixwell/internal/stats/diag"
)

// Band is a central interval of draws.
type Band struct{ Lower, Median, Upper float64 }

// Prediction describes what the model expects of one row.
type Prediction struct {
	// Mean is the expected response, and Expected the uncertainty about it.
	Mean     float64
	Expected Band
	// Predictive is for a new observation.
	Predictive Band
	// Latent is Mean before any censoring or truncation.
	Latent float64
	// Shares are the probabilities of an ordinal response's categories.
	Shares []float64
}

// NoPrediction is NaN throughout, for a row that cannot be predicted.
func (m *Model) NoPrediction() Prediction {
	nan := math.NaN()
	p := Prediction{Mean: nan, Latent: nan, Expected: Band{nan, nan, nan}, Predictive: Band{nan, nan, nan}}
	if m.Family == ordinal {
		p.Shares = slices.Repeat([]float64{nan}, len(m.Categories))
	}
	return p
}

// Predict summarises each row, with intervals of the given probability. The
// terms whose groups come from a column among average have effects of 0.
func (p *Posterior) Predict(ctx context.Context, rows *Rows, level float64, seed uint64, average ...string) ([]Prediction, error) {
	averaged := *rows
	averaged.groups = slices.Clone(rows.groups)
	for t, g := range p.Design.Groups {
		if slices.ContainsFunc(g.Columns, func(name string) bool { return slices.Contains(average, name) }) {
			averaged.groups[t].effects = nil
		}
	}
	predictor := p.Predictor(ctx, &averaged, seed)
	if series := p.Design.Series; series != nil && slices.Contains(average, series.Name) {
		predictor.before = make([][]place, rows.Len()) // an average series has no errors to carry
	}
	return predictor.summarize(level)
}

// OnlyGroups reports whether a column names the groups of some term, and is no predictor besides.
func (m *Model) OnlyGroups(column string) bool {
	names := func(g formula.Group) bool { return slices.Contains(g.Columns, column) }
	return slices.ContainsFunc(m.Design.Groups, names) && !slices.Contains(m.Design.Predictors, column)
}

// summarize shares the rows among the cores, unless each is predicted from those before it.
func (p *Predictor) summarize(level float64) ([]Prediction, error) {
	const share = 256
	out, order := make([]Prediction, p.rows.Len()), p.rows.TimeOrder()
	if p.ar != nil || len(order) <= share {
		return out, p.summarizeRows(out, order, level)
	}
	shares := slices.Collect(slices.Chunk(order, share))
	return out, parallel.EachWith(len(shares), func() *Predictor { return p.Clone(p.env.Context) }, func(own *Predictor, i int) error {
		return own.summarizeRows(out, shares[i], level)
	})
}

func (p *Predictor) summarizeRows(out []Prediction, rows []int, level float64) error {
	draws, values := make([]float64, p.Size), p.CategoryValues()
	var scratch diag.Workspace
	band := func(discrete bool) Band {
		sorted := scratch.Sorted([][]float64{draws})
		quantile := func(probability float64) float64 {
			switch {
			case sorted == nil:
				return math.NaN()
			case discrete: // a value that can occur
				return sorted[int(math.Round(probability*float64(len(sorted)-1)))]
			}
			return diag.Quantile(sorted, probability)
		}
		return Band{quantile((1 - level) / 2), quantile(0.5), quantile((1 + level) / 2)}
	}
	for _, row := range rows {
		result := &out[row]
		if err := p.Expected(row, draws); err != nil {
			return err
		}
		result.Mean, result.Expected = vec.Sum(draws)/float64(p.Size), band(false)
		if result.Latent = result.Mean; p.Bounded() {
			if err := p.run(latentMean, draws); err != nil {
				return err
			}
			result.Latent = vec.Sum(draws) / float64(p.Size)
		}
		if err := p.Replicate(row, draws); err != nil {
			return err
		}
		if p.Family == ordinal {
			for s, category := range draws {
				draws[s] = values[int(category)-1]
			}
		}
		result.Predictive = band(p.Discrete())
		for category := 1; p.Family == ordinal && category <= len(values); category++ {
			p.in[inputY] = float64(category)
			if err := p.run(logDensity, draws); err != nil {
				return err
			}
			vec.Exp(draws, draws)
			result.Shares = append(result.Shares, vec.Sum(draws)/float64(p.Size))
		}
	}
	return nil
}

// Bounded reports whether predictions are censored or truncated. Those of a response that an indicator censors are not.
func (m *Model) Bounded() bool {
	return m.Fitted.censoring.Any() && !m.indicated() || m.Fitted.truncation.Any()
}

// Ordinal reports whether the response is ordered categories.
func (m *Model) Ordinal() bool { return m.Family == ordinal }

// observed is the fitted response on the scale of Predictor.Expected.
func (m *Model) observed() []float64 {
	if m.Family != ordinal {
		return m.Fitted.y
	}
	y, values := slices.Clone(m.Fitted.y), m.CategoryValues()
	for i, category := range y {
		y[i] = values[int(category)-1]
	}
	return y
}

// spaced returns up to most of the positions below n, evenly spread.
func spaced(n, most int) []int {
	chosen := positions(min(n, most))
	for i := range chosen {
		chosen[i] = i * n / len(chosen)
	}
	return chosen
}

// rSquaredRows bounds the work of RSquared; more rows would not change its second digit.
const rSquaredRows = 20_000

// RSquared returns, for each draw, the variance of the expected values as a share
// of that plus the variance of the residuals (Gelman, Goodrich, Gabry and Vehtari 2019).
func (p *Posterior) RSquared(ctx context.Context) ([]float64, error) {
	predictor, y := p.Predictor(ctx, p.Fitted, 0), p.observed()
	fit, residual := newMoments(p.Size), newMoments(p.Size)
	draws, center := make([]float64, p.Size), meanOrZero(y)
	for _, row := range spaced(len(y), rSquaredRows) {
		if err := predictor.Expected(row, draws); err != nil {
			return nil, err
		}
		vec.Affine(draws, draws, 1, -center)
		fit.add(draws, at(p.Fitted.weights, row, 1))
		vec.Affine(draws, draws, 1, center)
		if err := predictor.residuals(row, y[row], draws); err != nil {
			return nil, err
		}
		residual.add(draws, at(p.Fitted.weights, row, 1))
	}
	for s := range draws {
		draws[s] = fit.variance(s) / (fit.variance(s) + residual.variance(s))
	}
	return draws, nil
}

// moments accumulates over rows, for each draw.
type moments struct {
	weight                 float64
	sums, squares, scratch []float64
}

func newMoments(draws int) *moments {
	return &moments{sums: make([]float64, draws), squares: make([]float64, draws), scratch: make([]float64, draws)}
}

func (m *moments) add(x []float64, weight float64) {
	m.weight += weight
	vec.AddScaled(m.sums, m.sums, weight, x)
	vec.Square(m.scratch, x)
	vec.AddScaled(m.squares, m.squares, weight, m.scratch)
}

func (m *moments) variance(draw int) float64 {
	mean := m.sums[draw] / m.weight
	return max(m.squares[draw]/m.weight-mean*mean, 0)
}
