// A network meta-analysis of trials with two arms, with random treatment effects.
data {
  int<lower=1> S;
  int<lower=2> K;
  array[S, 2] int<lower=1, upper=K> treatment;
  array[S, 2] int<lower=1> n;
  array[S, 2] int<lower=0> r;
}
parameters {
  vector[S] mu;
  vector[K - 1] d_free;
  real<lower=0> tau;
  vector[S] z;
}
transformed parameters {
  vector[K] d = append_row(0, d_free);
  vector[S] delta = d[treatment[ : , 2]] - d[treatment[ : , 1]] + tau * z;
}
model {
  mu ~ normal(0, 10);
  d_free ~ normal(0, 10);
  tau ~ normal(0, 1);
  z ~ normal(0, 1);
  for (s in 1 : S) {
    r[s, 1] ~ binomial(n[s, 1], inv_logit(mu[s]));
    r[s, 2] ~ binomial(n[s, 2], inv_logit(mu[s] + delta[s]));
  }
}
generated quantities {
  matrix[K, K] odds_ratio;
  array[K] int best;
  vector[S] log_lik;
  for (a in 1 : K) {
    best[a] = d[a] == min(d);
    for (b in 1 : K)
      odds_ratio[a, b] = exp(d[a] - d[b]);
  }
  for (s in 1 : S)
    log_lik[s] = binomial_logit_lpmf(r[s] | n[s], [mu[s], mu[s] + delta[s]]);
}
