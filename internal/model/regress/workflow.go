package regress

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mixwell/mixwell/internal/engine/dist"
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/model/table"
)

// LogPrior returns, for each draw and up to a constant, the log density of the
// priors that [Model.Priors] lists. That of the group effects is not among them.
func (p *Posterior) LogPrior() ([]float64, error) {
	logPrior := make([]float64, p.Size)
	for s := range logPrior {
		values, err := p.asPriorsSee(s)
		if err == nil {
			logPrior[s], err = p.logPrior(values)
		}
		if err != nil {
			return nil, fmt.Errorf("the prior at draw %d: %w", s+1, err)
		}
	}
	return logPrior, nil
}

func (m *Model) logPrior(values []float64) (sum float64, err error) {
	for _, l := range []*linear{m.mean, m.sigma} {
		if l != nil && l.joint.axes != nil {
			sum += l.joint.logDensity(valuesOf(l.joint.terms, values))
		}
	}
	for _, g := range m.groups {
		if g.correlations == nil {
			continue
		}
		factor, err := g.covarianceFactor(slices.Repeat([]float64{1}, len(g.sd)), valuesOf(g.correlations, values))
		if err != nil {
			return 0, err
		}
		sum += 2 * (g.correlations[0].Prior.Arguments[0] - 1) * math.Log(mat.Det(factor))
	}
	err = graph.Evaluate(graph.Env{}, func(b *graph.Builder) {
		for i, parameter := range m.Parameters {
			if prior := parameter.Prior; !prior.flat() && !prior.joint && parameter.Class != Correlation {
				arguments := singles(graph.Consts(append([]float64{values[i]}, prior.Arguments...)))
				sum += dist.Lookup(prior.Distribution).LogDensity(b, dist.Normalized, 1, arguments...).Float()
			}
		}
	})
	return sum, err
}

// valuesOf picks some parameters' values from those of all.
func valuesOf(parameters []*Parameter, all []float64) []float64 {
	values := make([]float64, len(parameters))
	for i, p := range parameters {
		values[i] = all[p.index]
	}
	return values
}

// asPriorsSee returns a draw with the predictors centred, the group terms at their baselines and the autocorrelations partial.
func (p *Posterior) asPriorsSee(draw int) ([]float64, error) {
	values := p.values(p.Parameters, draw)
	for _, l := range []*linear{p.mean, p.sigma} {
		for j := 0; l != nil && j < len(l.coefficients); j++ {
			shift := values[l.coefficients[j].index] * l.centers[j]
			if l.intercept != nil && l.priorIsCentered() {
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
	for _, g := range p.groups {
		if !g.atBaseline {
			continue
		}
		sd, correlations, err := g.changeBasis(valuesOf(g.sd, values), valuesOf(g.correlations, values), g.baseline.solve)
		if err != nil {
			return nil, err
		}
		for i, parameter := range slices.Concat(g.sd, g.correlations) {
			values[parameter.index] = slices.Concat(sd, correlations)[i]
		}
	}
	return values, nil
}

// responseColumn turns a coded response back into a column of a table.
func (m *Model) responseColumn(y []float64) *table.Column {
	if m.Categories == nil {
		return &table.Column{Kind: table.Number, Numbers: y}
	}
	column := &table.Column{Kind: table.Text, Levels: m.Categories, Ordered: true, Codes: make([]int32, len(y))}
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
	if m.indicated() && frame.Censored == nil {
		return nil, errors.New("the new rows need the columns of cens(), to tell which of their responses are censored")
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
	rows, err = m.withResponse(rows.Subset(observed), table.Pick(y, observed), table.Pick(frame.Censored, observed), table.Pick(frame.CensoredUpper, observed))
	if err == nil {
		rows, err = m.weighNewRows(rows)
	}
	if err != nil {
		return nil, err
	}
	return rows, m.checkResponse(rows)
}

// SimulatedRows returns the fitted rows with a response from [Model.Simulate]. It
// refuses one that the family cannot take, as when a draw has rounded to 0.
func (m *Model) SimulatedRows(ctx context.Context, values []float64, rng *rand.Rand) (*Rows, error) {
	if m.Counts() != nil {
		return nil, ErrTooManyCases
	}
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
