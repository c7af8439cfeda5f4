transformed data {
  int N = 400;
  int K = 4;
  vector[K + 1] band = [0.2, 3, 12, 32, 80]';
  vector[N] discount = to_vector(uniform_rng(rep_vector(-1, N), 1));
  vector[N] tenure = to_vector(normal_rng(zeros_vector(N), 1));
  array[N] int orders;
  for (n in 1 : N) {
    int k = categorical_logit_rng([0, 0.2, -0.1, -0.6]' + [0, 0.3, 0.6, 1]' * tenure[n]);
    orders[n] = poisson_rng([1.2, 7, 21, 48][k] * exp((0.35 - 0.07 * k) * discount[n]));
  }
}
