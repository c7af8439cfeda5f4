// One oral dose with saturable elimination, in subjects who gave different numbers of samples.
functions {
  vector kinetics(real t, vector amount, real ka, real vmax, real km) {
    vector[2] change;
    change[1] = -ka * amount[1];
    change[2] = ka * amount[1] - vmax * amount[2] / (km + amount[2]);
    return change;
  }
}
data {
  int<lower=1> S;
  int<lower=1> N;
  array[S] int<lower=1> samples;
  vector<lower=0>[S] dose;
  vector<lower=0>[S] volume;
  array[N] real<lower=0> hour;
  vector<lower=0>[N] concentration;
}
parameters {
  real<lower=0> ka;
  real<lower=0> km;
  real mu_vmax;
  real<lower=0> sd_vmax;
  vector<lower=0>[S] vmax;
  real<lower=0> sigma;
}
transformed parameters {
  vector[N] predicted;
  {
    int pos = 1;
    for (s in 1 : S) {
      array[samples[s]] vector[2] amount = ode_rk45(kinetics, [dose[s], 0]', 0, segment(hour, pos, samples[s]),
                                                    ka, vmax[s], km);
      for (k in 1 : samples[s])
        predicted[pos + k - 1] = amount[k, 2] / volume[s];
      pos += samples[s];
    }
  }
}
model {
  ka ~ lognormal(0, 0.5);
  km ~ lognormal(log(4), 0.25);
  mu_vmax ~ normal(0, 0.5);
  sd_vmax ~ lognormal(log(0.3), 0.4);
  vmax ~ lognormal(mu_vmax, sd_vmax);
  sigma ~ normal(0, 0.3);
  concentration ~ lognormal(log(predicted), sigma);
}
