package special

import "math"

// LambertW0 returns the w ≥ -1 with w·exp(w) = x, for x ≥ -1/e.
func LambertW0(x float64) float64 {
	switch {
	case x == 0 || math.IsInf(x, 1):
		return x
	case x < -0.25:
		return lambertNearBranch(x, 1)
	}
	return refineLambert(Log1p(x), x)
}

// LambertWm1 returns the w ≤ -1 with w·exp(w) = x, for -1/e ≤ x < 0.
func LambertWm1(x float64) float64 {
	switch {
	case x == 0:
		return math.Inf(-1)
	case x < -0.25:
		return lambertNearBranch(x, -1)
	}
	l := Log(-x)
	return refineLambert(l-Log(-l), x)
}

// lambertNearBranch starts from the series about -1/e (Corless et al. 1996, eq. 4.22).
func lambertNearBranch(x, sign float64) float64 {
	const invE, invERest = 0.36787944117144233, -1.2428753672788363e-17
	if x == -invE {
		return -1
	}
	p := sign * math.Sqrt(2*math.E*(x+invE+invERest))
	w := -1 + p*(1-p*(1.0/3-p*(11.0/72-p*(43.0/540-p*(769.0/17280-p*221/8505)))))
	if math.Abs(p) < 0.01 {
		return w
	}
	return refineLambert(w, x)
}

// refineLambert solves w + log(w/x) = 0 by the steps of order 4 of Fritsch, Shafer and Crowley (1973).
func refineLambert(w, x float64) float64 {
	for range 4 {
		z := -w - Log(w/x)
		if math.IsInf(z, 0) {
			z = Log(math.Abs(x)) - Log(math.Abs(w)) - w
		}
		q := 2 * (1 + w) * (1 + w + z*(2.0/3))
		change := z * (q - z) / ((1 + w) * (q - 2*z))
		w += w * change
		if math.Abs(change) < 1e-5*min(1, math.Abs(1+w)) {
			break
		}
	}
	return w
}
