package workflow

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/model/regress"
	"github.com/mixwell/mixwell/internal/model/table"
)

// Covariate is a variable of the data that has one value for each observation,
// so that checks can be split by it or laid out along it.
type Covariate struct {
	Name string
	// Values holds numbers, or positions in Levels if there are any.
	Values []float64
	Levels []string
	// Date means that the values are days since 1970.
	Date bool
}

// Label names the group of the observations that have this value.
func (c *Covariate) Label(value float64) string {
	if c.Levels != nil {
		return c.Levels[int(value)]
	}
	if c.Date {
		return table.FormatDate(value)
	}
	return c.Name + " = " + table.FormatNumber(value)
}

// Covariates returns the variables of the data that have a finite value for
// each of so many observations.
func Covariates(ctx context.Context, f *fitcore.Fit, observations int) ([]*Covariate, error) {
	covariates, err := allCovariates(ctx, f, observations)
	return slices.DeleteFunc(slices.Clone(covariates), func(c *Covariate) bool {
		return len(c.Values) != observations || slices.ContainsFunc(c.Values, func(v float64) bool { return math.IsNaN(v - v) })
	}), err
}

// allCovariates is [Covariates] with those that have gaps, or another length.
func allCovariates(ctx context.Context, f *fitcore.Fit, observations int) ([]*Covariate, error) {
	if f.Formula != nil {
		return formulaCovariates(ctx, f)
	}
	set, err := contents.Of(f).Data(ctx)
	var covariates []*Covariate
	for _, name := range set.Names() {
		value := set[name]
		if len(value.Dims) == 1 {
			covariates = append(covariates, &Covariate{Name: name, Values: value.Reals})
		}
		for column := 0; len(value.Dims) == 2 && value.Dims[0] == observations && column < value.Dims[1]; column++ {
			values := make([]float64, observations)
			for row := range values {
				values[row] = value.Reals[row*value.Dims[1]+column]
			}
			covariates = append(covariates, &Covariate{Name: fmt.Sprintf("%s[,%d]", name, column+1), Values: values})
		}
	}
	return covariates, err
}

// CovariateOf returns one of [Covariates] by name. A matrix's column is X[,2].
func CovariateOf(ctx context.Context, f *fitcore.Fit, name string, observations int) (*Covariate, error) {
	covariates, err := Covariates(ctx, f, observations)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, c := range covariates {
		if c.Name == name {
			return c, nil
		}
		names = append(names, c.Name)
	}
	return nil, fmt.Errorf("the data have no variable %q with a value for each of the %d observations; those that have one are %s",
		name, observations, table.Quote(names))
}

// ObservedName returns what the user calls an observed variable of the data.
func ObservedName(f *fitcore.Fit, name string) string {
	names, variables := responsesOf(f)
	return translated(name, variables, names)
}

// responsesOf lists those of a formula fit as the user calls them, and as its data do.
func responsesOf(f *fitcore.Fit) (names, variables []string) {
	if f.Formula == nil {
		return nil, nil
	}
	return regress.ResponseVariables(f.Formula.Text)
}

func translated(name string, from, to []string) string {
	if i := slices.Index(from, name); i >= 0 {
		return to[i]
	}
	return name
}

// formulaCovariates returns the columns of a formula fit's table, in the fitted rows.
func formulaCovariates(ctx context.Context, f *fitcore.Fit) ([]*Covariate, error) {
	return contents.Memo(contents.Of(f).Whole(), "covariates", func() (covariates []*Covariate, err error) {
		m, err := contents.Of(f).Regression(ctx)
		if err != nil {
			return nil, err
		}
		for _, c := range m.Design.Bound().Columns {
			c = c.Subset(m.Design.Rows)
			covariate := &Covariate{Name: c.Name, Values: c.Numbers, Date: c.Kind == table.Date}
			if c.Kind != table.Number && !covariate.Date {
				c = c.AsText()
				covariate.Levels, covariate.Values = c.Levels, c.Positions(0)
			}
			covariates = append(covariates, covariate)
		}
		return covariates, nil
	})
}
