package estimate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/base/advice"
	"github.com/mixwell/mixwell/internal/base/budget"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/base/parallel"
	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/model/regress"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stats/diag"
	"github.com/mixwell/mixwell/internal/stats/draws"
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
	// Row, if it is not nil, is predicted in place of a table. It has typed values by column, which are read as
	// the fitted columns were. An input without one is at its typical value, or in an average group.
	Row map[string]string
}

// Prediction is the estimate over one row, with where a new observation of it would fall.
type Prediction struct {
	// Mean is the expected value of the response, and MeanLower and MeanUpper its interval.
	Mean      draws.Number `json:"mean"`
	MeanLower draws.Number `json:"mean_lower"`
	MeanUpper draws.Number `json:"mean_upper"`
	// Lower, Median and Upper describe a new observation.
	Lower  draws.Number `json:"lower"`
	Median draws.Number `json:"median"`
	Upper  draws.Number `json:"upper"`
	// Q2_5 and Q97_5 repeat Lower and Upper when the level is 0.95.
	Q2_5  *draws.Number `json:"q2.5,omitempty"`
	Q97_5 *draws.Number `json:"q97.5,omitempty"`
	// Latent is Mean before any censoring or truncation.
	Latent draws.Number `json:"latent_mean"`
	// Probabilities are those of the categories. A typed row also has their intervals.
	Probabilities        []draws.Number    `json:"probabilities,omitempty"`
	ProbabilityIntervals [][2]draws.Number `json:"probability_intervals,omitempty"`
	// On request: the row's cells by column, and each draw of its expected value and of a new observation, chain after chain.
	Inputs        map[string]string `json:"inputs,omitempty"`
	ExpectedDraws []draws.Number    `json:"expected_draws,omitempty"`
	NewDraws      []draws.Number    `json:"new_draws,omitempty"`
}

// Predictions has one of Rows for each row of Table. One that cannot be predicted is NaN throughout.
type Predictions struct {
	Table           *table.Table
	Rows            []Prediction
	Warnings, Notes []string
}

// Predict estimates each row of a table by itself, or for nil each of the fitted one. Under ar(), the rows continue their series.
func (m *Model) Predict(ctx context.Context, t *table.Table, o PredictOptions) (*Predictions, error) {
	p := &plan{Spec: Spec{Groups: o.Groups}, model: m}
	if o.Row != nil {
		t, p.ungrouped = m.typedRow(o.Row, o.Groups)
	}
	if o.Groups == None {
		p.ungrouped = m.Grouping
	}
	rows, err := p.rowsToPredict(t)
	if err == nil && o.Draws {
		err = m.reserveDraws(rows.Len())
	}
	if err != nil {
		return nil, err
	}
	t, nan := cmp.Or(t, m.Table), draws.Number(math.NaN())
	none := Prediction{Mean: nan, MeanLower: nan, MeanUpper: nan, Lower: nan, Median: nan, Upper: nan, Latent: nan, Probabilities: slices.Repeat([]draws.Number{nan}, len(m.Categories))}
	all := slices.Repeat([]Prediction{none}, t.Rows)
	share := blockRows / 4
	if m.Serial { // each row is predicted from those before it
		share = max(rows.Len(), 1)
	}
	shares, trials := slices.Collect(slices.Chunk(rows.TimeOrder(), share)), rows.Observed[slices.Index(m.Responses, m.Response)].Trials()
	err = parallel.Each(len(shares), func(i int) error {
		var scratch diag.Workspace
		return m.eachRow(ctx, rows, shares[i], func(row int, values [][]float64) {
			if trials != nil {
				vec.Affine(values[0], values[0], trials[row], 0)
			}
			all[rows.Source[row]] = m.summarize(values, none, o, &scratch)
		}, p.predictionQueries()...)
	})
	for i := range all {
		if o.Level == 0.95 {
			all[i].Q2_5, all[i].Q97_5 = &all[i].Lower, &all[i].Upper
		}
		if o.Inputs {
			all[i].Inputs = map[string]string{}
			for _, column := range t.Columns {
				all[i].Inputs[column.Name] = column.Spelling(i)
			}
		}
	}
	notes := slices.Concat(t.Notes, p.Notes, rows.Notes, m.coding())
	if p.ungrouped != nil {
		notes = append(notes, fmt.Sprintf("This is for an average %s, whose effects are 0. The intervals for a new one are wider.", and(p.ungrouped)))
	}
	if m.Point {
		notes = append(notes, "The fit is a single point, so it predicts a mean but no interval.")
	}
	return &Predictions{t, all, p.Warnings, notes}, err
}

// typedRow also returns the columns of groups that have no value, and so are average ones.
func (m *Model) typedRow(values map[string]string, groups Groups) (t *table.Table, average []string) {
	t = &table.Table{Rows: 1}
	for _, name := range m.Inputs {
		typed := values[name]
		if m.OnlyGroups(name) && typed == "" && groups != New {
			average = append(average, name)
		}
		if in, err := m.Input(name); err == nil && typed == "" {
			typed = m.Spelling(in.Typical())
		}
		t.Columns = append(t.Columns, table.Single(name, typed, m.Table.Column(name).Kind == table.Text))
	}
	return t, average
}

