transformed data {
  int T = 120;
  vector[T] h = zeros_vector(T);
  for (t in 2 : T)
    h[t] = normal_rng(0.7 * h[t - 1], 0.2);
  array[T] int y = poisson_log_rng(1 + h);
}
