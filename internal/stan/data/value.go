// Package data reads and writes the values that Stan programs take and give.
package data

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
)

// Value is a number, a rectangular array of numbers, or a tuple. It has the
// shape that a file gives it: a vector is an array, and a complex number is an
// array of two. An empty array, written [], has Dims {0} whatever it stands for.
type Value struct {
	Dims    []int     // empty for a scalar
	Reals   []float64 // row-major: the last index runs fastest
	Integer bool      // every number is an integer
	// Items are the slots of a tuple. An array of tuples is a tuple of arrays:
	// Dims are the array's, and each slot's Dims begin with them.
	Items []Value
}

// Set holds values by the name of their variable.
type Set map[string]Value

// Int returns n as a Value.
func Int(n int) Value { return Value{Reals: []float64{float64(n)}, Integer: true} }

// Real returns x as a Value.
func Real(x float64) Value { return Value{Reals: []float64{x}} }

// Vector returns the one-dimensional Value over xs.
func Vector(xs []float64) Value { return Value{Dims: []int{len(xs)}, Reals: xs}.finished(nil) }

// Names returns the names of the variables, sorted.
func (s Set) Names() []string { return slices.Sorted(maps.Keys(s)) }

// MarshalJSON writes s as Stan JSON, sorted by name.
func (s Set) MarshalJSON() ([]byte, error) {
	out := []byte{'{'}
	for i, name := range s.Names() {
		key, err := json.Marshal(name)
		if err != nil {
			return nil, fmt.Errorf("write the name %q: %w", name, err)
		}
		if i > 0 {
			out = append(out, ',')
		}
		out = s[name].appendJSON(append(append(out, key...), ':'), 0, 0)
	}
	return append(out, '}'), nil
}

// MarshalJSON writes v as Stan JSON, in which the values that are not finite
// are the strings "NaN", "Inf" and "-Inf".
func (v Value) MarshalJSON() ([]byte, error) { return v.appendJSON(nil, 0, 0), nil }

// appendJSON writes the part of v that its first depth indices select, where
// at is the row-major position of those indices.
func (v Value) appendJSON(out []byte, depth, at int) []byte {
	switch {
	case depth < len(v.Dims):
		out = append(out, '[')
		for i := range v.Dims[depth] {
			if i > 0 {
				out = append(out, ',')
			}
			out = v.appendJSON(out, depth+1, at*v.Dims[depth]+i)
		}
		return append(out, ']')
	case v.Items != nil:
		out = append(out, '{')
		for i, item := range v.Items {
			if i > 0 {
				out = append(out, ',')
			}
			out = item.appendJSON(fmt.Appendf(out, `"%d":`, i+1), depth, at)
		}
		return append(out, '}')
	}
	return appendNumber(out, v.Reals[at])
}

func appendNumber(out []byte, x float64) []byte {
	switch {
	case math.IsNaN(x):
		return append(out, `"NaN"`...)
	case math.IsInf(x, 1):
		return append(out, `"Inf"`...)
	case math.IsInf(x, -1):
		return append(out, `"-Inf"`...)
	case isInt(x):
		return strconv.AppendFloat(out, x, 'f', -1, 64) // never 1e+06, which CmdStan refuses for an int
	}
	return strconv.AppendFloat(out, x, 'g', -1, 64)
}

// isInt reports whether Stan's 32-bit int can hold x.
func isInt(x float64) bool { return x == math.Trunc(x) && x >= math.MinInt32 && x <= math.MaxInt32 }
