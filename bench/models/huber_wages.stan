// Log wages with Huber errors whose scale depends on the sector.
functions {
  // Normal within k scales of the centre and exponential beyond; k must be fixed.
  real huber_lpdf(real y, real mu, real sigma, real k) {
    real r = abs(y - mu) / sigma;
    if (r <= k)
      return -0.5 * r ^ 2 - log(sigma);
    return -k * (r - 0.5 * k) - log(sigma);
  }
}
data {
  int<lower=1> N;
  int<lower=1> S;
  array[N] int<lower=1, upper=S> sector;
  array[N] int<lower=0, upper=1> part_time;
  vector[N] schooling;
  vector[N] experience;
  vector<lower=0>[N] wage;
}
parameters {
  vector[S] level;
  real b_school;
  real b_exp;
  real b_exp2;
  real b_part;
  vector<lower=0>[S] sigma;
}
model {
  level ~ normal(3, 1);
  b_school ~ normal(0, 0.5);
  b_exp ~ normal(0, 1);
  b_exp2 ~ normal(0, 1);
  b_part ~ normal(0, 1);
  sigma ~ exponential(2);
  for (i in 1 : N) {
    real decades = (experience[i] - 20) / 10;
    real mu = level[sector[i]] + b_school * (schooling[i] - 12) + b_exp * decades + b_exp2 * decades ^ 2;
    if (part_time[i] == 1)
      mu += b_part;
    target += huber_lpdf(log(wage[i]) | mu, sigma[sector[i]], 1.345);
  }
}
