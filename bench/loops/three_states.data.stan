transformed data {
  int T = 300;
  vector[T] y;
  vector[3] x = zeros_vector(3);
  for (t in 1 : T) {
    x = [[1, 1, 0], [0, 1, 0], [0, 0, 0.6]] * x + to_vector(normal_rng(zeros_vector(3), [0.3, 0.05, 0.6]));
    y[t] = x[1] + x[3] + normal_rng(0, 0.5);
  }
}
