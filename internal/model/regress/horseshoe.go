package regress

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mixwell/mixwell/internal/model/formula"
	"github.com/mixwell/mixwell/internal/model/table"
)

const horseshoeName = "horseshoe"

// The arguments of brms's horseshoe(), as [Prior.Arguments] has them.
const (
	localFreedom = iota
	globalScale
	globalFreedom
	slabScale
	slabFreedom
	autoscale
)

// parseHorseshoe takes brms's arguments. par_ratio, the expected ratio of real effects to null ones, sets the global scale.
func parseHorseshoe(text string, rows int) (Prior, error) {
	names := []string{"df", "scale_global", "df_global", "scale_slab", "df_slab", "autoscale"}
	given, err := formula.Arguments(text, "df? scale_global? df_global? scale_slab? df_slab? par_ratio? autoscale? main!")
	if err != nil {
		return Prior{}, err
	}
	if ratio, ok := given["par_ratio"]; ok {
		given["scale_global"] = short(ratio / math.Sqrt(float64(rows)))
	}
	p := newPrior(horseshoeName, 1, 1, 1, 2, 4, 1)
	p.Given = true
	for i, name := range names {
		if x, ok := given[name]; ok {
			p.Arguments[i] = x
		}
		if i != autoscale && !amounts.valid(p.Arguments[i]) {
			return p, fmt.Errorf("%s must be above 0", name)
		}
	}
	return p, nil
}

func spellHorseshoe(a []float64) string {
	text := fmt.Sprintf("horseshoe(%s, scale_global = %s, df_global = %s, scale_slab = %s, df_slab = %s",
		literal(a[localFreedom]), literal(a[globalScale]), literal(a[globalFreedom]), literal(a[slabScale]), literal(a[slabFreedom]))
	if a[autoscale] == 0 {
		text += ", autoscale = FALSE"
	}
	return text + ")"
}

// horseshoe is the regularised horseshoe of Piironen and Vehtari (2017). A coefficient is normal(0, s), where
//
//	1/s² = 1/(τλ)² + 1/c²,  τ = scale_global · sigma · global,  c² = scale_slab² · slab,
//
// global and each λ are half-t, and slab is inverse-gamma. So most are held near 0, and the rest are like a Student-t's.
type horseshoe struct {
	linear    *linear
	arguments []float64
	// places are those of its coefficients. sigma is nil unless it scales τ.
	places              []int
	global, slab, sigma *Parameter
	local               []*Parameter
}

func (m *Model) addHorseshoe(l *linear) error {
	h, p := &horseshoe{linear: l}, l.part
	for j, c := range l.coefficients {
		if c.Prior.Distribution != horseshoeName {
			continue
		}
		if h.places != nil && !slices.Equal(h.arguments, c.Prior.Arguments) {
			return errors.New("the coefficients of one formula share one horseshoe, so give them the same arguments")
		}
		h.places, h.arguments = append(h.places, j), c.Prior.Arguments
	}
	if h.places == nil {
		return nil
	}
	a, base := h.arguments, p.prefix+"hs_"
	if s := p.response.part(sigma.name); s != nil && p.role == meanRole && a[autoscale] != 0 {
		h.sigma = s.constant
	}
	h.global = m.declareWithin(0, infinity, Shrinkage, base+"global", "", "hs"+p.suffix+"_global", newPrior("student_t", a[globalFreedom], 0, 1))
	h.slab = m.declareWithin(0, infinity, Shrinkage, base+"slab", "", "hs"+p.suffix+"_slab", newPrior("inv_gamma", a[slabFreedom]/2, a[slabFreedom]/2))
	for i, j := range h.places {
		name := "[" + l.matrix.Names[l.columns[j]] + "]"
		h.local = append(h.local, m.declareWithin(0, infinity, Effect, base+"local", name, element("hs"+p.suffix+"_local", i), newPrior("student_t", a[localFreedom], 0, 1)))
	}
	l.horseshoe = h
	h.warnOfUnits(m)
	return nil
}

// warnOfUnits says where the horseshoe, which as in brms is on the coefficients as they are, does not suit their units.
func (h *horseshoe) warnOfUnits(m *Model) {
	const unlike = 10
	l := h.linear
	spreads := table.Pick(l.spreads, h.places)
	if ratio := slices.Max(spreads) / slices.Min(spreads); ratio > unlike {
		m.Warnings = append(m.Warnings, fmt.Sprintf("The horseshoe shrinks all its coefficients on one scale, but the spreads of their columns differ %.0f-fold. "+
			"Unless they share a unit, wrap each in scale().", ratio))
	}
	if r := l.part.response; l.part.role == meanRole && r.additive() {
		if large := spread(l.part.working(m.Fitted, nil).y) / slices.Min(spreads); large > unlike*h.arguments[slabScale] {
			m.Warnings = append(m.Warnings, fmt.Sprintf("A strong effect on %s would be about %.3g, far beyond the horseshoe's slab, which shrinks it. Add scale_slab = %.3[2]g.", r.Name, large))
		}
	}
}

func (h *horseshoe) write(w *writer) {
	at, a, size := w.with(h.linear.part.suffix), h.arguments, len(h.places)
	global, shrunk := realLiteral(a[globalScale])+" * hs#_global", "b#"
	if h.sigma != nil {
		global += " * " + h.sigma.Column
	}
	if size < len(h.linear.coefficients) {
		places := make([]string, size)
		for i, j := range h.places {
			places[i] = strconv.Itoa(j + 1)
		}
		shrunk += "[{" + strings.Join(places, ", ") + "}]"
	}
	at.add(&w.parameters, "// The regularised horseshoe.\nreal<lower=0> hs#_global;\nreal<lower=0> hs#_slab;\nvector<lower=0>[%d] hs#_local;\nvector[%[1]d] hs#_free;", size)
	at.add(&w.transformed, shrunk+" = hs#_free ./ sqrt(inv_square("+global+" * hs#_local) + 1 / (%s * hs#_slab));", realLiteral(a[slabScale]*a[slabScale]))
	w.writePrior(h.global.Column, h.global.Prior, "")
	w.writePrior(h.slab.Column, h.slab.Prior, "")
	w.writePrior(at.name("hs#_local"), h.local[0].Prior, "")
	at.add(&w.model, "hs#_free ~ std_normal();")
}

func (h *horseshoe) draw(d *priorDraw) {
	global, slab := h.arguments[globalScale]*d.values[h.global.index], h.arguments[slabScale]*math.Sqrt(d.values[h.slab.index])
	if h.sigma != nil {
		global *= d.values[h.sigma.index]
	}
	values := d.get(h.local)
	for i, local := range values {
		values[i] = d.rng.NormFloat64() / math.Hypot(1/(global*local), 1/slab)
	}
	d.set(table.Pick(h.linear.coefficients, h.places), values)
}
