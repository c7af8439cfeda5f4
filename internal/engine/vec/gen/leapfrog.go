package main

var leapfrog = []kernel{
	{"kickDrift", "to, dst, from, base, scales, force []float64, kick, drift float64", "", func(u *unit) {
		to, dst, from, base, scales, force := u.base("to"), u.base("dst"), u.base("from"), u.base("base"), u.base("scales"), u.base("force")
		kick, drift := u.scalar("kick"), u.scalar("drift")
		u.each(u.length("to"), []int{2, 1}, func(_ int, s slot) {
			scale := u.load(scales, s)
			p := u.accumulate(u.load(from, s), u.mul(scale, kick), u.load(force, s))
			u.store(to, s, p)
			u.store(dst, s, u.accumulate(u.load(base, s), u.mul(scale, drift), p))
		})
	}},
	{"kickNorm", "p, scales, force []float64, kick float64", "float64", func(u *unit) {
		p, scales, force, kick, sums := u.base("p"), u.base("scales"), u.base("force"), u.scalar("kick"), u.zeros(2)
		u.each(u.length("p"), []int{2, 1}, func(i int, s slot) {
			v := u.accumulate(u.load(p, s), u.mul(u.load(scales, s), kick), u.load(force, s))
			u.store(p, s, v)
			u.accumulate(sums[i], v, v)
		})
		u.returnTotal(sums...)
	}},
}
