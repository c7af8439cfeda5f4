package estimate

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/base/budget"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/model/regress"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stats/diag"
)

// PredictOptions choose what [Model.Predict] gives.
type PredictOptions struct {
	// Level is the probability of the intervals.
	Level float64
	// Groups is as in a [Spec], but by default rows without a term's columns are in one new group.
	Groups Groups
	// Response chooses among those of a model with several.
	Response string
	// Draws keeps each row's draws, and Inputs its cells.
	Draws, Inputs bool
}

// Band is a central interval of draws.
type Band struct{ Lower, Median, Upper float64 }

// Prediction is an estimate over one row, with where a new observation of it would fall.
type Prediction struct {
	// Mean is the expected response, and Latent the same before any censoring or truncation.
	Mean, Latent         float64
	Expected, Predictive Band
	// Shares are the probabilities of the categories.
	Shares []float64
	// ExpectedDraws and NewDraws are kept on request.
	ExpectedDraws, NewDraws []float64
}

// Predict summarises each row of a table, or for nil of the fitted one. A row that cannot be predicted is NaN
// throughout. The terms whose groups come from a column among average have effects of 0.
func (m *Model) Predict(ctx context.Context, t *table.Table, o PredictOptions, average ...string) (all []Prediction, notes []string, err error) {
	if err := (&Spec{Groups: o.Groups}).Check(); err != nil {
		return nil, nil, err
	}
	rows, size := m.posterior.Fitted, m.Table.Rows
	if t != nil {
		t, notes, err = m.withGroups(t, o.Groups)
		if err == nil {
			rows, err = m.posterior.NewRows(t)
		}
		if err != nil {
			return nil, nil, err
		}
		size = t.Rows
	}
	if o.Draws && 2*rows.Len()*m.Draws > mostValues {
		return nil, nil, fmt.Errorf("with %d draws, those of up to %d rows can be given: predict fewer at a time", m.Draws, mostValues/2/m.Draws)
	} else if o.Draws {
		err = budget.Reserve(16 * rows.Len() * m.Draws)
	}
	if o.Groups == None {
		average = m.Grouping
	}
	nan, summaries := math.NaN(), make([]Prediction, rows.Len())
	if err == nil {
		query := regress.Query{Response: m.Response, Seed: m.seed, Groups: o.Groups.forModel()}
		err = m.posterior.EachRow(ctx, rows, query, average, func() func(int, *regress.RowDraws) {
			var scratch diag.Workspace
			return func(row int, draws *regress.RowDraws) { summaries[row] = m.summarize(draws, o, &scratch) }
		})
	}
	none := Prediction{Mean: nan, Latent: nan, Expected: Band{nan, nan, nan}, Predictive: Band{nan, nan, nan}, Shares: slices.Repeat([]float64{nan}, len(m.Categories))}
	all = slices.Repeat([]Prediction{none}, size)
	for i, p := range summaries {
		if m.Categories != nil && !m.Ordered { // categories in no order have no mean or quantiles
			p.Mean, p.Latent, p.Expected, p.Predictive, p.ExpectedDraws = nan, nan, none.Expected, none.Predictive, nil
		}
		all[rows.Source[i]] = p
	}
	return all, slices.Concat(notes, rows.Notes), err
}

// withGroups puts rows that name no group into one that was not fitted.
func (m *Model) withGroups(t *table.Table, groups Groups) (filled *table.Table, notes []string, err error) {
	filled = new(*t)
	for _, name := range m.Grouping {
		if t.Column(name) != nil || !m.onlyGroups(name) {
			continue
		}
		if groups == Fitted {
			return nil, nil, fmt.Errorf("the fitted group effects need the column %s, which the new rows lack", name)
		}
		filled.Columns = append(slices.Clip(filled.Columns), &table.Column{Name: name, Kind: table.Text, Levels: []string{"a new one"}, Codes: make([]int32, t.Rows)})
		if groups == None {
			filled.Columns[len(filled.Columns)-1] = m.Table.Column(name).Subset(slices.Repeat(m.Rows[:1], t.Rows))
		} else {
			notes = append(notes, fmt.Sprintf("The new rows have no %s, so they are predicted for a new one. For an average one, leave the group effects out (--groups none).", name))
		}
	}
	return filled, notes, nil
}

func (m *Model) summarize(draws *regress.RowDraws, o PredictOptions, scratch *diag.Workspace) Prediction {
	mean := func(values []float64) float64 { return vec.Sum(values) / float64(len(values)) }
	band := func(values []float64, discrete bool) Band {
		sorted := scratch.Sorted([][]float64{values})
		quantile := func(p float64) float64 {
			if discrete && sorted != nil { // a value that can occur
				return sorted[int(math.Round(p*float64(len(sorted)-1)))]
			}
			return diag.Quantile(sorted, p)
		}
		return Band{quantile((1 - o.Level) / 2), quantile(0.5), quantile((1 + o.Level) / 2)}
	}
	p := Prediction{Mean: mean(draws.Expected), Latent: mean(draws.Latent), Expected: band(draws.Expected, false), Predictive: band(draws.New, m.response.Discrete())}
	for category := range slices.Chunk(draws.Shares, m.Draws) {
		p.Shares = append(p.Shares, mean(category))
	}
	if o.Draws {
		p.ExpectedDraws, p.NewDraws = slices.Clone(draws.Expected), slices.Clone(draws.New)
	}
	return p
}

// Coding says, if the response is categories, which numbers stand for them in predictions.
func (m *Model) Coding() []string {
	switch r := m.response; {
	case m.Ordered:
		return []string{fmt.Sprintf("In means and quantiles, the categories %s count as %v.", table.Quote(r.Categories), r.CategoryValues())}
	case m.Categories != nil:
		return []string{fmt.Sprintf("The categories have no order, and so no mean or quantiles. In draws, %s count as %v.", table.Quote(r.Categories), r.CategoryValues())}
	case r.Categories != nil:
		return []string{fmt.Sprintf("The mean is the probability of %q.", r.Categories[1])}
	}
	return nil
}
