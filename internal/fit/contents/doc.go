// Package contents is the inside of a fit: its variables, its draws in memory or in a
// workspace, what is computed from them on demand, and the results that are kept.
//
// The public fitcore.Fit offers a small part of it. The checks, figures and pages reach
// the rest through [Of].
package contents
