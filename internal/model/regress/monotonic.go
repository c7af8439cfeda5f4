package regress

import (
	"fmt"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/model/formula"
	"github.com/mixwell/mixwell/internal/stan/data"
)

// monotonic is the factor mo(x) (Bürkner and Charpentier 2020): D · (ζ₁ + … + ζₓ), for D steps with the shares ζ.
// So its coefficient is the average step.
type monotonic struct {
	simplex
	// name ends its names in the program, and in finds it in some rows.
	name string
	in   func(r *Rows) *formula.LatentFactor
}

const monotonicFunction = `// The position of a level, from 0, when the steps between the levels have these shares.
real monotonic(vector shares, int level) {
return rows(shares) * sum(head(shares, level));
}`

// addMonotonic returns the factor, which is an earlier one if that has the same id.
func (m *Model) addMonotonic(title string, in func(r *Rows) *formula.LatentFactor) (*monotonic, error) {
	source := in(m.Fitted)
	for _, c := range m.components {
		earlier, ok := c.(*monotonic)
		if !ok || source.ID == "" || earlier.in(m.Fitted).ID != source.ID {
			continue
		}
		if other := earlier.in(m.Fitted).Name; other != source.Name {
			return nil, fmt.Errorf("%s and %s have the id %q, but only terms of one column can share their steps", other, source.Name, source.ID)
		}
		return earlier, nil
	}
	t := &monotonic{name: "_" + m.names.suffix(title), in: in}
	var steps []string
	for k, level := range source.Levels[1:] {
		steps = append(steps, source.Levels[k]+"|"+level)
	}
	t.simplex = m.declareSimplex("simo_"+title, "simo", "simo"+t.name, steps, 1)
	m.components, m.library = append(m.components, t), append(m.library, monotonicFunction)
	return t, nil
}

func (t *monotonic) code() string { return fmt.Sprintf("monotonic(simo%s, level%[1]s[n])", t.name) }

// derive returns the position of each level.
func (t *monotonic) derive(p *Posterior) (byLevel [][]float64) {
	position := make([]float64, p.Size)
	for _, share := range t.shares {
		byLevel = append(byLevel, slices.Clone(position))
		vec.AddScaled(position, position, float64(len(t.shares)), p.of(share))
	}
	return append(byLevel, position)
}

func (t *monotonic) multiply(product []float64, p *Predictor, _ *Rows, source *formula.LatentFactor, row int) error {
	vec.Mul(product, product, p.derived[t][int(source.Values[row])])
	return nil
}

func (t *monotonic) write(w *writer) {
	w.data.add("array[N] int<lower=0, upper=%d> level%s;  // of %s, which the model matrix has with equal steps", len(t.shares), t.name, comment(t.in(w.Fitted).Name))
	w.parameters.add("simplex[%d] %s;  // each step's share of the whole effect", len(t.shares), t.variable)
	t.writePrior(w)
}

func (t *monotonic) data(set data.Set, r *Rows) {
	set["level"+t.name] = vectorValue(t.in(r).Values, true)
}
