// Bradley-Terry strengths of players, with Davidson's term for draws and an advantage for white.
data {
  int<lower=2> P;
  int<lower=1> G;
  array[G] int<lower=1, upper=P> white;
  array[G] int<lower=1, upper=P> black;
  array[G] int<lower=1, upper=3> result; // white wins, draw, black wins
}
parameters {
  vector[P] raw;
  real<lower=0> sigma;
  real advantage;
  real log_draw;
}
transformed parameters {
  vector[P] strength = sigma * raw;
}
model {
  raw ~ std_normal();
  sigma ~ lognormal(0, 0.5);
  advantage ~ normal(0, 1);
  log_draw ~ normal(0, 1);
  for (g in 1 : G) {
    real w = strength[white[g]] + advantage;
    real b = strength[black[g]];
    result[g] ~ categorical_logit([w, log_draw + (w + b) / 2, b]');
  }
}
generated quantities {
  array[P] int ranking;
  for (p in 1 : P)
    ranking[p] = P - rank(strength, p);
}
