transformed data {
  int N = 400;
  int E = 760;
  array[E] int left;
  array[E] int right;
  array[N] int y;
  vector[N] expected = to_vector(gamma_rng(rep_vector(5, N), 1));
  {
    int e = 0;
    for (n in 1 : N) {
      if (n % 20 != 0) {
        e += 1;
        left[e] = n;
        right[e] = n + 1;
      }
      if (n + 20 <= N) {
        e += 1;
        left[e] = n;
        right[e] = n + 20;
      }
      y[n] = poisson_rng(expected[n] * exp(0.5 * sin(n / 60.0) + 0.4 * cos((n - 1) % 20 / 3.0)));
    }
  }
}
