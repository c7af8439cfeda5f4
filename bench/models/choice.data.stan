functions {
  #include noise.stanfunctions
}
transformed data {
  int N = 600;
  int K = 5;
  int C = 4;
  matrix[N, K] X = noise_rng(N, K);
  array[N] int y;
  {
    matrix[K, C] beta = 0.6 * noise_rng(K, C);
    for (n in 1 : N) 
      y[n] = categorical_logit_rng((X[n] * beta)');
  }
}
