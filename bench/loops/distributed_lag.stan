// A distributed lag whose length depends on its decay, so that the whole program is interpreted.
functions {
  vector weights(real d) {
    int k = 1;
    while (exp(-k / d) > 1e-4 && k < 40) k += 1;
    vector[k] w;
    for (i in 1 : k)
      w[i] = exp(-i / d);
    return w / sum(w);
  }
}
data {
  int N;
  vector[N] x;
  array[N] int y;
}
parameters {
  real a;
  real b;
  real<lower=0> d;
}
model {
  vector[size(weights(d))] w = weights(d);
  int L = rows(w);
  a ~ normal(0, 1);
  b ~ normal(0, 2);
  d ~ lognormal(0, 0.5);
  for (n in 41 : N)
    y[n] ~ bernoulli_logit(a + b * dot_product(reverse(w), x[(n - L + 1) : n]));
}
