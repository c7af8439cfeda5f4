package vec

// Gather sets dst[i] to src[index[i]]. dst must not overlap src.
func Gather(dst, src []float64, index []int32) { gather(dst, src, index[:len(dst)]) }

// Sparse sets dst[i] to Σ weights[k]·src[index[k]] over starts[i] ≤ k < starts[i+1].
// Nil weights are all 1. dst must not overlap src.
func Sparse(dst, src []float64, starts, index []int32, weights []float64) {
	starts = starts[:len(dst)+1]
	if weights == nil {
		sparseSums(dst, src, starts, index)
	} else {
		sparseDots(dst, src, starts, index, weights[:len(index)])
	}
}

func gatherGo(dst, src []float64, index []int32) {
	i := 0
	for ; i+4 <= len(dst); i += 4 {
		d, k := dst[i:i+4:i+4], index[i:i+4:i+4]
		d[0], d[1], d[2], d[3] = src[k[0]], src[k[1]], src[k[2]], src[k[3]]
	}
	for ; i < len(dst); i++ {
		dst[i] = src[index[i]]
	}
}

func sparseSumsGo(dst, src []float64, starts, index []int32) {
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
}

func sparseDotsGo(dst, src []float64, starts, index []int32, weights []float64) {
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
