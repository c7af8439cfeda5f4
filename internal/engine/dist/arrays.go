package dist

import (
	"math"
	"sync"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/engine/vec"
)

const blockSize = 128

// arrays evaluates formulas on short arrays of one length, in memory that it reuses.
type arrays struct {
	blocks  []*[blockSize]float64
	used, n int
}

var spareArrays = sync.Pool{New: func() any { return new(arrays) }}

func (s *arrays) fresh() []float64 {
	if s.used == len(s.blocks) {
		s.blocks = append(s.blocks, new([blockSize]float64))
	}
	s.used++
	return s.blocks[s.used-1][:s.n]
}

func (s *arrays) of(f func(dst, x []float64), x []float64) []float64 {
	dst := s.fresh()
	f(dst, x)
	return dst
}

func (s *arrays) of2(f func(dst, x, y []float64), x, y []float64) []float64 {
	dst := s.fresh()
	f(dst, x, y)
	return dst
}

func (s *arrays) of3(f func(dst, x, y, z []float64), x, y, z []float64) []float64 {
	dst := s.fresh()
	f(dst, x, y, z)
	return dst
}

func (s *arrays) affine(x []float64, scale, shift float64) []float64 {
	dst := s.fresh()
	vec.Affine(dst, x, scale, shift)
	return dst
}

func (s *arrays) all(v float64) []float64 {
	dst := s.fresh()
	vec.Fill(dst, v)
	return dst
}

func (s *arrays) add(x, y []float64) []float64 { return s.of2(vec.Add, x, y) }
func (s *arrays) sub(x, y []float64) []float64 { return s.of2(vec.Sub, x, y) }
func (s *arrays) mul(x, y []float64) []float64 { return s.of2(vec.Mul, x, y) }
func (s *arrays) div(x, y []float64) []float64 { return s.of2(vec.Div, x, y) }
func (s *arrays) neg(x []float64) []float64    { return s.affine(x, -1, 0) }

func (s *arrays) pick(first, x, y []float64) []float64 { return s.of3(vec.Select, first, x, y) }

// span is a closed interval.
type span [2]float64

// confine returns x at full length, with 1 in place of the elements outside the span, which it marks.
func (s *arrays) confine(x []float64, within span, marks *[blockSize]bool) []float64 {
	inside := vec.InRange(x, within[0], within[1])
	if inside && len(x) == s.n {
		return x
	}
	confined := s.all(1)
	copy(confined, x)
	for i := 0; !inside && i < len(x); i++ {
		if !(x[i] >= within[0] && x[i] <= within[1]) {
			confined[i], marks[i] = 1, true
		}
	}
	return confined
}

// formula computes a function of up to three arguments from whole arrays.
type formula func(s *arrays, x, y, z []float64) []float64

// withKernel returns the definition of exact, whose kernel is fast, if that is not nil.
// Elements with an argument outside its span, where fast loses digits, or with NaN for a result are redone.
func withKernel(name string, exact func(x, y, z float64) float64, fast formula, spans ...span) graph.Definition {
	if fast == nil {
		return graph.Definition{Name: name, Eval: exact}
	}
	return graph.Definition{Name: name, Eval: exact, Vector: func(dst, x, y, z []float64) {
		s := spareArrays.Get().(*arrays)
		defer spareArrays.Put(s)
		for from := 0; from < len(dst); from += blockSize {
			n := min(blockSize, len(dst)-from)
			s.used, s.n = 0, vec.WholeLanes(n)
			given := [3][]float64{x[from:], y[from:], z[from:]}
			var args [3][]float64
			var redo [blockSize]bool
			for k, within := range spans {
				args[k] = s.confine(given[k][:n], within, &redo)
			}
			out := fast(s, args[0], args[1], args[2])[:n]
			if redo != [blockSize]bool{} || !vec.InRange(out, math.Inf(-1), math.Inf(1)) {
				for i, v := range out {
					if redo[i] || math.IsNaN(v) {
						out[i] = exact(given[0][i], given[1][i], given[2][i])
					}
				}
			}
			copy(dst[from:], out)
		}
	}}
}
