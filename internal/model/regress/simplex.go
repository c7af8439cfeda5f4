package regress

import (
	"fmt"
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/dist"
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/vec"
)

const dirichlet = "dirichlet"

// simplex is shares that sum to 1, with a Dirichlet prior: one concentration for all, or one each.
type simplex struct {
	variable string
	shares   []*Parameter
}

// declareSimplex declares a share for each label, with one default concentration. set names all simplexes of its kind.
func (m *Model) declareSimplex(base, set, variable string, labels []string, concentration float64) simplex {
	s := simplex{variable: variable}
	for k, label := range labels {
		p := m.declareWithin(0, 1, Share, base, "["+label+"]", element(variable, k), newPrior(dirichlet, concentration))
		p.shared, p.set, s.shares = base, set, append(s.shares, p)
	}
	return s
}

func (s simplex) concentrations() []float64 {
	given := s.shares[0].Prior.Arguments
	return slices.Repeat(given, len(s.shares)/len(given))
}

func (s simplex) settle(*Model) error {
	if n := len(s.shares[0].Prior.Arguments); n != 1 && n != len(s.shares) {
		return fmt.Errorf("the prior of %s takes one number, or one for each of its %d shares", s.shares[0].Base, len(s.shares))
	}
	return nil
}

func (s simplex) writePrior(w *writer) {
	w.model.add("%s ~ dirichlet(%s);", s.variable, vectorLiteral(s.concentrations()))
}

func (s simplex) draw(d *priorDraw) {
	if !slices.ContainsFunc(s.shares, d.isKnown) {
		d.set(s.shares, graph.Floats(dist.RandDirichlet(d.b, dirichlet, graph.Consts(s.concentrations()))))
		return
	}
	// The medians of a fit's shares sum to nearly 1.
	total := vec.Sum(d.get(s.shares))
	if slices.ContainsFunc(s.shares, func(p *Parameter) bool { return !d.isKnown(p) }) || math.Abs(total-1) > 0.5 {
		d.b.Abort(fmt.Errorf("give all the shares of %s, which sum to 1, or none", s.shares[0].Base))
	}
	for _, p := range s.shares {
		d.values[p.index] /= total
	}
}

func (s simplex) logPrior(values []float64) (sum float64, _ error) {
	for k, concentration := range s.concentrations() {
		sum += (concentration - 1) * math.Log(values[s.shares[k].index])
	}
	return sum, nil
}
