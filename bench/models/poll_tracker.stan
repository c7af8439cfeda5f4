// Support as a weekly random walk from the last election, seen through polls with house effects.
data {
  int<lower=2> W;
  int<lower=1> H;
  int<lower=1> N;
  array[N] int<lower=1, upper=W> week;
  array[N] int<lower=1, upper=H> house;
  array[N] int<lower=1> asked;
  array[N] int<lower=0> in_favour;
  real<lower=0, upper=1> last_result;
}
parameters {
  vector[W - 1] innovation;
  real<lower=0> sd_walk;
  vector[H] lean;
}
transformed parameters {
  vector[W] state;
  state[1] = logit(last_result);
  for (w in 2 : W)
    state[w] = state[w - 1] + sd_walk * innovation[w - 1];
}
model {
  innovation ~ std_normal();
  sd_walk ~ normal(0, 0.05);
  lean ~ normal(0, 0.1);
  in_favour ~ binomial_logit(asked, state[week] + lean[house]);
}
generated quantities {
  vector[W] support = inv_logit(state);
  int ahead_in_a_month = normal_rng(state[W], 2 * sd_walk) > 0;
}
