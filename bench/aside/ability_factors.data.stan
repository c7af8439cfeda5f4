transformed data {
  int N = 300;
  int P = 9;
  int D = 3;
  array[P] int factor_of = {1, 1, 1, 2, 2, 2, 3, 3, 3};
  array[N] vector[P] y;
  for (n in 1 : N) {
    vector[D] score = multi_normal_rng(zeros_vector(D), [[1, 0.45, 0.45], [0.45, 1, 0.3], [0.45, 0.3, 1]]);
    y[n] = to_vector(normal_rng([4.9, 6.1, 2.3, 3.1, 4.3, 2.2, 4.2, 5.5, 5.4]'
                                + [0.85, 0.8, 0.8, 1, 1.1, 0.9, 0.6, 0.75, 0.65]' .* score[factor_of],
                                [0.75, 0.8, 0.75, 0.6, 0.65, 0.6, 0.9, 0.7, 0.75]'));
  }
}
