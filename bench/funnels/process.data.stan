transformed data {
  int N = 30;
  array[N] real x = linspaced_array(N, 0, 10);
  array[N] int y = poisson_log_rng(1 + 0.5 * sin(to_vector(x)));
}
