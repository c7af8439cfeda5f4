transformed data {
  int N = 40;
  vector[N] t = to_vector(weibull_rng(rep_vector(1.5, N), 2));
}
