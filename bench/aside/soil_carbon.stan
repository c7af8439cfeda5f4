// Carbon dioxide given off by incubated soil: two pools that feed each other, in replicate jars.
functions {
  vector two_pools(real t, vector C, vector k, real a21, real a12) {
    return [-k[1] * C[1] + a12 * k[2] * C[2], -k[2] * C[2] + a21 * k[1] * C[1]]';
  }
}
data {
  int<lower=1> T;
  int<lower=1> J;
  real<lower=0> total;
  array[T] real<lower=0> day;
  array[J] vector<lower=0>[T] evolved;
}
parameters {
  positive_ordered[2] rate;
  real<lower=0, upper=1> a21;
  real<lower=0, upper=1> a12;
  real<lower=0, upper=1> labile;
  real<lower=0> sigma;
}
transformed parameters {
  vector[T] expected;
  {
    array[T] vector[2] C = ode_rk45(two_pools, total * [labile, 1 - labile]', 0, day, reverse(rate), a21, a12);
    for (t in 1 : T)
      expected[t] = total - sum(C[t]);
  }
}
model {
  rate[1] ~ lognormal(log(0.005), 1);
  rate[2] ~ lognormal(log(0.1), 0.7);
  a21 ~ beta(4, 12);
  a12 ~ beta(2, 18);
  labile ~ beta(2, 8);
  sigma ~ normal(0, 0.2);
  for (j in 1 : J)
    evolved[j] ~ lognormal(log(expected), sigma);
}
