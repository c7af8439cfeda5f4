transformed data {
  int N = 60;
  int K = 20;
  matrix[N, K] X = to_matrix(normal_rng(zeros_vector(N * K), 1), N, K);
  vector[N] y = to_vector(normal_rng(0.3 * X[ : , 1], 1));
}
