transformed data {
  int N = 150;
  vector[N] x = to_vector(uniform_rng(rep_vector(-1, N), 1));
  vector[N] y;
  for (n in 1 : N) {
    int k = poisson_rng(2 * exp(0.3 * x[n]));
    y[n] = k == 0 ? 0 : gamma_rng(2 * k, 2);
  }
}
