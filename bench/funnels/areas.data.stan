transformed data {
  int K = 9;
  int N = K * K;
  int E = 2 * K * (K - 1);
  array[E] int left;
  array[E] int right;
  for (i in 1 : K)
    for (j in 1 : K - 1) {
      int e = 2 * ((i - 1) * (K - 1) + j);
      left[e - 1 : e] = {(i - 1) * K + j, (j - 1) * K + i};
      right[e - 1 : e] = {(i - 1) * K + j + 1, j * K + i};
    }
  array[N] int y = poisson_log_rng(1.2 + 0.2 * sin(linspaced_vector(N, 0, 5)));
}
