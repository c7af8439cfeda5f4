package vec

// Matrix is a view of a matrix whose element (i, j) is Data[i·Down + j·Across].
// It does not know its size, and so is small enough to be kept in registers.
type Matrix struct {
	Data         []float64
	down, across int32
}

// Down returns the distance between rows.
func (a Matrix) Down() int { return int(a.down) }

// Across returns the distance between columns.
func (a Matrix) Across() int { return int(a.across) }

// Rows views x as a row-major matrix with that many columns.
func Rows(x []float64, columns int) Matrix { return Matrix{x, int32(columns), 1} }

// T returns the view of the transpose.
func (a Matrix) T() Matrix { return Matrix{a.Data, a.across, a.down} }

// From returns the view whose first element is (i, j).
func (a Matrix) From(i, j int) Matrix {
	return Matrix{a.Data[i*a.Down()+j*a.Across():], a.down, a.across}
}

// At returns element (i, j).
func (a Matrix) At(i, j int) float64 { return a.Data[i*a.Down()+j*a.Across()] }

// Product sets the m×n matrix c to keep·c + scale·a·b, where a is m×k. If keep
// is 0, c is not read. The elements of a row of c, and of b, must be adjacent,
// and c must share no element with a or b.
func Product(c Matrix, keep, scale float64, a, b Matrix, m, k, n int) {
	if m <= 0 || n <= 0 {
		return
	}
	_ = c.Data[(m-1)*c.Down()+n-1]
	if k > 0 {
		_, _ = a.At(m-1, k-1), b.Data[(k-1)*b.Down()+n-1]
	}
	const depth, height = 128, 256 // a panel of b fits the first cache, and a block of a the second
	if k == 0 || k <= depth && m <= height {
		product(c.Data, c.Down(), a.Data, a.Down(), a.Across(), b.Data, b.Down(), m, k, n, keep, scale)
		return
	}
	if m > height {
		Product(c, keep, scale, a, b, height, k, n)
		Product(c.From(height, 0), keep, scale, a.From(height, 0), b, m-height, k, n)
		return
	}
	for j := 0; j < k; j, keep = j+depth, 1 {
		product(c.Data, c.Down(), a.Data[j*a.Across():], a.Down(), a.Across(), b.Data[j*b.Down():], b.Down(), m, min(depth, k-j), n, keep, scale)
	}
}

// MatMul sets the m×n matrix c to the product of a (m×k) and b (k×n), all
// row-major. c must not overlap a or b.
func MatMul(c, a, b []float64, m, k, n int) {
	c, a, b = c[:m*n], a[:m*k], b[:k*n]
	switch {
	case k <= 8 || n > 1 && m*k*n <= 1<<15:
		product(c, n, a, k, 1, b, n, m, k, n, 0, 1)
	case n > 1:
		Product(Rows(c, n), 0, 1, Rows(a, k), Rows(b, n), m, k, n)
	default:
		var rows [16][]float64
		for ; len(c) > 0; c = c[min(len(c), len(rows)):] {
			block := c[:min(len(c), len(rows))]
			for j := range block {
				rows[j], a = a[:k], a[k:]
			}
			Dots(block, rows[:], b)
		}
	}
}

// productGo keeps tiles of two rows by four columns in registers. An odd last row is taken twice.
func productGo(c []float64, cStep int, a []float64, aStep, aAcross int, b []float64, bStep, m, k, n int, keep, scale float64) {
	set := func(at int, sum float64) {
		if sum *= scale; keep != 0 {
			sum += keep * c[at]
		}
		c[at] = sum
	}
	for i := 0; i < m; i += 2 {
		second, j := min(m-1-i, 1), 0
		for ; j+4 <= n; j += 4 {
			var tile [2][4]float64
			if k > 0 {
				tileGo(&tile, a[i*aStep:], second*aStep, aAcross, b[j:], bStep, k)
			}
			for r := range second + 1 {
				for d, sum := range &tile[r] {
					set((i+r)*cStep+j+d, sum)
				}
			}
		}
		for ; j < n; j++ {
			var s, t float64
			for l, at := 0, i*aStep; l < k; l, at = l+1, at+aAcross {
				v := b[l*bStep+j]
				s, t = s+a[at]*v, t+a[at+second*aStep]*v
			}
			if set(i*cStep+j, s); second == 1 {
				set((i+1)*cStep+j, t)
			}
		}
	}
}

func tileGo(tile *[2][4]float64, a []float64, aStep, aAcross int, b []float64, bStep, k int) {
	var s0, s1, s2, s3, t0, t1, t2, t3 float64
	for i, j := 0, 0; k > 0; i, j, k = i+aAcross, j+bStep, k-1 {
		x, y, row := a[i], a[i+aStep], b[j:j+4:j+4]
		s0, t0 = s0+x*row[0], t0+y*row[0]
		s1, t1 = s1+x*row[1], t1+y*row[1]
		s2, t2 = s2+x*row[2], t2+y*row[2]
		s3, t3 = s3+x*row[3], t3+y*row[3]
	}
	*tile = [2][4]float64{{s0, s1, s2, s3}, {t0, t1, t2, t3}}
}

// Transpose sets the n×m matrix t to the transpose of the m×n matrix a. The elements
// of a row of either must be adjacent, and the two must share none.
func Transpose(t, a Matrix, m, n int) {
	i := 0
	for ; i+4 <= m && n > 0; i += 4 {
		r0, r1, r2, r3 := a.Data[i*a.Down():][:n], a.Data[(i+1)*a.Down():][:n], a.Data[(i+2)*a.Down():][:n], a.Data[(i+3)*a.Down():][:n]
		for j, at := 0, i; j < n; j, at = j+1, at+t.Down() {
			to := t.Data[at : at+4 : at+4]
			to[0], to[1], to[2], to[3] = r0[j], r1[j], r2[j], r3[j]
		}
	}
	for ; i < m && n > 0; i++ {
		for j, v := range a.Data[i*a.Down():][:n] {
			t.Data[j*t.Down()+i] = v
		}
	}
}
