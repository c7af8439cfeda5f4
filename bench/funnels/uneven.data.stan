transformed data {
  int N = 3 * 400 + 57 * 3;
  array[N] int g;
  for (n in 1 : N)
    g[n] = n <= 1200 ? 1 + n % 3 : 4 + n % 57;
  array[N] int y = bernoulli_logit_rng(normal_rng(rep_vector(-0.3, 60), 0.4)[g]);
}
