transformed data {
  int T = 1000;
  vector[T] r;
  {
    real h = 1;
    real shock = 0;
    for (t in 1 : T) {
      h = 0.08 + (shock < 0 ? 0.22 : 0.06) * square(shock) + 0.78 * h;
      shock = student_t_rng(7, 0, sqrt(h * 5 / 7));
      r[t] = 0.04 + (t > 1 ? 0.1 * r[t - 1] : 0) + shock;
    }
  }
}
