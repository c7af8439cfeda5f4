transformed data {
  int T = 100;
  vector[T] y = to_vector(normal_rng(sin(linspaced_vector(T, 0, 6)), 0.5));
}
