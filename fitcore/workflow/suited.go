package workflow

import (
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/fit/target"
	"github.com/mixwell/mixwell/internal/model/regress"
	"github.com/mixwell/mixwell/internal/model/table"
)

// Whole numbers may be categories if they have up to fewValues distinct values, and measurements if they have more.
const fewValues = 12

// SuitedFamilies names the families that suit the response of a formula: those that accept its
// values and make the most of their kind, as a count family does of counts.
func SuitedFamilies(f *fitcore.Formula, t *fitcore.Table) (names []string) {
	if familyArgument.MatchString(f.Text) { // the formula has its own
		return nil
	}
	left, _, _ := strings.Cut(f.Text, "~")
	left = strings.TrimPrefix(strings.TrimSpace(left), "bf(")
	probe := target.Formula{Text: left + "~ 1", ColumnChoices: f.ColumnChoices, Subset: f.Subset, Complete: f.Complete}
	design, err := probe.Bind(t)
	if err != nil {
		return nil
	}
	response := design.Responses[0]
	response.Ordered = true // words count as ordinal, since the user can still put them in order
	distinct := len(response.Values.AsText().Occurring())
	var binary, discrete, continuous []string
	for _, family := range regress.Families {
		m, err := regress.New(design, regress.Options{Family: family.Name})
		switch {
		case err != nil || m.Family != family || !m.Suits() || len(m.Categories) > fewValues && response.Values.Kind != table.Text:
		case family.Name == "bernoulli":
			binary = append(binary, family.Name)
		case m.Discrete():
			discrete = append(discrete, family.Name)
		default:
			continuous = append(continuous, family.Name)
		}
	}
	switch {
	case binary != nil:
		return binary
	case discrete != nil && distinct <= fewValues:
		return discrete
	}
	return append(discrete, continuous...)
}
