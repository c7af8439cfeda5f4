transformed data {
  int N = 500;
  int K = 3;
  vector[N] y;
  for (n in 1 : N) 
    y[n] = normal_rng(4 * (categorical_rng([0.3, 0.45, 0.25]') - 2), 0.9);
}
