package data

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// jsonReader reads Stan JSON. encoding/json cannot: the format has bare NaN and
// Infinity, and a large array must go straight into one slice.
type jsonReader struct{ *cursor }

const (
	unknownSize = -1
	mostSlots   = 1000
)

func (r jsonReader) read() {
	if !r.accept('{') {
		r.unexpected("`{`").WithHint(`Stan JSON is one object, such as {"N": 2, "y": [0.5, 1.5]}`)
	}
	r.list('}', func() {
		r.peek()
		start := r.at
		r.begin(start, r.key())
		var v Value
		r.value(&v, 0, 0)
		if r.err == nil {
			r.end(v.finished(nil))
		}
	})
	if !r.atEnd() {
		r.unexpected("the end of the file")
	}
}

func (r jsonReader) key() string {
	if r.peek() != '"' {
		r.unexpected("a name in double quotes")
		return ""
	}
	start := r.at
	var key string
	if err := json.Unmarshal([]byte(r.quoted()), &key); err != nil {
		r.fail(start, "this name is not a JSON string")
	}
	r.expect(':')
	return key
}

// value adds to v what stands inside depth arrays, and nesting brackets of either kind.
func (r jsonReader) value(v *Value, depth, nesting int) {
	first := r.peek()
	start := r.at
	switch {
	case nesting > MaxDepth:
		r.fail(start, "arrays and tuples nest more than %d deep", MaxDepth)
	case first == '[':
		r.array(v, depth, nesting+1)
	case depth != len(v.Dims) || (first == '{' && v.Reals != nil) || (first != '{' && v.Items != nil):
		r.mixed(start)
	case first == '{':
		r.tuple(v, nesting+1)
	case first == '"':
		v.add(r.number(start, strings.Trim(r.quoted(), `"`)))
	default:
		v.add(r.number(start, r.word()))
	}
}

func (r jsonReader) mixed(start int) {
	r.fail(start, "this item is not shaped like those before it").WithHint("Stan's arrays are rectangular")
}

func (r jsonReader) array(v *Value, depth, nesting int) {
	start := r.at
	if depth == len(v.Dims) {
		if v.Reals != nil || v.Items != nil {
			r.mixed(start)
			return
		}
		v.Dims = append(v.Dims, unknownSize)
	}
	r.at++
	size := r.list(']', func() { r.value(v, depth+1, nesting) })
	earlier := v.Dims[depth]
	if earlier != unknownSize && earlier != size {
		r.fail(start, "this array has length %d, but those before it have length %d", size, earlier).
			WithHint("Stan's arrays are rectangular; pad the rows, or join them and give their lengths")
	}
	v.Dims[depth] = size
}

func (r jsonReader) tuple(v *Value, nesting int) {
	start := r.at
	r.at++
	slots, earlier := map[int]bool{}, len(v.Items)
	r.list('}', func() {
		r.peek()
		keyStart := r.at
		slot, err := strconv.Atoi(r.key())
		if err != nil || slot < 1 || slot > mostSlots || slots[slot] {
			r.fail(keyStart, `an inner object is a tuple, whose keys are "1", "2" and so on, once each`).
				WithHint("the variables belong at the top level of the file")
			return
		}
		slots[slot] = true
		for len(v.Items) < slot {
			v.Items = append(v.Items, Value{Dims: slices.Clone(v.Dims)})
		}
		r.value(&v.Items[slot-1], len(v.Dims), nesting)
	})
	if len(slots) == 0 || len(slots) != len(v.Items) {
		r.fail(start, "this tuple lacks a slot")
	} else if earlier != 0 && earlier != len(slots) {
		r.mixed(start)
	}
}

// add appends x, doubling the room: append's smaller steps would copy a large array many times.
func (v *Value) add(x float64) {
	if len(v.Reals) == cap(v.Reals) {
		v.Reals = slices.Grow(v.Reals, len(v.Reals))
	}
	v.Reals = append(v.Reals, x)
}

// finished returns v with the sizes of the arrays of tuples around it, and with Integer set.
func (v Value) finished(outer []int) Value {
	copy(v.Dims, outer)
	for i, item := range v.Items {
		v.Items[i] = item.finished(v.Dims)
	}
	v.Integer = v.Items == nil && !slices.ContainsFunc(v.Reals, func(x float64) bool { return !isInt(x) })
	return v
}
