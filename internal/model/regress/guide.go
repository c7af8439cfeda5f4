package regress

import (
	"cmp"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/stan/data"
)

// Correlated effects are sampled relative to their approximate distribution given all else, which the pilot fit supplies
// and which is exact for a gaussian model with one group term. The engine finds such coordinates by itself for
// other effects, but for these its own give a tenth of the effective draws per second.

const guideFunction = `// Maps z to the effects of each group, so that z stays close to standard normal.
// A group that has little data comes out non-centered, and one that has much, centered.
// The weights and residuals only guide the sampler; any others give the same posterior.
array[] vector group_effects_jacobian(array[] vector z, matrix prior_factor, array[] int group, matrix Z,
                                      vector weight, vector residual, real noise) {
int J = size(z);
int M = cols(Z);
matrix[M, M] prior_precision = chol2inv(prior_factor);
array[J] matrix[M, M] information = rep_array(rep_matrix(0, M, M), J);
array[J] vector[M] evidence = rep_array(rep_vector(0, M), J);
array[J] vector[M] effects;
for (n in 1:size(group)) {
information[group[n]] += weight[n] * (Z[n]' * Z[n]);
evidence[group[n]] += (weight[n] * Z[n]') * residual[n];
}
for (j in 1:J) {
matrix[M, M] L = cholesky_decompose(prior_precision + information[j] * inv_square(noise));
vector[M] shifted = z[j] + mdivide_left_tri_low(L, evidence[j] * inv_square(noise));
effects[j] = mdivide_right_tri_low(shifted', L)';
jacobian += -sum(log(diagonal(L)));
}
return effects;
}`

// guided reports whether the group's first term has a pilot fit on the scale of its own linear predictor.
func (g *group) guided() bool {
	p := g.members[0].part
	return g.correlations != nil && p.role == meanRole && !p.response.Ordinal() && slices.Contains([]string{identity, "log", "logit"}, p.link)
}

// noise is the parameter whose square divides the rows' precision, or nil.
func (g *group) noise() *Parameter {
	r := g.members[0].part.response
	if s := r.part(sigma.name); s != nil && r.additive() && r.design.StandardErrors == nil {
		return s.constant
	}
	return nil
}

// writeGuided declares the effects. Those of other formulas get no guidance, and come out non-centred.
func (g *group) writeGuided(w *writer) {
	at, first := w.with(g.suffix), g.members[0]
	noise, columns := "1", "Z#"
	if g.noise() != nil {
		noise = g.noise().Column
	}
	if first.size < len(g.effects) {
		columns = "guide#_Z"
		at.add(&w.transformedData, "matrix[N, M#] guide#_Z = append_col(Z#[ : , 1:%d], rep_matrix(0, N, M# - %[1]d));", first.size)
	}
	at.add(&w.data, "vector[N] guide#;  // a rough guess at the linear predictor\nvector<lower=0>[N] guide#_weight;  // and its precision")
	at.add(&w.parameters, "array[J#] vector[M#] z#;")
	at.add(&w.transformed, "array[J#] vector[M#] r# = group_effects_jacobian(z#, diag_pre_multiply(sd#, L#), group#, "+columns+",\n    guide#_weight, guide# - (%s), %s);",
		cmp.Or(first.part.linear.summand(), "0"), noise)
}

// guideData gives each row the value that the coefficients and this term should explain, with the other terms at their estimates.
func (g *group) guideData(set data.Set, r *Rows) {
	v := g.members[0]
	fit := newPilot(v.part, r, v.part.working(r, nil))
	target, weight := make([]float64, r.Len()), make([]float64, r.Len())
	set["guide"+g.suffix], set["guide"+g.suffix+"_weight"] = vectorValue(target, false), vectorValue(weight, false)
	if len(fit.y) == 0 {
		return
	}
	fit.run()
	vec.Add(fit.eta, fit.eta, fit.residual)
	for t, term := range fit.terms {
		if v.part.varying[t] != v {
			vec.Sub(fit.eta, fit.eta, term.share)
		}
	}
	if g.noise() != nil {
		vec.Affine(fit.weight, fit.weight, fit.dispersion, 0)
	}
	vec.Affine(fit.eta, fit.eta, 1, fit.logUnit())
	for i, eta := range fit.eta {
		if special.IsFinite(eta) && special.IsFinite(fit.weight[i]) {
			target[at(fit.rows, i, i)], weight[at(fit.rows, i, i)] = eta, fit.weight[i]
		}
	}
}
