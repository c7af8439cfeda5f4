// Group means near 25,000, far from any random start.
data {
  int N;
  int J;
  array[N] int g;
  vector[N] y;
}
parameters {
  real mu;
  real<lower=0> tau;
  real<lower=0> sigma;
  vector[J] a;
}
model {
  a ~ normal(mu, tau);
  y ~ normal(a[g], sigma);
}
