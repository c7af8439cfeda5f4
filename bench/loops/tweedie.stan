// Tweedie amounts: the number of terms, and so the size of a vector, depends on the parameters.
functions {
  real tw_lpdf(real y, real mu, real phi, real p) {
    real lambda = mu ^ (2 - p) / (phi * (2 - p));
    real al = (2 - p) / (p - 1);
    real be = mu ^ (1 - p) / (phi * (p - 1));
    if (y == 0)
      return -lambda;
    int M = 10;
    while (M < 10 + 3 * lambda && M < 200) M += 1;
    if (M > 200)
      M = 200;
    vector[M] ps;
    for (m in 1 : M)
      ps[m] = poisson_lpmf(m | lambda) + gamma_lpdf(y | m * al, be);
    return log_sum_exp(ps);
  }
}
data {
  int N;
  vector[N] x;
  vector[N] y;
}
parameters {
  real a;
  real b;
  real<lower=0> phi;
  real<lower=1.1, upper=1.9> p;
}
model {
  a ~ normal(0, 1);
  b ~ normal(0, 1);
  phi ~ lognormal(0, 1);
  for (n in 1 : N)
    y[n] ~ tw(exp(a + b * x[n]), phi, p);
}
