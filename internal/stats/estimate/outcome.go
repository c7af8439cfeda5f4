package estimate

import (
	"errors"
	"slices"

	"github.com/mixwell/mixwell/internal/model/regress"
	"github.com/mixwell/mixwell/internal/model/table"
)

// The values of [Spec.Parameter] that are no parameter of the family: the linear predictor, and an ordinal response's mean score.
const (
	Link = "link"
	Mean = "mean"
)

// query asks the model for a quantity, with the spec's group effects.
func (p *plan) query(of regress.Quantity) regress.Query {
	return regress.Query{Of: of, Groups: p.Groups.forModel()}
}

func (g Groups) forModel() regress.Groups {
	return map[Groups]regress.Groups{None: regress.NoGroups, New: regress.NewGroups}[g]
}

// outcome is what each row is evaluated for. It has several outputs if it has categories or times.
type outcome struct {
	quantity   regress.Query
	outputs    int
	noun       string
	categories []string
	times      []float64
}

// label says which output a row is.
func (o outcome) label(row Row, output int) Row {
	if o.categories != nil {
		row.Category = o.categories[output]
	}
	if o.times != nil {
		row.Time = &o.times[output]
	}
	return row
}

func (p *plan) checkOutcome() error {
	survival := len(p.Survival) > 0 || p.MedianSurvival || p.RestrictedMean != 0
	switch m := p.model; {
	case survival && m.Times == nil:
		return errors.New("survival needs a model of a time to an event, such as Surv(time, died) ~ arm with the weibull or cox family")
	case p.Parameter != "" && !slices.Contains(m.Parameters, p.Parameter):
		return unknown("the model", "parameter", p.Parameter, m.Parameters)
	case !survival && p.Parameter == "" && m.Expected == "":
		return errors.New("the model describes times only as far as they were followed, so it has no expected one: ask for survival to a time, its median or its restricted mean (--survival, --median-survival or --restricted-mean)")
	case p.Groups != "" && p.Groups != Fitted && len(m.Grouping) == 0:
		return errors.New("the formula has no group term, such as (1 | g), so there are no group effects to leave out or draw")
	}
	return nil
}

func (p *plan) outcome() outcome {
	o := outcome{quantity: p.query(regress.OfMean), outputs: 1, noun: p.model.Expected}
	switch {
	case p.MedianSurvival:
		o.noun = "median survival time"
	case p.RestrictedMean != 0:
		o.noun = "restricted mean survival time up to " + table.FormatNumber(p.RestrictedMean)
	case len(p.Survival) > 0:
		o = p.survivalAt(p.Survival)
	case p.Parameter == Link:
		o.quantity.Of, o.noun = regress.OfLink, "linear predictor"
	case p.Parameter == Mean && p.model.Ordered:
		o.noun = "score of " + p.model.Name
	case p.Parameter != "":
		o.quantity.Of, o.quantity.Parameter, o.noun = regress.OfParameter, p.Parameter, "parameter "+p.Parameter
	case p.model.Categories != nil:
		o.quantity.Of, o.outputs, o.categories = regress.OfCategories, len(p.model.Categories), p.model.Categories
	}
	return o
}

func (p *plan) survivalAt(times []float64) outcome {
	var spelt []string
	for _, time := range times {
		spelt = append(spelt, table.FormatNumber(time))
	}
	q := p.query(regress.OfSurvival)
	q.Times = times
	return outcome{quantity: q, outputs: len(times), times: times, noun: "probability of surviving to " + few(spelt)}
}

func (p *plan) newObservations() outcome {
	return outcome{quantity: p.query(regress.OfReplicate), outputs: 1}
}
