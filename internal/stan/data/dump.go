package data

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// MaxGenerated is how many numbers the ranges (1:n) and zero fills (double(n))
// of one R dump file may stand for.
const MaxGenerated = 20_000_000

// dumpReader reads the assignments that R's dump and rstan's stan_rdump write.
type dumpReader struct {
	*cursor
	generated, nesting int
}

func (r *dumpReader) read() {
	for !r.atEnd() {
		start := r.at
		name := r.name()
		if name == "" || !utf8.ValidString(name) || !r.acceptArrow() {
			r.unexpected("an assignment, such as N <- 3").WithHint("data for a Stan program is JSON, a table, or a file from R's dump()")
		}
		r.begin(start, name)
		r.end(r.value().finished(nil))
		r.accept(';')
	}
}

func (r *dumpReader) acceptArrow() bool { return r.accept('=') || (r.accept('<') && r.accept('-')) }

func (r *dumpReader) seesString() bool {
	b := r.peek()
	return b == '"' || b == '\'' || b == '`'
}

func (r *dumpReader) name() string {
	if r.seesString() {
		text := r.quoted()
		return text[1 : len(text)-1]
	}
	return r.word()
}

// label reads the `name =` before an argument, if there is one.
func (r *dumpReader) label() string {
	start := r.at
	name := r.name()
	if r.accept('=') || r.err != nil {
		return name
	}
	r.at = start
	return ""
}

func (r *dumpReader) value() (v Value) {
	r.appendValue(&v)
	return v
}

// appendValue adds the numbers of the next value to v, and sets v.Dims.
func (r *dumpReader) appendValue(v *Value) {
	r.peek()
	start := r.at
	word := r.name()
	if r.accept('(') {
		r.nesting++
		if r.nesting > MaxDepth {
			r.fail(start, "calls nest more than %d deep", MaxDepth)
		}
		r.call(v, start, word)
		r.nesting--
		return
	}
	from := r.number(start, strings.TrimSuffix(word, "L"))
	if !r.accept(':') {
		v.add(from)
		return
	}
	to, step := r.number(start, strings.TrimSuffix(r.word(), "L")), 1.0
	if to < from {
		step = -1
	}
	r.generate(v, start, (to-from)*step+1, from, step)
}

func (r *dumpReader) call(v *Value, start int, function string) {
	switch function {
	case "c":
		r.list(')', func() {
			r.label()
			r.appendValue(v)
		})
		v.Dims = []int{len(v.Reals)}
	case "integer", "double", "numeric", "logical":
		count := 0.0
		r.list(')', func() { count = r.number(start, strings.TrimSuffix(r.word(), "L")) })
		r.generate(v, start, count, 0, 0)
	case "as.integer", "as.numeric", "as.double":
		first := len(v.Reals)
		r.appendValue(v)
		r.expect(')')
		for i := first; function == "as.integer" && i < len(v.Reals); i++ {
			v.Reals[i] = math.Trunc(v.Reals[i])
		}
	case "structure":
		inner := r.structure(start)
		v.Dims, v.Reals = inner.Dims, append(v.Reals, inner.Reals...)
	default:
		r.fail(start, "only numbers, c(), ranges and structure() can be read, not other R code").
			WithHint("write the values with rstan::stan_rdump or cmdstanr::write_stan_json")
	}
}

func (r *dumpReader) generate(v *Value, start int, count, from, step float64) {
	if !isInt(count) || count < 0 || count > float64(MaxGenerated-r.generated) {
		r.fail(start, "ranges and zero fills must have whole lengths, of at most %d in all", MaxGenerated)
		return
	}
	r.generated += int(count)
	for i := range int(count) {
		v.add(from + step*float64(i))
	}
	v.Dims = []int{len(v.Reals)}
}

// structure reads the arguments of structure(values, dim = sizes, ...).
func (r *dumpReader) structure(start int) (v Value) {
	var sizes []float64
	r.list(')', func() {
		switch r.label() {
		case "", ".Data":
			v = r.value()
		case ".Dim", "dim":
			sizes = r.value().Reals
		default:
			r.skipArgument()
		}
	})
	if v.Dims == nil && v.Reals == nil {
		r.fail(start, "structure() has no values")
	}
	if sizes == nil {
		return v
	}
	product, entries := 1.0, 1.0
	v.Dims = nil
	for _, size := range sizes {
		product, entries = product*size, entries*max(size, 1)
		v.Dims = append(v.Dims, int(size))
	}
	malformed := func(size float64) bool { return size < 0 || !isInt(size) }
	if product != float64(len(v.Reals)) || entries > max(product, MaxGenerated) || len(sizes) > MaxDepth || slices.ContainsFunc(sizes, malformed) {
		r.fail(start, "the dimensions %v do not fit %d values", sizes[:min(len(sizes), MaxDepth)], len(v.Reals))
		return Value{}
	}
	v.Reals = RowMajor(v.Reals, v.Dims)
	return v
}

// skipArgument passes over an attribute that carries no numbers, such as dimnames.
func (r *dumpReader) skipArgument() {
	for depth := 0; !r.atEnd(); {
		b := r.peek()
		switch {
		case r.seesString():
			r.quoted()
			continue
		case depth == 0 && (b == ',' || b == ')'):
			return
		case b == '(':
			depth++
		case b == ')':
			depth--
		}
		r.at++
	}
}

// RowMajor reorders values that run through the first index fastest.
func RowMajor(values []float64, dims []int) []float64 {
	out := make([]float64, len(values))
	for i, x := range values {
		at := 0
		for _, size := range dims {
			at, i = at*size+i%size, i/size
		}
		out[at] = x
	}
	return out
}
