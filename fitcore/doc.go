// Package fitcore fits and summarises Bayesian models. It needs no database.
//
// A [Request] describes a model: a Stan program with its data, or a table with
// a [Formula]. A [Model] is a log density written in Go. [Sample] and
// [SampleModel] fit them in memory.
//
// The result is a [Fit], whose draws are read only when asked for. Start with
// [Fit.Diagnose] and [Fit.Summary]; [Fit.Draws] gives one variable's chains.
//
// Package workflow, below this one, checks and compares fits, and package
// workspace keeps them. The mixwell command and its pages are built on the three.
//
// The same request, seed, version and kernel set give the same draws, on any
// number of cores.
package fitcore
