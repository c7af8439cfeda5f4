transformed data {
  int G = 8;
  int N = G * 60;
  array[N] int gauge;
  vector[N] decade;
  vector[N] peak;
  for (g in 1 : G) {
    real location = lognormal_rng(1.5, 0.5);
    real spread = location * lognormal_rng(-1.2, 0.15);
    for (t in 1 : 60) {
      int i = 60 * (g - 1) + t;
      gauge[i] = g;
      decade[i] = (t - 30) / 10.0;
      peak[i] = location * exp(0.02 * decade[i]) + spread / 0.12 * (exponential_rng(1) ^ -0.12 - 1);
    }
  }
}
