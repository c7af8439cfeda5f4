functions {
  #include "../models/noise.stanfunctions"
}
transformed data {
  int N_1 = 20;
  int N_2 = 36;
  int N = N_1 * N_2;
  int K = 3;
  int prior_only = 0;
  matrix[N, K] X;
  vector[N] Y;
  array[N] int J_1;
  array[N] int J_2;
  {
    vector[N_1] item = 0.1 * noise_rng(N_1, 1)[ : , 1];
    matrix[N_2, 2] subject = noise_rng(N_2, 2) * [[0.25, 0.04], [0, 0.1]];
    for (s in 1 : N_2)
      for (i in 1 : N_1) {
        int n = (s - 1) * N_1 + i;
        J_1[n] = i;
        J_2[n] = s;
        X[n] = [1, (s + i) % 2 - 0.5, discrete_range_rng(3, 11)];
        Y[n] = lognormal_rng(X[n] * [5.8, 0.08, 0.03]' + item[i] + dot_product(subject[s], X[n, 1 : 2]), 0.35);
      }
  }
  vector[N] Z_1_1 = X[ : , 1];
  vector[N] Z_2_1 = X[ : , 1];
  vector[N] Z_2_2 = X[ : , 2];
}
