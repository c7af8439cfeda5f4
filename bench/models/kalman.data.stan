functions {
  #include noise.stanfunctions
}
transformed data {
  int T = 200;
  vector[T] y = cumulative_sum(
                               cumulative_sum(0.05 * noise_rng(T, 1)[ : , 1])
                               + 0.3 * noise_rng(T, 1)[ : , 1])
                + noise_rng(T, 1)[ : , 1];
}
