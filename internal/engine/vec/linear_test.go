package vec

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"
)

// checkSum compares got with the sum of n terms, allowing for rounding in each.
func checkSum(t *testing.T, name string, got float64, n int, term func(i int) float64) {
	t.Helper()
	var want, size float64
	for i := range n {
		want, size = want+term(i), size+math.Abs(term(i))
	}
	if !same(got, want) && (math.IsInf(size, 0) || !scalar.EqualWithinAbs(got, want, 1e-14*size)) {
		t.Fatalf("%s of %d terms = %v, want %v", name, n, got, want)
	}
}

func TestReductions(t *testing.T) {
	eachLevel(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(5, 6))
		for trial := range 2000 {
			n := trial % 80
			if trial%500 == 499 {
				n = 5000
			}
			a, b, x := normals(rng, n), normals(rng, n), make([]float64, n)
			checkSum(t, "Sum", Sum(a), n, func(i int) float64 { return a[i] })
			checkSum(t, "SumPositive", SumPositive(a), n, func(i int) float64 { return max(a[i], 0) })
			checkSum(t, "Dot", Dot(a, b), n, func(i int) float64 { return a[i] * b[i] })
			Affine(x, a, []float64{1e-20, 0.1, 3, 100}[rng.IntN(4)], 0)
			Expm1(x, x)
			Exp(b, b)
			if n > 0 && trial%3 == 0 {
				x[rng.IntN(n)], b[rng.IntN(n)] = awkward(rng, 1)[0], awkward(rng, 1)[0]
			}
			checkSum(t, "SumLog1p", SumLog1p(x), n, func(i int) float64 { return math.Log1p(x[i]) })
			logGo(a, b)
			checkSum(t, "SumLog", SumLog(b), n, func(i int) float64 { return a[i] })
			lo, hi := []float64{0, 1e-2, 30}[rng.IntN(3)], []float64{20, math.Inf(1)}[rng.IntN(2)]
			got := InRange(b, lo, hi)
			if got != inRangeGo(b, lo, hi) {
				t.Fatalf("InRange(%v, %v, %v) = %v", b, lo, hi, got)
			}
		}
	})
}

func TestUTurn(t *testing.T) {
	eachLevel(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(7, 8))
		for trial := range 3000 {
			n := 1 + trial%20
			draw := func() []float64 {
				v := normals(rng, n)
				Affine(v, v, 1, 0.5)
				return v
			}
			a, b, dst := Stretch{draw(), draw(), draw()}, Stretch{draw(), draw(), draw()}, make([]float64, n)
			turns := func(u, v, first, last []float64) bool {
				Add(dst, u, v)
				return Dot(dst, first) <= 0 || Dot(dst, last) <= 0
			}
			want := turns(a.Sum, b.First, a.First, b.First) || turns(a.Last, b.Sum, a.Last, b.Last) || turns(a.Sum, b.Sum, a.First, b.Last)
			Add(dst, a.Sum, b.Sum)
			got := UTurn(a.Sum, &a, &b)
			if got != want || !slices.Equal(a.Sum, dst) {
				t.Fatalf("UTurn = %v with sum %v, want %v with %v", got, a.Sum, want, dst)
			}
		}
	})
}

func TestLinearKernels(t *testing.T) {
	eachLevel(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(9, 10))
		for range 500 {
			m, k, n := rng.IntN(20), rng.IntN(12), []int{1, rng.IntN(9), rng.IntN(150)}[rng.IntN(3)]
			a, b, c := normals(rng, m*k), normals(rng, k*n), slices.Repeat([]float64{7}, m*n+1)
			MatMul(c, a, b, m, k, n)
			for i := range m * n {
				checkSum(t, "MatMul", c[i], k, func(j int) float64 { return a[i/n*k+j] * b[j*n+i%n] })
			}
			rows, weights, x := make([][]float64, k), normals(rng, k), normals(rng, n)
			for j := range rows {
				rows[j] = b[j*n : (j+1)*n]
			}
			plain, based, products := make([]float64, n), append(slices.Clone(x), 7), slices.Repeat([]float64{7}, k+1)
			Combine(plain, nil, 0, rows, weights)
			Combine(based[:n], based, 2, rows, weights)
			for i := range n {
				checkSum(t, "Combine", plain[i], k, func(j int) float64 { return weights[j] * rows[j][i] })
				checkSum(t, "Combine with a base", based[i], 3, func(j int) float64 { return []float64{x[i], 2, plain[i]}[j] })
			}
			Dots(products[:k], rows, x)
			for j, row := range rows {
				checkSum(t, "Dots", products[j], n, func(i int) float64 { return row[i] * x[i] })
			}
			if c[m*n] != 7 || based[n] != 7 || products[k] != 7 {
				t.Fatal("a kernel wrote past the end of dst")
			}
		}
	})
}

