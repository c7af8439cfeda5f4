package regress

import (
	"context"
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/base/parallel"
	"github.com/mixwell/mixwell/internal/engine/vec"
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
	if m.HasShares() {
		p.Shares = slices.Repeat([]float64{nan}, len(m.Categories))
	}
	return p
}

// Predict summarises each row, with intervals of the given probability. The
// terms whose groups come from a column among average have effects of 0.
func (p *Posterior) Predict(ctx context.Context, rows *Rows, level float64, seed uint64, average ...string) ([]Prediction, error) {
	if err := p.RequireGroups(rows, average...); err != nil {
		return nil, err
	}
	predictor := p.Predictor(ctx, rows, seed)
	for _, g := range p.groups {
		predictor.without[g.index] = g.uses(average)
	}
	if series := p.Design.Series; series != nil && slices.Contains(average, series.Name) {
		predictor.before = make([][]place, rows.Len()) // an average series has no errors to carry
	}
	return predictor.summarize(level)
}

// OnlyGroups reports whether a column names the groups of some term, and is no predictor besides.
func (m *Model) OnlyGroups(column string) bool {
	return slices.Contains(m.GroupColumns(), column) && !slices.Contains(m.Design.Predictors, column)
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
	shares := make([]float64, len(values)*p.Size)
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
		result.Latent = result.Mean
		if p.Bounded() {
			if err := p.evaluate(p.Response, p.latentMean(), row, draws); err != nil {
				return err
			}
			result.Latent = vec.Sum(draws) / float64(p.Size)
		}
		if err := p.Replicate(row, draws); err != nil {
			return err
		}
		if p.HasShares() {
			for s, category := range draws {
				draws[s] = values[int(category)-1]
			}
		}
		result.Predictive = band(p.Discrete())
		if !p.HasShares() {
			continue
		}
		if err := p.shares(p.Response, row, shares); err != nil {
			return err
		}
		for category := range slices.Chunk(shares, p.Size) {
			result.Shares = append(result.Shares, vec.Sum(category)/float64(p.Size))
		}
	}
	return nil
}

// Bounded reports whether predictions are censored or truncated. Those of a response that an indicator censors are not.
func (m *Model) Bounded() bool { return m.bounded(m.Fitted.Observed[0]) }

// observed is the first fitted response on the scale of Predictor.Expected.
func (m *Model) observed() []float64 {
	if !m.HasShares() {
		return m.Fitted.Response()
	}
	y, values := slices.Clone(m.Fitted.Response()), m.CategoryValues()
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
