functions {
  #include "../models/noise.stanfunctions"
}
transformed data {
  int R = 40;
  int T = 3;
  int K = 16;
  vector[R] forest = to_vector(uniform_rng(rep_vector(-1, R), 1));
  matrix[R, T] wind = noise_rng(R, T);
  array[R, T] int y;
  for (i in 1 : R)
    y[i] = binomial_rng(poisson_log_rng(0.9 + 0.6 * forest[i]), inv_logit(0.5 - 0.7 * wind[i]));
}
