package regress

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mixwell/mixwell/internal/dist"
	"github.com/mixwell/mixwell/internal/graph"
	"github.com/mixwell/mixwell/internal/special"
	"github.com/mixwell/mixwell/internal/table"
)

// declareFrom declares the parameters with default priors that are scaled by the
// response in the seen rows, or in all if that is nil.
func (m *Model) declareFrom(seen []int) {
	if all := m.Fitted; seen != nil {
		m.Fitted = all.Subset(seen)
		defer func() { m.Fitted = all }()
		if level, unit := m.typicalPredictor(m.Fitted); special.IsFinite(level) {
			m.mean.level, m.mean.unit = level, unit
		}
		if m.sigma != nil {
			m.sigma.level = math.Log(spread(m.modelled(m.Fitted))) - meanOrZero(m.Fitted.sigma.offset)
		}
	}
	m.declareParameters()
}

// LogPrior returns, for each draw and up to a constant, the log density of the
// priors that [Model.Priors] lists. That of the group effects is not among them.
func (p *Posterior) LogPrior() ([]float64, error) {
	logPrior := make([]float64, p.Size)
	for s := range logPrior {
		values := p.asPriorsSee(s)
		err := graph.Evaluate(graph.Env{}, func(b *graph.Builder) {
			for i, parameter := range p.Parameters {
				if prior := parameter.Prior; !prior.flat() && parameter.Class != Correlation {
					arguments := singles(graph.Consts(append([]float64{values[i]}, prior.Arguments...)))
					logPrior[s] += dist.Lookup(prior.Distribution).LogDensity(b, dist.Normalized, 1, arguments...).Float()
				}
			}
		})
		for _, g := range p.groups {
			if g.correlations != nil && err == nil {
				var factor *mat.TriDense
				if factor, err = covarianceFactor(slices.Repeat([]float64{1}, len(g.sd)), p.values(g.correlations, s)); err == nil {
					logPrior[s] += 2 * (g.correlations[0].Prior.Arguments[0] - 1) * math.Log(mat.Det(factor))
				}
			}
		}
		if err != nil {
			return nil, fmt.Errorf("the prior at draw %d: %w", s+1, err)
		}
	}
	return logPrior, nil
}

// asPriorsSee returns a draw with the predictors centred and the autocorrelations partial.
func (p *Posterior) asPriorsSee(draw int) []float64 {
	values := p.values(p.Parameters, draw)
	for _, l := range []*linear{p.mean, p.sigma} {
		for j := 0; l != nil && j < len(l.coefficients); j++ {
			shift := values[l.coefficients[j].index] * l.centers[j]
			if l.intercept != nil && l.intercept.Prior.centered {
				values[l.intercept.index] += shift
			}
			for _, cutpoint := range p.cutpoints {
				values[cutpoint.index] -= shift
			}
		}
	}
	for k, lag := range p.ar {
		values[lag.index] = p.lagWeights[k+1][k][draw]
	}
	return values
}

// ResponseColumn turns a coded response back into a column of a table.
func (m *Model) ResponseColumn(y []float64) *table.Column {
	if m.Categories == nil {
		return &table.Column{Kind: table.Number, Numbers: y}
	}
	column := &table.Column{Kind: table.Text, Levels: m.Categories, Codes: make([]int32, len(y))}
	for i, code := range y {
		column.Codes[i] = int32(code - m.firstCode())
	}
	return column
}

func (m *Model) firstCode() float64 {
	if m.Ordinal() {
		return 1
	}
	return 0
}

// ObservedRows is [Model.NewRows] for rows that have their response too.
func (m *Model) ObservedRows(t *table.Table) (*Rows, error) {
	rows, err := m.NewRows(t)
	if err != nil {
		return nil, err
	}
	frame, err := m.Design.Apply(t)
	if err != nil {
		return nil, err
	}
	response := frame.Response
	if response == nil || m.Categories == nil && response.Kind == table.Text || m.Family == binomial && rows.trials == nil {
		return nil, fmt.Errorf("the new rows need their response %s, of the kind that was fitted", m.Design.ResponseName)
	}
	y := response.Numbers
	if m.Categories != nil {
		response = response.AsText().WithLevels(m.Categories)
		y = response.Positions(m.firstCode())
	}
	observed := slices.DeleteFunc(positions(rows.Len()), response.Missing)
	if len(observed) == 0 {
		return nil, fmt.Errorf("none of the new rows has a value of %s that the model knows", m.Design.ResponseName)
	}
	rows = rows.WithResponse(y).Subset(observed)
	return rows, m.checkResponse(rows)
}

// SimulatedRows returns the fitted rows with a response from [Model.Simulate]. It
// refuses one that the family cannot take, as when a draw has rounded to 0.
func (m *Model) SimulatedRows(ctx context.Context, values []float64, rng *rand.Rand) (*Rows, error) {
	y, err := m.Simulate(ctx, values, rng)
	if err != nil {
		return nil, err
	}
	rows := m.Fitted.WithResponse(y)
	if err := m.checkResponse(rows); err != nil {
		return nil, fmt.Errorf("the simulated response is too extreme: %w", err)
	}
	return rows, nil
}
