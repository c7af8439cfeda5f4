transformed data {
  int N = 180;
  int J = 6;
  int C = 2;
  array[N, J] int y;
  for (n in 1 : N)
    y[n] = bernoulli_rng(bernoulli_rng(0.35) ? {0.85, 0.7, 0.9, 0.6, 0.75, 0.55} : {0.15, 0.25, 0.3, 0.08, 0.2, 0.12});
}