func TestProductOfViews(t *testing.T) {
	eachLevel(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(11, 12))
		for trial := range 400 {
			size := [3]int{1 + rng.IntN(11), rng.IntN(9), 1 + rng.IntN(70)}
			if trial%20 < 2 {
				size[trial%20] += 260
			}
			m, k, n := size[0], size[1], size[2]
			view := func(rows, columns int) Matrix { return Rows(normals(rng, rows*(columns+2)), columns+2) }
			a, b, c, keep := view(m, k), view(k, n), view(m, n), float64(trial%3)
			if trial%4 < 2 {
				turned := view(k, m)
				Transpose(turned, a, m, k)
				if k > 0 && turned.At(k-1, m/2) != a.At(m/2, k-1) {
					t.Fatal("Transpose misplaced an element")
				}
				a = turned.T()
			}
			before := slices.Clone(c.Data)
			if keep == 0 {
				c.Data[0] = math.NaN()
			}
			Product(c, keep, -0.5, a, b, m, k, n)
			for at, got := range c.Data {
				i, j := at/c.Down(), at%c.Down()
				if j >= n {
					checkSum(t, "the margin of Product", got, 1, func(int) float64 { return before[at] })
					continue
				}
				checkSum(t, "Product", got, k+1, func(l int) float64 {
					if l == k {
						return keep * before[at]
					}
					return -0.5 * a.At(i, l) * b.At(l, j)
				})
			}
		}
	})
}

func TestBetaFractionMatchesPlain(t *testing.T) {
	const n = 40 * Lanes
	rng := rand.New(rand.NewPCG(13, 14))
	a, b, x, y, inA := normals(rng, n), normals(rng, n), make([]float64, n), make([]float64, n), make([]float64, n)
	for i := range n {
		a[i], b[i], inA[i] = math.Exp(2*a[i]), math.Exp(2*b[i]), float64(i%2)
		x[i] = rng.Float64() * (a[i] + 1) / (a[i] + b[i] + 2)
		y[i] = 1 - x[i]
	}
	got, want := make([]float64, 2*n), make([]float64, 2*n)
	betaFractionGo(want[:n], want[n:], a, b, x, y, inA)
	eachLevel(t, func(t *testing.T) {
		BetaFraction(got[:n], got[n:], a, b, x, y, inA)
		if !floats.EqualApprox(got, want, 1e-13) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestRungeKuttaKernelsMatchPlain(t *testing.T) {
	eachLevel(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(15, 16))
		for trial := range 200 {
			n, width, terms := 1+rng.IntN(11), Padded(1+rng.IntN(20)), 1+rng.IntN(8)
			size, stride := n*width, n+width
			want := Stage{
				Sums: normals(rng, terms*size), Weights: normals(rng, terms), State: normals(rng, size), Next: make([]float64, size), Y: make([]float64, n),
				F: normals(rng, n), Jacobian: normals(rng, n*stride), Forcing: normals(rng, n*stride), Taken: normals(rng, width), Stride: stride, Inner: n * (trial % 2),
			}
			want.Taken[width/2], want.Forcing[width/2] = 0, math.NaN()
			got := want
			got.Sums, got.Next, got.Y = slices.Clone(want.Sums), make([]float64, size), make([]float64, n)
			got.Prepare()(0.3)
			stageGo(&want, 0.3)
			if !floats.EqualApprox(slices.Concat(got.Sums, got.Next, got.Y), slices.Concat(want.Sums, want.Next, want.Y), 1e-13) {
				t.Fatalf("got %v, want %v", got, want)
			}
			x := [3][]float64{normals(rng, trial%20+1), normals(rng, 20), normals(rng, 20)}
			if trial%2 == 0 {
				x[trial%3][rng.IntN(len(x[0]))] = []float64{math.NaN(), math.Inf(-1)}[trial/2%2]
			}
			ratio := ErrorRatio(x[0], x[1], x[2], 0, 0.1)
			if !scalar.EqualWithinRel(ratio, errorRatioGo(x[0], x[1], x[2], 0, 0.1), 1e-15) || math.IsInf(ratio, 1) != (trial%2 == 0) {
				t.Fatalf("ErrorRatio of %v = %v", x, ratio)
			}
		}
	})
}

func TestIndexedKernels(t *testing.T) {
	eachLevel(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(17, 18))
		for rows := range 40 {
			src, starts, index := normals(rng, 30), []int32{0}, []int32(nil)
			for range rows {
				for range rng.IntN(12) {
					index = append(index, rng.Int32N(30))
				}
				starts = append(starts, int32(len(index)))
			}
			gathered, weights := slices.Repeat([]float64{7}, len(index)+1), normals(rng, len(index))
			sums, dots := normals(rng, rows), normals(rng, rows)
			Gather(gathered[:len(index)], src, index)
			Sparse(sums, src, starts, index, nil)
			Sparse(dots, src, starts, index, weights)
			if !slices.EqualFunc(gathered[:len(index)], index, func(v float64, k int32) bool { return v == src[k] }) || gathered[len(index)] != 7 {
				t.Fatalf("Gather of %v at %v is %v", src, index, gathered)
			}
			for i := range rows {
				terms, weights := gathered[starts[i]:starts[i+1]], weights[starts[i]:]
				checkSum(t, "Sparse", sums[i], len(terms), func(k int) float64 { return terms[k] })
				checkSum(t, "Sparse with weights", dots[i], len(terms), func(k int) float64 { return terms[k] * weights[k] })
			}
		}
	})
}

