// Package reparam finds the hierarchies in a log density, and gives each chain
// coordinates in which they have no funnel.
//
// An effect is one input x with a location-scale prior, so that w = (x - m)/s has a
// fixed distribution, which the rest of the density sees as v = a + k·x. Here m, s,
// a and k are functions of other inputs. A centred program has a = 0 and k = 1, and
// a non-centred one m = 0 and s = 1. Either way v = μ + κ·w, with μ = a + k·m and
// κ = k·s.
//
// Suppose that the data act on v like one normal observation e with precision d.
// Given the other inputs, w is then about normal, with standard deviation
// r = 1/√(1 + d·κ²) and mean r²·κ·d·(e - μ). The chain moves in z, where
//
//	w = r·(z + r·κ·d·(e - μ)),   x = m + s·w,
//
// and log s + log r is added to the density. At d = 0 this is the non-centred form,
// and as d grows it becomes the centred one. Effects are put in the order of their
// dependence, so the Jacobian is triangular, and the change of variables is exact for
// any d and e: a poor choice costs only speed. Warm-up learns both for each effect.
//
// See Papaspiliopoulos, Roberts and Sköld (2007), "A general framework for the
// parametrization of hierarchical models", and Gorinova, Moore and Hoffman (2020),
// "Automatic reparameterisation of probabilistic programs".
//
// While a density is traced, [Notes] collects its priors and triangular products.
// [Notes.Hierarchy] picks the effects from them, and each chain makes a [Learner].
package reparam
