transformed data {
  int N = 200;
  vector[N] x = to_vector(uniform_rng(rep_vector(-1, N), 1));
  array[N] int y = binomial_rng(8, inv_logit(-0.8 + 0.5 * x));
}
