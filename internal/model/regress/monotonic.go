package regress

import (
	"fmt"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/model/formula"
	"github.com/mixwell/mixwell/internal/stan/data"
)

// monotonic is the term of mo(x) (Bürkner and Charpentier 2020): b · D · (ζ₁ + … + ζₓ), for D steps with the shares ζ.
// So b is the average step. The model matrix has b · x, and this term adds what unequal steps change.
type monotonic struct {
	simplex
	latentColumn
	name string
}

// latentColumn is a column of a part's model matrix that stands in for estimated values.
type latentColumn struct {
	part *part
	// place is among the matrix's latent columns.
	place int
}

func (c latentColumn) in(r *Rows) *formula.Latent { return &c.part.in(r).Matrix.Latent[c.place] }
func (c latentColumn) fitted() *formula.Latent    { return &c.part.linear.matrix.Latent[c.place] }
func (c latentColumn) coefficient() *Parameter    { return c.part.linear.coefficientOf(c.fitted().Column) }
func (c latentColumn) title() string {
	return c.part.prefix + c.part.linear.matrix.Names[c.fitted().Column]
}

// slope is the code for the coefficient, times the rest of its interaction. name ends the program's names for the column.
func (c latentColumn) slope(name string) string {
	if c.fitted().Multiplier == nil {
		return c.coefficient().Column
	}
	return c.coefficient().Column + " * times" + name + rowIndex
}

func (c latentColumn) writeMultiplier(w *writer, name string) {
	if c.fitted().Multiplier != nil {
		w.data.add("vector[N] times%s;  // the rest of the interaction %s", name, comment(c.title()))
	}
}

func (c latentColumn) multiplierData(set data.Set, r *Rows, name string) {
	if multiplier := c.in(r).Multiplier; multiplier != nil {
		set["times"+name] = vectorValue(multiplier, false)
	}
}

const monotonicFunction = `// The position of a level, from 0, when the steps between the levels have these shares.
real monotonic(vector shares, int level) {
return rows(shares) * sum(head(shares, level));
}`

func (m *Model) addMonotonic(p *part) {
	for place, latent := range p.linear.matrix.Latent {
		if len(latent.Levels) <= 2 { // one step has no shares to estimate
			continue
		}
		t := &monotonic{latentColumn: latentColumn{p, place}}
		t.name = "_" + m.names.suffix(t.title())
		var steps []string
		for k, level := range latent.Levels[1:] {
			steps = append(steps, latent.Levels[k]+"|"+level)
		}
		t.simplex = m.declareSimplex("simo_"+t.title(), "simo", "simo"+t.name, steps, 1)
		p.terms, m.components, m.library = append(p.terms, t), append(m.components, t), append(m.library, monotonicFunction)
	}
}

func (t *monotonic) summand() string {
	return fmt.Sprintf("%s * (monotonic(simo%s, level%[2]s[n]) - level%[2]s[n])", t.slope(t.name), t.name)
}

// derive returns the term at each level.
func (t *monotonic) derive(p *Posterior) (byLevel [][]float64) {
	position := make([]float64, p.Size)
	for _, share := range t.shares {
		byLevel = append(byLevel, slices.Clone(position))
		vec.AddScaled(position, position, float64(len(t.shares)), p.of(share))
	}
	byLevel = append(byLevel, position)
	for level, values := range byLevel {
		vec.Affine(values, values, 1, -float64(level))
		vec.Mul(values, values, p.of(t.coefficient()))
	}
	return byLevel
}

func (t *monotonic) add(sum *weightedSum, p *Predictor, r *Rows, row int) error {
	latent := t.in(r)
	sum.add(p.derived[t][int(latent.Values[row])], at(latent.Multiplier, row, 1))
	return nil
}

func (t *monotonic) write(w *writer) {
	w.data.add("array[N] int<lower=0, upper=%d> level%s;  // of %s, which the model matrix has with equal steps", len(t.shares), t.name, comment(t.title()))
	t.writeMultiplier(w, t.name)
	t.declareIn(w, "each step's share of the whole effect")
}

func (t *monotonic) data(set data.Set, r *Rows) {
	set["level"+t.name] = vectorValue(t.in(r).Values, true)
	t.multiplierData(set, r, t.name)
}
