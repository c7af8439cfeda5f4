transformed data {
  int N = 600;
  int R = 5;
  array[N] int days;
  vector[N] window;
  vector[N] age;
  array[N] int region;
  {
    int i = 1;
    while (i <= N) {
      region[i] = discrete_range_rng(1, R);
      age[i] = uniform_rng(18, 90);
      window[i] = discrete_range_rng(1, 28);
      real delay = lognormal_rng(1 + 0.12 * region[i] + 0.008 * (age[i] - 50), 0.7);
      days[i] = to_int(delay);
      i += delay < window[i];
    }
  }
}
