functions {
  #include noise.stanfunctions
}
transformed data {
  int N = 700;
  int K = 4;
  matrix[N, K] X = noise_rng(N, K);
  vector[N] time = fmin(4, to_vector(weibull_rng(1.4, exp(1 + X * [0.4, -0.3, 0.1, 0]'))));
  array[N] int died;
  for (n in 1 : N) 
    died[n] = time[n] < 4;
}
