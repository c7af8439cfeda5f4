package derive

import (
	"fmt"
	"slices"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/stan/flow"
)

// ScaleFamilies are the priors whose last argument is a scale. That of the exponential is its reciprocal.
var ScaleFamilies = []string{"normal", "cauchy", "student_t", "logistic", "double_exponential", "exponential"}

// Rescaled returns the program whose top-level priors are so many times as wide, as far as they
// are of [ScaleFamilies] or standard normal. It is nil if none is.
func Rescaled(file *source.File, m *flow.Model, factor float64) (*source.File, error) {
	var edits []edit
	for _, t := range m.Terms {
		if !m.IsTopPrior(t) || t.Density == nil || t.Density.User != nil {
			continue
		}
		last := t.Density.Args[len(t.Density.Args)-1].Info().Span
		switch family := t.Family(); {
		case family == "std_normal":
			edits = append(edits, edit{t.Stmt.Pos(), fmt.Sprintf("target += normal_lpdf(%s | 0, %v);", last.Text(), factor)})
		case family == "exponential":
			edits = append(edits, edit{last, fmt.Sprintf("%v * (%s)", 1/factor, last.Text())})
		case slices.Contains(ScaleFamilies, family):
			edits = append(edits, edit{last, fmt.Sprintf("%v * (%s)", factor, last.Text())})
		}
	}
	if edits == nil {
		return nil, nil
	}
	return apply(file, edits)
}
