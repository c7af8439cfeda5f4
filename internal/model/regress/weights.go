package regress

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/model/formula"
	"github.com/mixwell/mixwell/internal/model/table"
)

// Counted rows are repeated, once for each case, while they stay within these limits. Whatever runs over
// the observations then treats cases as it would the rows of a long table. The engine merges them again.
const (
	mostCases     = 200_000
	mostCaseCells = 10_000_000
)

// ErrTooManyCases refuses what needs a row for each case, where [Model.Counts] is not nil.
var ErrTooManyCases = errors.New("the weights count too many cases to take one by one; for yes or no, count them with cbind(yes, no) and the binomial family")

// readWeights decides what the weights mean. Whole numbers count cases, unless brms's scale is spelt out.
func (m *Model) readWeights() error {
	const usualMean = 0.1 // how far from 1 weights may average and leave no doubt
	d := m.Design
	m.weightFactor = 1
	if d.Weights == nil {
		return nil
	}
	if err := checkWeights(&d.Frame, d.Bound()); err != nil {
		return err
	}
	total := vec.Sum(d.Weights)
	mean := total / float64(len(d.Weights))
	switch whole := !slices.ContainsFunc(d.Weights, isFraction); {
	case total == 0:
		return errors.New("every weight is 0, so no row would be fitted")
	case d.ScaleWeights != nil && *d.ScaleWeights:
		m.weightFactor = 1 / mean
	case d.ScaleWeights != nil:
	case whole && d.Lags == 0:
		m.countCases(total)
	case math.Abs(mean-1) > usualMean:
		return fmt.Errorf("the weights average %.4g and are not counts of cases, so %d rows would weigh as much as %.4g. "+
			"Write weights(…, scale = TRUE) to make them average 1, as survey weights should, or scale = FALSE to use them as they are", mean, len(d.Weights), total)
	}
	return nil
}

func checkWeights(frame *formula.Frame, t *table.Table) error {
	for i, w := range frame.Weights {
		if !(w >= 0) {
			return fmt.Errorf("row %d has the weight %g, but weights must be 0 or more", t.Line(frame.Rows[i]), w)
		}
	}
	return nil
}

func (m *Model) countCases(total float64) {
	d := *m.Design
	rows := len(d.Rows)
	m.counted = true
	m.note("The weights are counts: %s rows stand for %s cases.", humanize.Comma(int64(rows)), humanize.Commaf(total))
	if total > max(min(mostCases, mostCaseCells/float64(len(d.Mean().Names)+1)), 2*float64(rows)) {
		m.note("That is too many to predict one by one, so there are no predictive checks, simulations or refits, and %s has one value for the cases of each row.", LogLikName)
		d.Frame = *d.Subset(slices.DeleteFunc(positions(rows), func(i int) bool { return d.Weights[i] == 0 }))
	} else {
		d.Frame = *d.Subset(cases(d.Weights))
		d.Weights = nil
	}
	m.Design = &d
}

// Counts returns how many cases each fitted row stands for, if there are too many to give each a row, and otherwise nil.
// [Predictor.LogLik] is then that of one case.
func (m *Model) Counts() []float64 {
	if !m.counted {
		return nil
	}
	return m.Fitted.weights
}

// Rebind binds the formula to some rows of its table alone, which repeat as the fitted ones do. The weights keep their meaning.
func (m *Model) Rebind(rows []int) (*formula.Design, error) {
	d, err := m.Design.Rebind(m.Design.Bound().Subset(rows))
	switch {
	case err != nil:
		return nil, err
	case m.counted:
		d.Weights = nil
	case d.ScaleWeights == nil:
		d.ScaleWeights = new(false)
	}
	return d, nil
}

// cases lists each position as often as its count.
func cases(counts []float64) (rows []int) {
	for i, count := range counts {
		rows = append(rows, slices.Repeat([]int{i}, int(count))...)
	}
	return rows
}

// weighNewRows treats the weights of new rows, which have their response, as the fitted ones were.
func (m *Model) weighNewRows(r *Rows) (*Rows, error) {
	for i, w := range r.weights {
		if !(w >= 0) || m.counted && isFraction(w) {
			return nil, fmt.Errorf("row %d of the new rows has the weight %g, which is not of the kind that was fitted", r.Line(i), w)
		}
	}
	if !m.counted || r.weights == nil {
		return r, nil
	}
	if total := vec.Sum(r.weights); total == 0 || total > max(mostCases, 2*float64(r.Len())) {
		return nil, fmt.Errorf("the new rows stand for %g cases, and from 1 to %d can be checked", total, mostCases)
	}
	r = r.Subset(cases(r.weights))
	r.weights = nil
	return r, nil
}
