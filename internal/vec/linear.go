package vec

// Gather sets dst[i] to src[index[i]]. dst must not overlap src.
func Gather(dst, src []float64, index []int32) {
	index = index[:len(dst)]
	for ; len(dst) >= 4 && len(index) >= 4; dst, index = dst[4:], index[4:] {
		dst[0], dst[1], dst[2], dst[3] = src[index[0]], src[index[1]], src[index[2]], src[index[3]]
	}
	for i, k := range index {
		dst[i] = src[k]
	}
}

// Sparse sets dst[i] to Σ weights[k]·src[index[k]] over starts[i] ≤ k < starts[i+1].
// Nil weights are all 1. dst must not overlap src.
func Sparse(dst, src []float64, starts, index []int32, weights []float64) {
	if weights == nil {
		for i := range dst {
			var s0, s1 float64
			row := index[starts[i]:starts[i+1]]
			for ; len(row) >= 4; row = row[4:] {
				s0 += src[row[0]] + src[row[1]]
				s1 += src[row[2]] + src[row[3]]
			}
			for _, k := range row {
				s0 += src[k]
			}
			dst[i] = s0 + s1
		}
		return
	}
	for i := range dst {
		var s0, s1 float64
		k, end := starts[i], starts[i+1]
		for ; k+1 < end; k += 2 {
			s0 += weights[k] * src[index[k]]
			s1 += weights[k+1] * src[index[k+1]]
		}
		if k < end {
			s0 += weights[k] * src[index[k]]
		}
		dst[i] = s0 + s1
	}
}

// Combine sets dst to base + shift + Σ weights[j]·columns[j], in one pass. A nil
// base is 0. dst may be base or a column, but must not overlap weights.
func Combine(dst, base []float64, shift float64, columns [][]float64, weights []float64) {
	combine(dst, base, shift, columns, weights[:len(columns)])
}

// Dots sets dst[j] to the dot product of x and rows[j], over len(x) elements.
// dst must not overlap either.
func Dots(dst []float64, rows [][]float64, x []float64) { dots(dst, rows[:len(dst)], x) }

func combineGo(dst, base []float64, shift float64, columns [][]float64, weights []float64) {
	start := func(i int) float64 {
		if base == nil {
			return shift
		}
		return shift + base[i]
	}
	weights = weights[:len(columns)]
	i := 0
	for ; i+4 <= len(dst); i += 4 {
		s0, s1, s2, s3 := start(i), start(i+1), start(i+2), start(i+3)
		for j, column := range columns {
			w, c := weights[j], column[i:i+4:i+4]
			s0, s1, s2, s3 = s0+w*c[0], s1+w*c[1], s2+w*c[2], s3+w*c[3]
		}
		dst[i], dst[i+1], dst[i+2], dst[i+3] = s0, s1, s2, s3
	}
	for ; i < len(dst); i++ {
		s := start(i)
		for j, column := range columns {
			s += weights[j] * column[i]
		}
		dst[i] = s
	}
}

func dotsGo(dst []float64, rows [][]float64, x []float64) {
	for j := range dst {
		dst[j] = dotGo(x, rows[j][:len(x)])
	}
}
