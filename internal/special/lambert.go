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

// refineLambert applies Newton's method to w + log(w/x) = 0.
func refineLambert(w, x float64) float64 {
	for range 6 {
		residual := w + Log(w/x)
		if math.IsInf(residual, 0) {
			residual = w + Log(math.Abs(w)) - Log(math.Abs(x))
		}
		w -= residual * w / (1 + w)
	}
	return w
}
