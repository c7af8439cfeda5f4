// Package graph turns a numerical computation into a fast, allocation-free
// program, with derivatives.
//
// A computation is described by running it once on a [Builder], one scalar at
// a time. A [Real] is either a known number or a node. Operations on known
// numbers are done on the spot, so whatever depends only on data never enters
// the graph, and equal nodes are shared, so log(sigma) inside a loop exists
// once. Containers are plain slices of Real: indexing, slicing and reshaping
// cost nothing at run time and need no derivative rules.
//
// [Builder.Gradient] appends the derivative as ordinary nodes. [Compile] then
// gathers the nodes that one place in the source produced into array
// operations, as far as their dependencies allow, and leaves true recurrences
// on a compact scalar tape. A loop and its vectorised form therefore give the
// same program. For that to work well, treat all elements alike: prefer
// arithmetic on data (sign = 2y-1) to a Go branch on it.
//
// A branch on an unknown value goes through [Builder.If] or [Builder.Within];
// the side that is not taken raises no error and no NaN derivative. Code that
// cannot go on without a value calls [Builder.Need], which makes Compile fall
// back to the interpreter: the same description is then run afresh on every
// evaluation, on a builder that computes as it goes.
//
// A new scalar operation is one [Define] call in any package. Large matrix
// operations and solvers are a [Routine] with a hand-written adjoint.
//
// Builder methods do not return errors. A failed [Builder.Check] or
// [Builder.Fail] unwinds to the Compile, Run or Evaluate that started the work.
package graph
