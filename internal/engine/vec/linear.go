package vec

// Combine sets dst to base + shift + Σ weights[j]·columns[j], in one pass. A nil
// base is 0. dst may be base or a column, but must not overlap weights.
func Combine(dst, base []float64, shift float64, columns [][]float64, weights []float64) {
	combine(dst, base, shift, columns, weights[:len(columns)])
}

// Dots sets dst[j] to the dot product of x and rows[j], over len(x) elements.
// dst must not overlap either.
func Dots(dst []float64, rows [][]float64, x []float64) { dots(dst, rows[:len(dst)], x) }

// combineGo adds four columns in each pass. It gathers the sums apart, since dst may be a later column.
func combineGo(dst, base []float64, shift float64, columns [][]float64, weights []float64) {
	var buffer [128]float64
	for from := 0; from < len(dst); from += len(buffer) {
		sums := buffer[:min(len(buffer), len(dst)-from)]
		if base == nil {
			fillGo(sums, shift)
		} else {
			affineGo(sums, base[from:], 1, shift)
		}
		c, w := columns, weights
		for ; len(c) >= 4; c, w = c[4:], w[4:] {
			addFour(sums, c[0][from:], c[1][from:], c[2][from:], c[3][from:], w[0], w[1], w[2], w[3])
		}
		for j, column := range c {
			addScaledGo(sums, sums, w[j], column[from:])
		}
		copy(dst[from:], sums)
	}
}

// addFour adds the multiples x of four vectors to dst. Inlined, it would be short of registers.
//
//go:noinline
func addFour(dst, b0, b1, b2, b3 []float64, x0, x1, x2, x3 float64) {
	b0, b1, b2, b3 = b0[:len(dst)], b1[:len(dst)], b2[:len(dst)], b3[:len(dst)]
	for j := range dst {
		dst[j] = dst[j] + x0*b0[j] + x1*b1[j] + x2*b2[j] + x3*b3[j]
	}
}

func dotsGo(dst []float64, rows [][]float64, x []float64) {
	for ; len(dst) >= 4; dst, rows = dst[4:], rows[4:] {
		var s0, s1, s2, s3 float64
		r0, r1, r2, r3 := rows[0][:len(x)], rows[1][:len(x)], rows[2][:len(x)], rows[3][:len(x)]
		for i, v := range x {
			s0, s1, s2, s3 = s0+v*r0[i], s1+v*r1[i], s2+v*r2[i], s3+v*r3[i]
		}
		dst[0], dst[1], dst[2], dst[3] = s0, s1, s2, s3
	}
	for j := range dst {
		dst[j] = dotGo(x, rows[j][:len(x)])
	}
}
