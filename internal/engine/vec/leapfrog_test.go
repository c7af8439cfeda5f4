package vec

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestLeapfrogKernels(t *testing.T) {
	eachLevel(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(11, 12))
		for n := range 70 {
			from, base, scales, force := normals(rng, n), normals(rng, n), normals(rng, n), normals(rng, n)
			to, dst := append(slices.Clone(from), 7), append(slices.Clone(base), 7)
			KickDrift(to[:n], dst, to, dst, scales, force, 0.3, -2)
			closed := append(slices.Clone(from), 7)
			norm := KickNorm(closed[:n], scales, force, 0.3)
			for i := range n {
				for _, got := range []float64{to[i], closed[i]} {
					checkSum(t, "the momentum", got, 2, func(j int) float64 { return []float64{from[i], 0.3 * scales[i] * force[i]}[j] })
				}
				checkSum(t, "the position", dst[i], 2, func(j int) float64 { return []float64{base[i], -2 * scales[i] * to[i]}[j] })
			}
			checkSum(t, "the norm", norm, n, func(i int) float64 { return closed[i] * closed[i] })
			if to[n] != 7 || dst[n] != 7 || closed[n] != 7 {
				t.Fatalf("a kernel wrote past %d elements", n)
			}
		}
	})
}
