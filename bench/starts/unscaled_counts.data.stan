transformed data {
  int N = 200;
  matrix[N, 2] X = to_matrix(uniform_rng(rep_vector(18, 2 * N), 90), N, 2);
  array[N] int y = poisson_log_rng(2 + X * [0.03, -0.01]');
}
