// Classes within schools, with a variance and a precision.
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
  vector[40] b;
  vector[10] a;
}
model {
  mu ~ normal(0, 5);
  variance ~ exponential(1);
  precision ~ lognormal(2, 2);
  sigma ~ exponential(1);
  b ~ normal(a[school], inv_sqrt(precision));
  a ~ normal(mu, sqrt(variance));
  y ~ normal(b[room], sigma);
}
