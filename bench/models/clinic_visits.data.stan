functions {
  #include noise.stanfunctions
}
transformed data {
  int J = 40;
  int K = 2;
  array[J] int patients;
  for (j in 1 : J)
    patients[j] = 430 + 40 * j;
  int N = sum(patients);
  matrix[N, K] X = noise_rng(N, K);
  array[N] int visits;
  for (j in 1 : J) {
    int end = sum(patients[1 : j]);
    int start = end - patients[j] + 1;
    visits[start : end] = poisson_log_rng(normal_rng(-0.7, 0.25) + X[start : end] * [0.2, -0.1]');
  }
}
