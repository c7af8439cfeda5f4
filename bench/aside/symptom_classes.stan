// Latent classes of patients, from symptoms that are present or absent.
data {
  int<lower=1> N;
  int<lower=2> J;
  int<lower=2> C;
  array[N, J] int<lower=0, upper=1> y;
}
parameters {
  simplex[C] share;
  array[J] ordered[C] logit_p;
}
model {
  vector[C] log_share = log(share);
  share ~ dirichlet(rep_vector(3, C));
  for (j in 1 : J)
    logit_p[j] ~ normal(0, 2);
  for (n in 1 : N) {
    vector[C] lps = log_share;
    for (c in 1 : C)
      for (j in 1 : J)
        lps[c] += bernoulli_logit_lpmf(y[n, j] | logit_p[j, c]);
    target += log_sum_exp(lps);
  }
}
