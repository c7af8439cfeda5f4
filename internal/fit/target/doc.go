// Package target turns a request's model and data into a density to explore: it reads the
// files, translates a formula into a Stan program, and binds the program to its data.
package target
