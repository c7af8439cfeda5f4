package regress

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/model/formula"
	"github.com/mixwell/mixwell/internal/stan/data"
)

// imputation makes the missing values of a response parameters, as y | mi() asks.
type imputation struct {
	independent
	response *Response
	// rows are the fitted rows that lack it, and values their parameters.
	rows   []int
	values []*Parameter
	// center and spread are those of the observed values.
	center, spread float64
}

func (m *Model) addImputation(r *Response) {
	if !r.design.Imputed {
		return
	}
	y, values := m.Fitted.Observed[r.index].y, r.Family.values
	known := slices.DeleteFunc(slices.Clone(y), math.IsNaN)
	c := &imputation{response: r, center: stat.Mean(known, nil), spread: spread(known)}
	for i := range y {
		if math.IsNaN(y[i]) {
			column := element(r.stanName()+"_missing", len(c.rows))
			p := m.declareWithin(values.least, values.most, Effect, r.named("Ymi"), fmt.Sprintf("[%d]", m.Fitted.Line(i)), column, Prior{})
			c.rows, c.values = append(c.rows, i), append(c.values, p)
		}
	}
	m.note("%s is missing in %d of %d rows; those values are estimated with the rest.", r.Name, len(c.rows), len(y))
	r.imputation, m.components = c, append(m.components, c)
}

// place is the code for the position of row n among the missing values, which is 0 if it is observed.
func (c *imputation) place() string { return c.response.stanName() + "_at" + rowIndex }

// complete is the code for the value in row n, observed or not.
func (c *imputation) complete() string { return c.response.stanName() + "_complete" + rowIndex }

func (c *imputation) write(w *writer) {
	at, values := w.with(c.response.stanName()), c.response.Family.values
	transform := bounds(Prior{Lower: values.least, Upper: values.most}, 1)
	if transform == "" {
		transform = fmt.Sprintf("<offset=%s, multiplier=%s>", literal(roundTo(c.center, c.spread)), literal(short(c.spread)))
	}
	at.add(&w.data, "int<lower=0> N_#_missing;\narray[N] int<lower=0, upper=N_#_missing> #_at;  // the place among the missing values, or 0")
	at.add(&w.parameters, "vector%s[N_#_missing] #_missing;", transform)
	at.add(&w.beforeParts, "vector[N] #_complete;\nfor (n in 1:N) {\n#_complete[n] = #_at[n] ? #_missing[#_at[n]] : #[n];\n}")
}

func (c *imputation) data(set data.Set, r *Rows) {
	places, count, name := make([]float64, r.Len()), 0, c.response.stanName()
	for i, y := range r.Observed[c.response.index].y {
		if math.IsNaN(y) {
			count++
			places[i] = float64(count)
		}
	}
	set["N_"+name+"_missing"], set[name+"_at"] = data.Int(count), vectorValue(places, true)
}

// As the factor mi(x) of a latent column, an imputation stands for its response.

func (c *imputation) code() string { return c.complete() }

var errCircular = errors.New("the responses predict each other in a circle, so none of them can be drawn first")

// multiply takes a missing value's own draws in a fitted row. In another it draws the value from its model.
func (c *imputation) multiply(product []float64, p *Predictor, r *Rows, source *formula.LatentFactor, row int) error {
	place, estimated := slices.BinarySearch(c.rows, row)
	if r.Revisits != nil {
		place, estimated = slices.BinarySearchFunc(c.rows, r.Revisits[row], func(fitted, source int) int { return p.Fitted.Source[fitted] - source })
	}
	switch {
	case !r.frame.Responses[c.response.index].Values.Missing(row):
		vec.Affine(product, product, source.Values[row], 0)
	case estimated && (r == p.Fitted || r.Revisits != nil):
		vec.Mul(product, product, p.of(c.values[place]))
	case p.imputing[c.response]:
		return errCircular
	default:
		p.imputing[c.response] = true
		defer delete(p.imputing, c.response)
		drawn := make([]float64, p.Size)
		err := p.uncensored(c.response, row, drawn)
		vec.Mul(product, product, drawn)
		return err
	}
	return nil
}
