package regress

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mixwell/mixwell/internal/model/formula"
	"github.com/mixwell/mixwell/internal/model/table"
)

// codeResponse turns the response into the numbers that the family models.
func (m *Model) codeResponse() ([]float64, error) {
	c, name := m.Design.Response, m.Design.ResponseName
	twoValued := m.Family == bernoulli && (c.Kind == table.Text || c.Kind == table.Number && slices.ContainsFunc(c.Numbers, func(y float64) bool { return !bernoulli.valid(y) }))
	if m.Family != ordinal && !twoValued {
		if c.Kind == table.Text {
			return nil, fmt.Errorf("the response %s is text (%s), but the %s family needs %s; for categories, choose the bernoulli or ordinal family",
				name, table.Quote(c.Levels), m.Family.Name, m.Family.needs)
		}
		return c.Numbers, nil
	}
	text := c.AsText()
	m.Categories = text.Occurring()
	unused := slices.DeleteFunc(slices.Clone(text.Levels), func(level string) bool {
		return len(m.Categories) > maxCategories || slices.Contains(m.Categories, level)
	})
	if len(unused) > 0 {
		m.note("No fitted row has %s %s, so that was dropped from the categories.", name, table.Quote(unused))
	}
	first := 1.0
	switch n := len(m.Categories); {
	case twoValued && n == 2:
		first = 0
		m.note("The model is for the probability that %s is %q, not %q.", name, m.Categories[1], m.Categories[0])
		if !m.Design.ResponseOrdered {
			m.note("That follows the alphabet. For the probability of %q, write the response as %s.", m.Categories[0], m.responseInOrder([]string{m.Categories[1], m.Categories[0]}))
		}
	case twoValued:
		return nil, fmt.Errorf("the bernoulli family needs %s, but %s has %s; counts out of trials are binomial, written cbind(yes, no)", bernoulli.needs, name, table.Quote(m.Categories))
	case n < 2 || n > maxCategories:
		return nil, fmt.Errorf("the ordinal family needs 2 to %d categories, but %s has %d", maxCategories, name, n)
	case !m.Design.ResponseOrdered:
		return nil, fmt.Errorf("the order of the categories of %s is not known, and a wrong one would turn the coefficients round. "+
			"Write the response with them in order, from the lowest to the highest:\n  %s", name, m.responseInOrder(m.Categories))
	case c.Kind == table.Text:
		m.note("The categories of %s run in the order %s.", name, table.Quote(m.Categories))
	case hasGap(c.Numbers, n):
		m.note("The categories of %s are %s. Values between them that never occur were dropped from the categories.", name, table.Quote(m.Categories))
	}
	y := make([]float64, text.Len())
	for i, code := range text.WithLevels(m.Categories).Codes {
		y[i] = first + float64(code)
	}
	return y, nil
}

// responseInOrder spells the response with its categories in a given order.
func (m *Model) responseInOrder(categories []string) string {
	name, quoted := m.Design.ResponseName, make([]string, len(categories))
	if m.Design.Bound().Column(name) != nil {
		name = formula.QuoteName(name)
	}
	for i, category := range categories {
		quoted[i] = strconv.Quote(category)
	}
	return fmt.Sprintf("factor(%s, levels = c(%s))", name, strings.Join(quoted, ", "))
}

const maxCategories = 100

// hasGap reports whether whole numbers with so many distinct values skip some.
func hasGap(y []float64, distinct int) bool {
	return !slices.ContainsFunc(y, isFraction) && slices.Max(y)-slices.Min(y) >= float64(distinct)
}

func (m *Model) refuseValue(y float64, line int) error {
	return fmt.Errorf("the %s family needs %s, but %s is %g in row %d", m.Family.Name, m.Family.needs, m.Design.ResponseName, y, line)
}

func (m *Model) checkResponse(r *Rows) error {
	for i, y := range r.y {
		// An indicator gives only the bound that a row has reached.
		hasLower := r.censoring.Lower != nil && (!m.indicated() || r.censoredSide(i) == -1)
		hasUpper := r.censoring.Upper != nil && (!m.indicated() || r.censoredSide(i) == 1)
		switch {
		case !m.Family.valid(y):
			return m.refuseValue(y, r.Line(i))
		case y > at(r.trials, i, y):
			return fmt.Errorf("row %d has %g successes in %g trials", r.Line(i), y, r.trials[i])
		case clamp(y, r.truncation, i) != y:
			return fmt.Errorf("%s is %g in row %d, outside the bounds of trunc(); if such values were recorded at the bound, use cens()", m.Design.ResponseName, y, r.Line(i))
		case hasLower && r.censoring.Lower[i] <= at(r.truncation.Lower, i, math.Inf(-1)), hasUpper && r.censoring.Upper[i] >= at(r.truncation.Upper, i, math.Inf(1)):
			return fmt.Errorf("in row %d the bounds of cens() do not lie inside those of trunc()", r.Line(i))
		}
	}
	return nil
}
