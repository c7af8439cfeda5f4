transformed data {
  int A = 24;
  int N = 10 * A;
  array[N] int animal;
  array[A] int diet;
  vector[N] week;
  vector[N] weight;
  for (a in 1 : A) {
    diet[a] = a % 2;
    vector[3] p = exp(multi_normal_rng([1.1, -1.3, 1.6]' + diet[a] * [0.15, 0.05, 0]',
                                       quad_form_diag([[1, -0.3, 0.3], [-0.3, 1, -0.4], [0.3, -0.4, 1]], [0.15, 0.2, 0.15])));
    for (k in 1 : 10) {
      int n = 10 * (a - 1) + k;
      animal[n] = a;
      week[n] = 2 * k;
      weight[n] = abs(normal_rng(p[1] * exp(-exp(-p[2] * (week[n] - p[3]))), 0.08));
    }
  }
}
