package vec

// KickDrift opens a leapfrog step: it sets to = from + kick·scales·force, and then
// dst = base + drift·scales·to. to may be from, and dst may be base.
func KickDrift(to, dst, from, base, scales, force []float64, kick, drift float64) {
	n := len(to)
	kickDrift(to, dst[:n], from[:n], base[:n], scales[:n], force[:n], kick, drift)
}

// KickNorm closes a leapfrog step: it adds kick·scales·force to p, and returns the sum of p².
func KickNorm(p, scales, force []float64, kick float64) float64 {
	return kickNorm(p, scales[:len(p)], force[:len(p)], kick)
}

func kickDriftGo(to, dst, from, base, scales, force []float64, kick, drift float64) {
	n := len(to)
	dst, from, base, force = dst[:n], from[:n], base[:n], force[:n]
	for i, scale := range scales[:n] {
		p := from[i] + kick*scale*force[i]
		to[i], dst[i] = p, base[i]+drift*scale*p
	}
}

func kickNormGo(p, scales, force []float64, kick float64) (sum float64) {
	force = force[:len(p)]
	for i, scale := range scales[:len(p)] {
		v := p[i] + kick*scale*force[i]
		p[i], sum = v, sum+v*v
	}
	return sum
}
