// Package fitcore fits, summarises, checks and compares Bayesian models. The
// mixwell command and its pages are built on it, so a Go program can do all
// that they do.
//
// A [Request] describes a model: a Stan program with its data, or a table with
// a [Formula]. A [Model] is a log density written in Go. [Sample] and
// [SampleModel] fit them in memory. A [Workspace] keeps fits on disk or in
// PostgreSQL, where the command and the app find them too.
//
// Either way the result is a [Fit], whose draws are read only when asked for.
// Start with [Fit.Diagnose] and [Fit.Summary]; [Fit.Draws] gives one variable's
// chains, and [Compare] ranks fits by [Fit.Loo].
//
// The same request, seed, version and kernel set give the same draws, on any
// number of cores.
package fitcore