func TestShortInputPanics(t *testing.T) {
	long, short := make([]float64, 40), make([]float64, 39)
	eachLevel(t, func(t *testing.T) {
		for i, f := range []func(){
			func() { Add(long, long, short) },
			func() { Combine(long, short, 0, nil, nil) },
			func() { Combine(long, nil, 0, [][]float64{long, short}, long) },
			func() { Product(Rows(long, 8), 0, 1, Rows(long, 5), Rows(short, 8), 5, 5, 8) },
			func() {
				Stage{Sums: short, Weights: long[:1], State: long, Next: long, Y: long[:1], F: long, Forcing: long, Taken: long}.Prepare()
			},
			func() { Gather(long[:2], short, []int32{0, 39}) },
			func() { Gather(long[:1], short, []int32{-1}) },
			func() { Sparse(long[:1], short, []int32{0, 2}, []int32{0}, nil) },
			func() { Dots(long[:1], [][]float64{short}, long) },
			func() { UTurn(long, &Stretch{long, long, long}, &Stretch{long, short, long}) },
		} {
			func() {
				defer func() {
					if recover() == nil {
						t.Errorf("case %d read past the end of a slice", i)
					}
				}()
				f()
			}()
		}
	})
}

func BenchmarkLinear(b *testing.B) {
	for _, n := range []int{10, 100} {
		rng := rand.New(rand.NewPCG(1, 1))
		a, x, dst := normals(rng, n*n), normals(rng, n), make([]float64, n*n)
		Abs(a, a)
		rows := slices.Collect(slices.Chunk(a, n))
		for name, f := range map[string]func(){
			"Combine":  func() { Combine(dst[:n], nil, 0, rows, x) },
			"Dots":     func() { Dots(dst[:n], rows, x) },
			"MatMul":   func() { MatMul(dst, a, a, n, n, n) },
			"Dot":      func() { dst[0] = Dot(a, a) },
			"SumLog":   func() { dst[0] = SumLog(a) },
			"SumLog1p": func() { dst[0] = SumLog1p(a) },
		} {
			b.Run(fmt.Sprint(name, "/", n, "x", n), func(b *testing.B) {
				eachLevel(b, func(b *testing.B) {
					for b.Loop() {
						f()
					}
				})
			})
		}
	}
}
