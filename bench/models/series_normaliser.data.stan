transformed data {
  int N = 200;
  int J = 4;
  array[N] int g = discrete_range_rng(rep_array(1, N), J);
  array[N] int y = binomial_rng(12, [0.2, 0.3, 0.4, 0.5][g]);
}
