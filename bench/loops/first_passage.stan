// Reaction times by the shorter of two series, whose bounds depend on the parameters.
functions {
  real fpt(real t, real v, real a, real w) {
    real u = t / a ^ 2;
    real kl = 1 / (pi() * sqrt(u));
    if (pi() * u * 1e-8 < 1)
      kl = fmax(kl, sqrt(-2 * log(pi() * u * 1e-8) / (pi() ^ 2 * u)));
    real ks = 2;
    if (2 * sqrt(2 * pi() * u) * 1e-8 < 1)
      ks = fmax(2 + sqrt(-2 * u * log(2 * sqrt(2 * pi() * u) * 1e-8)), sqrt(u) + 1);
    real p = 0;
    int K = 1;
    if (ks < kl) {
      while (K < ks) K += 1;
      for (k in -((K - 1) %/% 2) : (K %/% 2))
        p += (w + 2 * k) * exp(-square(w + 2 * k) / 2 / u);
      p /= sqrt(2 * pi() * u ^ 3);
    } else {
      while (K < kl) K += 1;
      for (k in 1 : K)
        p += k * exp(-k ^ 2 * pi() ^ 2 * u / 2) * sin(k * pi() * w);
      p *= pi();
    }
    return log(p) - v * a * w - v ^ 2 * t / 2 - 2 * log(a);
  }
}
data {
  int N;
  vector[N] t;
  array[N] int up;
}
parameters {
  real v;
  real<lower=0> a;
  real<lower=0, upper=1> w;
  real<lower=0, upper=min(t)> t0;
}
model {
  v ~ normal(0, 2);
  a ~ lognormal(0, 0.5);
  w ~ beta(5, 5);
  for (n in 1 : N)
    target += up[n] ? fpt(t[n] - t0, -v, a, 1 - w) : fpt(t[n] - t0, v, a, w);
}
