transformed data {
  int S = 60;
  int K = 7;
  array[S, 2] int treatment;
  array[S, 2] int n;
  array[S, 2] int r;
  for (s in 1 : S) {
    vector[K] d = [0, -0.2, -0.5, -0.3, -0.8, -0.1, -0.6]';
    real mu = normal_rng(-1, 0.6);
    int control = categorical_rng([0.6, 0.25, 0.15]');
    treatment[s] = {control, discrete_range_rng(control + 1, K)};
    n[s] = poisson_rng(rep_vector(25 + lognormal_rng(4.5, 0.8), 2));
    r[s] = binomial_rng(n[s], inv_logit([mu, mu + normal_rng(d[treatment[s, 2]] - d[control], 0.3)]));
  }
}
