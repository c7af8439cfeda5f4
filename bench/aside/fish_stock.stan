// A surplus production model of a fishery: latent biomass, known catches and a survey index.
data {
  int<lower=2> T;
  vector<lower=0>[T] landed;
  vector<lower=0>[T] index;
}
parameters {
  real<lower=0> r;
  real<lower=0> K;
  real<lower=0> q;
  real<lower=0> sigma_process;
  real<lower=0> sigma_survey;
  vector<lower=0>[T] P;
}
transformed parameters {
  vector[T] P_median;
  P_median[1] = 1;
  for (t in 2 : T)
    P_median[t] = fmax(P[t - 1] + r * P[t - 1] * (1 - P[t - 1]) - landed[t - 1] / K, 0.001);
}
model {
  r ~ lognormal(log(0.3), 0.4);
  K ~ lognormal(log(250), 0.25);
  q ~ lognormal(log(0.25), 0.3);
  sigma_process ~ lognormal(log(0.08), 0.2);
  sigma_survey ~ lognormal(log(0.12), 0.3);
  for (t in 1 : T) {
    P[t] ~ lognormal(log(P_median[t]), sigma_process);
    index[t] ~ lognormal(log(q * K * P[t]), sigma_survey);
  }
}
generated quantities {
  vector[T] biomass = K * P;
  real msy = r * K / 4;
}
