package regress

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/model/formula"
	"github.com/mixwell/mixwell/internal/stan/data"
)

// latent is the term of a column that has mo() or mi() in it. The model matrices have a stand-in for the column,
// and this adds the rest: (its coefficient + its group effects) · (its estimated value − the stand-in).
type latent struct {
	independent
	part *part
	// place is among the latent columns of the part's matrix, and name is the program's for the rest of an interaction, if any.
	place   int
	name    string
	factors []latentFactor
	slopes  []varyingEffect
}

// latentFactor is one mo(x) or mi(x).
type latentFactor interface {
	// code is that of its value in row n, and multiply multiplies product by its draws in a row.
	code() string
	multiply(product []float64, p *Predictor, r *Rows, source *formula.LatentFactor, row int) error
}

// varyingEffect is one of the effects of a group term.
type varyingEffect struct {
	*varying
	effect int
}

func (t *latent) in(r *Rows) *formula.Latent { return &t.part.in(r).Matrix.Latent[t.place] }
func (t *latent) column() int                { return t.part.linear.matrix.Latent[t.place].Column }
func (t *latent) columnName() string         { return t.part.linear.matrix.Names[t.column()] }

// coefficient returns its place among those of the part.
func (t *latent) coefficient() int { return slices.Index(t.part.linear.columns, t.column()) }

func (m *Model) addLatentTerms() error {
	for _, r := range m.Responses {
		m.addImputation(r)
	}
	for _, p := range m.parts {
		if p.linear == nil {
			continue
		}
		terms := make([]*latent, len(p.linear.matrix.Latent))
		for place := range terms {
			terms[place] = &latent{part: p, place: place}
			if err := m.addLatent(terms[place]); err != nil {
				return err
			}
		}
		if err := m.addLatentSlopes(p, terms); err != nil {
			return err
		}
	}
	return nil
}

func (m *Model) addLatent(t *latent) error {
	title, sources := t.part.prefix+t.columnName(), t.in(m.Fitted).Factors
	if t.coefficient() < 0 {
		return fmt.Errorf("%s cannot be told apart from the other terms; leave out the plain column", t.columnName())
	}
	for i, source := range sources {
		if source.Levels == nil {
			t.factors = append(t.factors, m.Responses[source.Response].imputation)
			continue
		}
		own := title
		if len(sources) > 1 {
			own += strconv.Itoa(i + 1)
		}
		factor, err := m.addMonotonic(own, func(r *Rows) *formula.LatentFactor { return &t.in(r).Factors[i] })
		if err != nil {
			return err
		}
		t.factors = append(t.factors, factor)
	}
	if t.in(m.Fitted).Multiplier != nil {
		t.name = "times_" + m.names.suffix(title+"rest")
	}
	t.part.terms, m.components = append(t.part.terms, t), append(m.components, t)
	return nil
}

// addLatentSlopes matches the latent columns of a part's group terms with its own, whose steps they share, as in brms.
func (m *Model) addLatentSlopes(p *part, terms []*latent) error {
	for _, v := range p.varying {
		effects := v.in(m.Fitted).Effects
		for _, source := range effects.Latent {
			name := effects.Names[source.Column]
			place := slices.IndexFunc(terms, func(t *latent) bool { return t.columnName() == name })
			if place < 0 {
				return fmt.Errorf("%s varies by %s, so it must be among the other terms too, in the same order, as in y ~ mo(x) + (mo(x) | g)", name, v.group.name)
			}
			terms[place].slopes = append(terms[place].slopes, varyingEffect{v, source.Column})
		}
	}
	return nil
}

func (t *latent) summand() string {
	j := t.coefficient()
	slope := t.part.linear.coefficients[j].Column
	for _, s := range t.slopes {
		slope += " + " + s.effectCode(s.effect)
	}
	if t.slopes != nil {
		slope = "(" + slope + ")"
	}
	var factors []string
	if t.name != "" {
		factors = append(factors, t.name+rowIndex)
	}
	for _, factor := range t.factors {
		factors = append(factors, factor.code())
	}
	return fmt.Sprintf("%s * (%s - X%s[n, %d])", slope, strings.Join(factors, " * "), t.part.suffix, j+1)
}

func (t *latent) add(sum *weightedSum, p *Predictor, r *Rows, row int) error {
	source, gap, slope := t.in(r), sum.room(p.Size), sum.room(p.Size)
	vec.Fill(gap, at(source.Multiplier, row, 1))
	for i, factor := range t.factors {
		if err := factor.multiply(gap, p, r, &source.Factors[i], row); err != nil {
			return err
		}
	}
	vec.Affine(gap, gap, 1, -t.part.in(r).Matrix.Columns[source.Column][row])
	copy(slope, p.of(t.part.linear.coefficients[t.coefficient()]))
	for _, s := range t.slopes {
		effect, err := s.effectDraws(p, r, row, s.effect)
		if err != nil {
			return err
		}
		if effect != nil {
			vec.Add(slope, slope, effect)
		}
	}
	vec.Mul(gap, gap, slope)
	sum.add(gap, 1)
	return nil
}

func (t *latent) write(w *writer) {
	if t.name != "" {
		w.data.add("vector[N] %s;  // the rest of the interaction %s", t.name, comment(t.columnName()))
	}
}

func (t *latent) data(set data.Set, r *Rows) {
	if t.name != "" {
		set[t.name] = vectorValue(t.in(r).Multiplier, false)
	}
}
