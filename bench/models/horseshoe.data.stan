functions {
  #include noise.stanfunctions
}
transformed data {
  int N = 100;
  int P = 140;
  real expected_signals = 8;
  matrix[N, P] X = noise_rng(N, P);
  for (p in 2 : P)
    X[ : , p] += 0.3 * X[ : , p - 1];
  vector[N] y = to_vector(normal_rng(1 + X[ : , {4, 31, 58, 90, 127}] * [0.8, -0.6, 0.5, -0.4, 0.3]', 1));
}
