functions {
  #include noise.stanfunctions
}
transformed data {
  int N = 20000;
  int K = 12;
  matrix[N, K] X = noise_rng(N, K);
  for (k in 2 : K) 
    X[ : , k] += 0.6 * X[ : , k - 1];
  array[N] int y = bernoulli_logit_rng(-0.5 + X * linspaced_vector(K, -0.4, 0.4));
}
