package regress

import (
	"cmp"
	"fmt"
	"math"

	"github.com/mixwell/mixwell/internal/stan/data"
)

// smooth is the penalised part of s(): weights that are normal(0, sds), on a basis. The straight part is among the coefficients.
type smooth struct {
	part *part
	// place is among the smooths of its part, and name ends its names in the program.
	place       int
	name, label string
	sds         *Parameter
	weights     []*Parameter
	// size is the root mean square of the curve, over the rows in which it is not 0, when sds is 1.
	size float64
}

func (m *Model) addSmooths(p *part) {
	for place, source := range p.in(m.Fitted).Smooths {
		base := p.prefix + source.Name
		s := &smooth{part: p, place: place, name: "_" + m.names.suffix(base), label: source.Label}
		s.sds = m.declareWithin(0, infinity, Wiggliness, "sds_"+base, "", "sds"+s.name, Prior{})
		squares, rows := 0.0, 0.0
		for k, column := range source.Columns {
			s.weights = append(s.weights, m.declare(Effect, "s_"+base, fmt.Sprintf("[%d]", k+1), element("s"+s.name, k), Prior{}))
			squares += norm(column) * norm(column)
		}
		for _, x := range source.Columns[0] {
			rows += indicator(x != 0)
		}
		s.size = cmp.Or(math.Sqrt(squares/max(rows, 1)), 1)
		p.smooths, p.terms, m.components = append(p.smooths, s), append(p.terms, s), append(m.components, s)
	}
}

// scale is a large value of sds. The first few columns hold most of the basis's size, so a curve with several bends needs several units.
func (s *smooth) scale() float64 { return width * s.part.linear.unit / s.size }

func (s *smooth) setDefaults(*Model, []int) {
	if !s.sds.Prior.Given {
		s.sds.Prior = newPrior("student_t", 3, 0, short(s.scale())).within(0, infinity)
	}
}

func (s *smooth) summand() string { return "Z" + s.name + " * s" + s.name }

func (s *smooth) add(sum *weightedSum, p *Predictor, r *Rows, row int) error {
	for k, column := range s.part.in(r).Smooths[s.place].Columns {
		sum.add(p.of(s.weights[k]), column[row])
	}
	return nil
}

func (s *smooth) write(w *writer) {
	at := w.with(s.name)
	at.add(&w.data, "matrix[N, %d] Z#;  // the penalised thin-plate basis of %s", len(s.weights), comment(s.label))
	at.add(&w.transformed, "real sds# = %s;  // how wiggly it is", w.inUnits(at.name("sds#_free"), s.sds.Prior, s.scale()/4))
	at.add(&w.parameters, "vector[%d] s#;", len(s.weights))
	w.writePrior(s.sds.Column, s.sds.Prior, "")
	at.add(&w.model, "s# ~ normal(0, sds#);")
}

func (s *smooth) data(set data.Set, r *Rows) {
	set["Z"+s.name] = matrixValue(r.Len(), s.part.in(r).Smooths[s.place].Columns)
}

func (s *smooth) draw(d *priorDraw) {
	values := make([]float64, len(s.weights))
	for k := range values {
		values[k] = d.values[s.sds.index] * d.rng.NormFloat64()
	}
	d.set(s.weights, values)
}

func (*smooth) logPrior([]float64) (float64, error) { return 0, nil }