// rowsToPredict puts rows that name no group into one that was not fitted.
func (p *plan) rowsToPredict(t *table.Table) (*regress.Rows, error) {
	m := p.model
	if err := p.Check(); err != nil || t == nil {
		return m.posterior.Fitted, err
	}
	p.table = new(*t)
	for _, name := range m.Grouping {
		switch {
		case t.Column(name) != nil || !m.OnlyGroups(name) || p.Groups == None:
		case p.Groups == Fitted:
			return nil, fmt.Errorf("the fitted group effects need the column %s, which the new rows lack", name)
		default:
			p.table.Columns = append(slices.Clip(p.table.Columns), &table.Column{Name: name, Kind: table.Text, Levels: []string{"a new one"}, Codes: make([]int32, t.Rows)})
			p.Notes = append(p.Notes, fmt.Sprintf("The new rows have no %s, so they are predicted for a new one. For an average one, leave the group effects out (--groups none).", name))
		}
	}
	rows, err := m.posterior.NewRows(p.table)
	if err == nil {
		p.warnOfRanges(rows.Source)
	}
	return rows, err
}

func (m *Model) reserveDraws(rows int) error {
	if 2*rows*m.Draws > mostValues {
		return fmt.Errorf("with %d draws, those of up to %d rows can be given: predict fewer at a time", m.Draws, mostValues/2/m.Draws)
	}
	return budget.Reserve(16 * rows * m.Draws)
}

// predictionQueries ask for the expected value and a new observation, and then for the categories or the latent mean.
func (p *plan) predictionQueries() []regress.Query {
	wanted := []regress.Quantity{regress.OfMean, regress.OfReplicate}
	if p.model.Categories != nil {
		wanted = append(wanted, regress.OfCategories)
	} else if p.model.Bounded {
		wanted = append(wanted, regress.OfLatent)
	}
	return lists.Map(wanted, func(of regress.Quantity) regress.Query {
		q := p.query(of)
		q.Without, q.InSeries = p.ungrouped, true
		return q
	})
}

// summarize fills in a blank prediction from the outputs of [plan.predictionQueries].
func (m *Model) summarize(values [][]float64, p Prediction, o PredictOptions, scratch *diag.Workspace) Prediction {
	expected, observations, latent := values[0], values[1], values[len(values)-1]
	mean := func(values []float64) draws.Number { return draws.Number(vec.Sum(values) / float64(len(values))) }
	interval := func(values []float64, discrete bool) (lower, median, upper draws.Number) {
		sorted := scratch.Sorted([][]float64{values})
		quantile := func(p float64) draws.Number {
			if discrete && sorted != nil { // a value that can occur
				return draws.Number(sorted[int(math.Round(p*float64(len(sorted)-1)))])
			}
			return draws.Number(special.Quantile(sorted, p))
		}
		return quantile((1 - o.Level) / 2), quantile(0.5), quantile((1 + o.Level) / 2)
	}
	if m.Categories != nil {
		scores := m.response.CategoryValues()
		for s, category := range observations {
			observations[s] = scores[int(category)-1]
		}
		p.Probabilities = lists.Map(values[2:], mean)
		for k := 2; o.Row != nil && k < len(values); k++ {
			ends := [2]draws.Number{p.Lower, p.Upper} // undefined, as they stay for a point
			if !m.Point {
				ends[0], _, ends[1] = interval(values[k], false)
			}
			p.ProbabilityIntervals = append(p.ProbabilityIntervals, ends)
		}
	}
	if o.Draws {
		p.NewDraws = draws.Numbers(observations)
	}
	if m.Categories != nil && !m.Ordered { // categories in no order have no mean or quantiles
		return p
	}
	if o.Draws {
		p.ExpectedDraws = draws.Numbers(expected)
	}
	if !m.Bounded {
		latent = expected
	}
	p.Mean, p.Latent = mean(expected), mean(latent)
	if !m.Point {
		p.MeanLower, _, p.MeanUpper = interval(expected, false)
		p.Lower, p.Median, p.Upper = interval(observations, m.response.Discrete())
	}
	return p
}

// RowMean names what [Prediction.Mean] is. It is empty for categories without an order.
func (m *Model) RowMean() string {
	switch {
	case m.Ordered:
		return "Mean score of " + m.Name
	case m.Categories != nil:
		return ""
	case m.Trials != nil:
		return "Expected successes"
	case m.Expected == "":
		return fmt.Sprintf("Mean %s up to %s", m.Name, table.FormatNumber(m.Horizon))
	}
	return advice.Capitalized(m.Expected)
}

// coding says, if the response is categories, which numbers stand for them in predictions.
func (m *Model) coding() []string {
	r := m.response
	switch {
	case r.Categories == nil:
		return nil
	case m.Categories == nil:
		return []string{fmt.Sprintf("The mean is the probability of %q.", r.Categories[1])}
	}
	coding := table.Quote(r.Categories) + " count as " + few(lists.Map(r.CategoryValues(), table.FormatNumber)) + "."
	if m.Ordered {
		return []string{"In means and quantiles, the categories " + coding}
	}
	return []string{"The categories have no order, and so no mean or quantiles. In draws, " + coding}
}
