// The posterior of nested.stan, rewritten by hand.
data {
  int N;
  array[N] int room;
  array[40] int school;
  vector[N] y;
}
parameters {
  real mu;
  real<lower=0> variance;
  real<lower=0> precision;
  real<lower=0> sigma;
  vector[40] u;
  vector[10] z;
}
transformed parameters {
  vector[10] a = mu + sqrt(variance) * z;
  vector[40] b = a[school] + inv_sqrt(precision) * u;
}
model {
  mu ~ normal(0, 5);
  variance ~ exponential(1);
  precision ~ lognormal(2, 2);
  sigma ~ exponential(1);
  z ~ std_normal();
  u ~ std_normal();
  y ~ normal(b[room], sigma);
}
