transformed data {
  int J = 40;
  array[J] int y = poisson_rng(lognormal_rng(rep_vector(0.7, J), 0.3));
}
