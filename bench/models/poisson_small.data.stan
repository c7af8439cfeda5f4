transformed data {
  int N = 40;
  vector[N] dose = linspaced_vector(N, 0, 5);
  vector[N] exposure = to_vector(uniform_rng(rep_vector(1, N), 3));
  array[N] int y = neg_binomial_2_rng(exposure .* exp(0.5 + 0.3 * dose), 4);
}
