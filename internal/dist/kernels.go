package dist

import (
	"sync"

	"github.com/mixwell/mixwell/internal/special"
	"github.com/mixwell/mixwell/internal/vec"
)

const (
	blockSize = 256
	// Up to plainGammaLimit, a difference of two log gammas is right to about 1e-12.
	plainGammaLimit = 1000
)

type scratch [2][blockSize]float64

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// gammaKernel returns the vector form of exact. plain computes the same from
// whole arrays, with one to spare; elements that lose digits that way are redone.
func gammaKernel(exact func(x, y float64) float64, plain func(dst, spare, x, y []float64)) func(dst, x, y, _ []float64) {
	const least = 1e-300
	return func(dst, x, y, _ []float64) {
		s := scratches.Get().(*scratch)
		defer scratches.Put(s)
		for from := 0; from < len(dst); from += blockSize {
			to := min(from+blockSize, len(dst))
			out, x, y := s[0][:to-from], x[from:to], y[from:to]
			plain(out, s[1][:len(out)], x, y)
			if !vec.InRange(x, least, plainGammaLimit) || !vec.InRange(y, 0, plainGammaLimit) {
				for i := range out {
					if !(x[i] >= least && y[i] >= 0 && max(x[i], y[i]) <= plainGammaLimit) {
						out[i] = exact(x[i], y[i])
					}
				}
			}
			copy(dst[from:], out)
		}
	}
}

// rise returns the kernel of f(x+n) - f(x).
func rise(f func(dst, x []float64)) func(dst, spare, x, n []float64) {
	return func(dst, spare, x, n []float64) {
		vec.Add(dst, x, n)
		f(dst, dst)
		f(spare, x)
		vec.Sub(dst, dst, spare)
	}
}

var (
	logRisingPlain    = rise(vec.Lgamma)
	logRisingKernel   = gammaKernel(special.LogRising, logRisingPlain)
	digammaRiseKernel = gammaKernel(special.DigammaRise, rise(vec.Digamma))
	lbetaKernel       = gammaKernel(special.Lbeta, func(dst, spare, a, b []float64) {
		logRisingPlain(dst, spare, a, b)
		vec.Lgamma(spare, b)
		vec.Sub(dst, spare, dst)
	})
)
