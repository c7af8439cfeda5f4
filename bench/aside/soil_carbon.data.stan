transformed data {
  int T = 14;
  int J = 3;
  real total = 8;
  array[T] real day = {1, 2, 3, 5, 7, 10, 14, 21, 28, 35, 49, 63, 77, 91};
  array[J] vector[T] evolved;
  for (t in 1 : T) {
    vector[2] pools = matrix_exp(day[t] * [[-0.14, 0.1 * 0.004], [0.25 * 0.14, -0.004]]) * [0.18, 0.82]';
    for (j in 1 : J)
      evolved[j, t] = lognormal_rng(log(total * (1 - sum(pools))), 0.07);
  }
}
