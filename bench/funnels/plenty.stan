// Written non-centred, with 200 rows a group.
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
  vector[J] z;
}
transformed parameters {
  vector[J] a = mu + tau * z;
}
model {
  mu ~ normal(0, 5);
  tau ~ normal(0, 2);
  sigma ~ exponential(1);
  z ~ std_normal();
  y ~ normal(a[g], sigma);
}
