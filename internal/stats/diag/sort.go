package diag

import (
	"cmp"
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/special"
)

const (
	radixBits = 11
	radixMask = 1<<radixBits - 1
	// Below this many values, clearing the counters costs more than comparing.
	radixMinimum = 64
)

// sorter sorts values and remembers where each came from.
type sorter struct {
	sorted      []float64
	order       []uint32 // sorted[i] is the input's element order[i]
	keys, spare []uint64 // a 32-bit key above an index
}

// sort fills sorted and order, or reports false if a value is NaN.
//
// A radix sort on rounded values takes two or three passes where the full values
// would take six; the few runs that the rounding leaves tied are then settled by
// comparison.
func (s *sorter) sort(x []float64) bool {
	lowest, highest := math.Inf(1), math.Inf(-1)
	for _, v := range x {
		if !(v >= lowest && v <= highest) {
			if math.IsNaN(v) {
				return false
			}
			lowest, highest = min(lowest, v), max(highest, v)
		}
	}
	n := len(x)
	s.keys, s.spare = resize(s.keys, n), resize(s.spare, n)
	s.sorted, s.order = resize(s.sorted, n), resize(s.order, n)
	if n >= radixMinimum && lowest < highest && special.IsFinite(highest-lowest) {
		if !s.gridSort(x, lowest, highest) {
			s.radixSort(x, 1/unitOf(lowest, highest))
		}
	} else {
		for i := range s.keys {
			s.keys[i] = uint64(i)
		}
	}

	keys, sorted, order := s.keys[:n], s.sorted[:n], s.order[:n]
	previous := lowest
	for i := 0; i < n; i++ {
		if x[uint32(keys[i])] < previous {
			i = settleRun(x, keys, i)
		}
		order[i] = uint32(keys[i])
		previous = x[order[i]]
		sorted[i] = previous
	}
	return true
}

// settleRun sorts the run of equal keys around position i and returns its start.
func settleRun(x []float64, keys []uint64, i int) int {
	start, end := i, i+1
	for start > 0 && keys[start-1]>>32 == keys[i]>>32 {
		start--
	}
	for end < len(keys) && keys[end]>>32 == keys[i]>>32 {
		end++
	}
	slices.SortFunc(keys[start:end], func(a, b uint64) int { return cmp.Compare(x[uint32(a)], x[uint32(b)]) })
	return start
}

// gridSort rounds the values to a million even steps. It reports false if too
// many lie close together for that, as with ties, heavy tails or many draws.
func (s *sorter) gridSort(x []float64, lowest, highest float64) bool {
	const bits, mask, mostValues, mostClose = 10, 1<<10 - 1, 1 << 14, 128
	perUnit := (1<<(2*bits) - 1) / (highest - lowest)
	if len(x) > mostValues || math.IsInf(perUnit, 0) {
		return false
	}
	var low, high [1 << bits]uint32
	keys, spare := s.keys[:len(x)], s.spare[:len(x)]
	for i, v := range x {
		key := uint64(int64((v - lowest) * perUnit))
		keys[i] = key<<32 | uint64(i)
		low[key&mask]++
		high[key>>bits&mask]++
	}
	var lowStart, highStart, most uint32
	for digit := range low {
		most = max(most, high[digit])
		low[digit], lowStart = lowStart, lowStart+low[digit]
		high[digit], highStart = highStart, highStart+high[digit]
	}
	if most > mostClose {
		return false
	}
	for _, key := range keys {
		next := &low[key>>32&mask]
		spare[*next] = key
		*next++
	}
	for _, key := range spare {
		next := &high[key>>(32+bits)&mask]
		keys[*next] = key
		*next++
	}
	return true
}

// radixSort rounds the values to single precision.
func (s *sorter) radixSort(x []float64, scale float64) {
	var counts [3][1 << radixBits]uint32
	// Measuring from a typical value spends the key's digits where the draws are.
	a, b, c := x[0], x[len(x)/2], x[len(x)-1]
	pivot := max(min(a, b), min(max(a, b), c))
	from, to := s.spare[:len(x)], s.keys[:len(x)]
	for i, v := range x {
		bits := math.Float32bits(float32((v - pivot) * scale))
		key := bits ^ (uint32(int32(bits)>>31) | 1<<31)
		from[i] = uint64(key)<<32 | uint64(i)
		counts[0][key&radixMask]++
		counts[1][key>>radixBits&radixMask]++
		counts[2][key>>(2*radixBits)]++
	}
	for pass := range counts {
		next, start := &counts[pass], uint32(0)
		for digit, count := range next {
			next[digit], start = start, start+count
		}
		shift := (32 + radixBits*pass) & 63
		for _, key := range from {
			digit := key >> shift & radixMask
			to[next[digit]] = key
			next[digit]++
		}
		from, to = to, from
	}
}

// Sorted returns the draws of all chains in ascending order, or nil if one is
// NaN. The result is valid until the Workspace is used again.
func (w *Workspace) Sorted(chains [][]float64) []float64 {
	if !w.load(chains) {
		return nil
	}
	return w.sorted
}

// Order is [Workspace.Sorted], and also says where each sorted value lies among
// the chains laid end to end.
func (w *Workspace) Order(chains ...[]float64) (sorted []float64, order []uint32) {
	if !w.load(chains) {
		return nil, nil
	}
	return w.sorted, w.order
}

// Sorted is [Workspace.Sorted] with a result that the caller owns.
func Sorted(chains [][]float64) []float64 {
	return borrow(func(w *Workspace) []float64 { return slices.Clone(w.Sorted(chains)) })
}

// Sort puts values that are not NaN in ascending order.
func Sort(values []float64) {
	if len(values) > 1<<16 { // the radix sort's buffers are five times the values
		slices.Sort(values)
		return
	}
	borrow(func(w *Workspace) int { return copy(values, w.Sorted([][]float64{values})) })
}
