// A small count model with exposure and overdispersion.
data {
  int N;
  vector[N] dose;
  vector[N] exposure;
  array[N] int y;
}
parameters {
  real a;
  real b;
  real<lower=0> phi;
}
model {
  a ~ normal(0, 3);
  b ~ normal(0, 1);
  phi ~ gamma(2, 0.1);
  for (n in 1 : N) 
    y[n] ~ neg_binomial_2(exposure[n] * exp(a + b * dose[n]), phi);
}
