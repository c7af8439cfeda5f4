functions {
  #include "../models/noise.stanfunctions"
}
transformed data {
  int N = 3000;
  int K = 12;
  matrix[N, K] X = rep_matrix(0, N, K);
  vector[N] cost;
  X[ : , 1 : 3] = noise_rng(N, 3) * [[1, 0.6, 0.2], [0, 0.8, 0.3], [0, 0, 0.9]];
  for (n in 1 : N) {
    int zone = discrete_range_rng(0, 5);
    int vehicle = categorical_rng([0.4, 0.25, 0.2, 0.1, 0.05]') - 1;
    if (zone > 0)
      X[n, 3 + zone] = 1;
    if (vehicle > 0)
      X[n, 8 + vehicle] = 1;
  }
  cost = to_vector(gamma_rng(1.6, 1.6 ./ exp(0.7 + X * (0.2 * noise_rng(K, 1)[ : , 1]))));
}
