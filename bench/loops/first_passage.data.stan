transformed data {
  int N = 200;
  vector[N] t = 0.3 + to_vector(lognormal_rng(rep_vector(-1, N), 0.6));
  array[N] int up = bernoulli_rng(rep_vector(0.7, N));
}
