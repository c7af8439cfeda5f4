functions {
  #include noise.stanfunctions
}
transformed data {
  int N = 600;
  int K = 4;
  int C = 5;
  matrix[N, K] X = noise_rng(N, K);
  array[N] int y;
  for (n in 1 : N) 
    y[n] = ordered_logistic_rng(X[n] * [1, -0.5, 0.2, 0]', [-2, -0.5, 0.7, 2]');
}
