functions {
  #include noise.stanfunctions
}
transformed data {
  int N = 800;
  int K = 5;
  matrix[N, K] X = noise_rng(N, K);
  vector[N] y = fmax(0, to_vector(normal_rng(0.5 + X * linspaced_vector(K, -1, 1), 1.5)));
}
