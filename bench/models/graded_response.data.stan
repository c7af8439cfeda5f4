transformed data {
  int P = 120;
  int I = 7;
  int C = 5;
  vector[P] treated = to_vector(bernoulli_rng(rep_vector(0.5, P)));
  array[P, I] int answer;
  for (p in 1 : P) {
    real theta = normal_rng(0.5 * treated[p], 1);
    for (i in 1 : I)
      answer[p, i] = bernoulli_rng(0.08) ? 0
                     : ordered_logistic_rng((0.8 + 0.15 * i) * theta, [-2, -0.6, 0.7, 2.1]' + 0.5 * sin(i));
  }
}
