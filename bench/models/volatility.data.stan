transformed data {
  int T = 400;
  vector[T] y;
  {
    real h = -1;
    for (t in 1 : T) {
      h = normal_rng(-1 + 0.9 * (h + 1), 0.4);
      y[t] = normal_rng(0, exp(h / 2));
    }
  }
}
