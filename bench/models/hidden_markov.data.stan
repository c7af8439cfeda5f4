transformed data {
  int T = 300;
  int K = 3;
  vector[T] y;
  {
    int state = 1;
    for (t in 1 : T) {
      if (bernoulli_rng(0.2)) 
        state = discrete_range_rng(1, K);
      y[t] = normal_rng(3 * (state - 2), 0.9);
    }
  }
}
