transformed data {
  int T = 1000;
  vector[T] r;
  {
    real v = 1;
    for (t in 1 : T) {
      r[t] = normal_rng(0.1, sqrt(v));
      v = 0.2 + 0.25 * square(r[t] - 0.1) + 0.55 * v;
    }
  }
}
