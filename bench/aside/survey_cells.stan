// Multilevel regression of a survey answer, poststratified to census cells.
data {
  int<lower=1> N;
  int<lower=1> n_state;
  int<lower=1> n_age;
  int<lower=1> n_edu;
  array[N] int<lower=1, upper=n_state> state;
  array[N] int<lower=1, upper=n_age> age;
  array[N] int<lower=1, upper=n_edu> edu;
  vector[N] male;
  vector[n_state] past_vote;
  array[N] int<lower=0, upper=1> y;
  array[n_state, n_age, n_edu, 2] int<lower=0> census;
}
parameters {
  real alpha;
  real b_male;
  real b_vote;
  real<lower=0> sigma_state;
  real<lower=0> sigma_age;
  real<lower=0> sigma_edu;
  vector<multiplier=sigma_state>[n_state] a_state;
  vector<multiplier=sigma_age>[n_age] a_age;
  vector<multiplier=sigma_edu>[n_edu] a_edu;
}
model {
  y ~ bernoulli_logit(alpha + b_male * male + b_vote * past_vote[state] + a_state[state] + a_age[age] + a_edu[edu]);
  a_state ~ normal(0, sigma_state);
  a_age ~ normal(0, sigma_age);
  a_edu ~ normal(0, sigma_edu);
  {alpha, b_male, b_vote} ~ normal(0, 2);
  {sigma_state, sigma_age, sigma_edu} ~ normal(0, 0.5);
}
generated quantities {
  vector[n_state] support;
  for (s in 1 : n_state) {
    real yes = 0;
    real total = 0;
    for (a in 1 : n_age)
      for (e in 1 : n_edu)
        for (m in 1 : 2) {
          yes += census[s, a, e, m]
                 * inv_logit(alpha + b_male * (m - 1.5) + b_vote * past_vote[s] + a_state[s] + a_age[a] + a_edu[e]);
          total += census[s, a, e, m];
        }
    support[s] = yes / total;
  }
}
