// Package reparam finds the hierarchies in a log density, and gives each chain
// coordinates in which they have no funnel.
//
// An effect is an input that the data see as v = μ + κ·w, where w has a fixed
// distribution and μ and κ depend on other inputs. A centred program declares v,
// and a non-centred one w.
//
// Suppose that the data act on v like one normal observation e with precision d.
// Given the other inputs, w is then about normal, with standard deviation
// r = 1/√(1 + d·κ²) and mean r²·κ·d·(e - μ). The chain moves in z, where
//
//	w = r·(z + r·κ·d·(e - μ)),
//
// and log r is added to the density, with log κ if the program declares v. At d = 0 this is the non-centred form,
// and as d grows it becomes the centred one. Effects are put in the order of their
// dependence, so the Jacobian is triangular, and the change of variables is exact for
// any d and e: a poor choice costs only speed. Warm-up learns both for each element,
// and lets e be linear in a few inputs that are not effects, such as an intercept.
// For a multivariate effect κ and r are triangular matrices, and d is a matrix too.
// Where the data have one unknown scale σ, d is divided by σ².
// A series or a map is one effect with a sparse precision; see field.go.
//
// See Papaspiliopoulos, Roberts and Sköld (2007), "A general framework for the
// parametrization of hierarchical models", and Gorinova, Moore and Hoffman (2020),
// "Automatic reparameterisation of probabilistic programs".
//
// While a density is traced, [Notes] collects its priors and triangular products.
// [Notes.Hierarchy] picks the effects from them, and each chain makes a [Learner].
package reparam
