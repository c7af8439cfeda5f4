functions {
  #include noise.stanfunctions
}
transformed data {
  int N = 600;
  int J = 30;
  array[N] int site = discrete_range_rng(rep_array(1, N), J);
  vector[N] x = noise_rng(N, 1)[ : , 1];
  array[N] int y = poisson_log_rng(0.8 + 0.3 * x + 0.4 * noise_rng(J, 1)[site, 1]);
  for (n in 1 : N) 
    y[n] *= bernoulli_rng(0.7);
}
