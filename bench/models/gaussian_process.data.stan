transformed data {
  int N = 80;
  array[N] real x = uniform_rng(rep_array(-5, N), 5);
  vector[N] y = to_vector(normal_rng(sin(x), 0.3));
}
