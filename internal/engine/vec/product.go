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

// productGo adds four rows of b to a row of c in each pass. Tiles in registers are slower, because the compiler spills them.
func productGo(c []float64, cStep int, a []float64, aStep, aAcross int, b []float64, bStep, m, k, n int, keep, scale float64) {
	for i := range m {
		row, at, l := c[i*cStep:][:n], i*aStep, 0
		if keep == 0 {
			clear(row)
		} else if keep != 1 {
			affineGo(row, row, keep, 0)
		}
		for ; l+4 <= k; l, at = l+4, at+4*aAcross {
			addFour(row, b[l*bStep:], b[(l+1)*bStep:], b[(l+2)*bStep:], b[(l+3)*bStep:],
				scale*a[at], scale*a[at+aAcross], scale*a[at+2*aAcross], scale*a[at+3*aAcross])
		}
		for ; l < k; l, at = l+1, at+aAcross {
			addScaledGo(row, row, scale*a[at], b[l*bStep:])
		}
	}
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
