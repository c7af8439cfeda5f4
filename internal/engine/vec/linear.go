package vec

// Combine sets dst to base + shift + Σ weights[j]·columns[j], in one pass. A nil
// base is 0. dst may be base or a column, but must not overlap weights.
func Combine(dst, base []float64, shift float64, columns [][]float64, weights []float64) {
	combine(dst, base, shift, columns, weights[:len(columns)])
}

// Dots sets dst[j] to the dot product of x and rows[j], over len(x) elements.
// dst must not overlap either.
func Dots(dst []float64, rows [][]float64, x []float64) { dots(dst, rows[:len(dst)], x) }

func combineGo(dst, base []float64, shift float64, columns [][]float64, weights []float64) {
	weights = weights[:len(columns)]
	i := 0
	for ; i+8 <= len(dst); i += 8 {
		s0, s1, s2, s3, s4, s5, s6, s7 := shift, shift, shift, shift, shift, shift, shift, shift
		if base != nil {
			c := (*[8]float64)(base[i:])
			s0, s1, s2, s3, s4, s5, s6, s7 = s0+c[0], s1+c[1], s2+c[2], s3+c[3], s4+c[4], s5+c[5], s6+c[6], s7+c[7]
		}
		for j, w := range weights {
			c := (*[8]float64)(columns[j][i:])
			s0, s1, s2, s3 = s0+w*c[0], s1+w*c[1], s2+w*c[2], s3+w*c[3]
			s4, s5, s6, s7 = s4+w*c[4], s5+w*c[5], s6+w*c[6], s7+w*c[7]
		}
		d := (*[8]float64)(dst[i:])
		d[0], d[1], d[2], d[3], d[4], d[5], d[6], d[7] = s0, s1, s2, s3, s4, s5, s6, s7
	}
	for ; i < len(dst); i++ {
		s := shift
		if base != nil {
			s += base[i]
		}
		for j, column := range columns {
			s += weights[j] * column[i]
		}
		dst[i] = s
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
