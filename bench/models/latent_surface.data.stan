transformed data {
  int N = 36;
  int D = 2;
  array[N] vector[D] x;
  array[N] int sown = rep_array(8, N);
  array[N] int sprouted;
  for (i in 1 : N) {
    x[i] = [uniform_rng(-2, 2), uniform_rng(-2, 2)]';
    sprouted[i] = binomial_rng(sown[i], inv_logit(1.5 * cos(1.4 * x[i, 1]) + 0.5 * x[i, 2] - 0.3));
  }
}
