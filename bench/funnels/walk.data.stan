transformed data {
  int T = 100;
  vector[T] y = to_vector(normal_rng(cumulative_sum(normal_rng(zeros_vector(T), 0.08)), 1));
}
