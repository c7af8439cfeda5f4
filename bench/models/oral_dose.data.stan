transformed data {
  int S = 5;
  array[S] int samples = {7, 6, 7, 5, 6};
  int N = sum(samples);
  vector[S] dose = [2, 4, 6, 8, 10]';
  vector[S] volume = to_vector(lognormal_rng(zeros_vector(S), 0.15));
  array[N] real hour;
  vector[N] concentration;
  {
    array[7] real schedule = {0.5, 1, 2, 4, 6, 8, 10};
    int n = 0;
    for (s in 1 : S) {
      real vmax = lognormal_rng(0.2, 0.3);
      real gut = dose[s];
      real body = 0;
      for (k in 1 : samples[s]) {
        real dt = (schedule[k] - (k > 1 ? schedule[k - 1] : 0)) / 200;
        for (i in 1 : 200) {
          body += dt * (0.9 * gut - vmax * body / (4 + body));
          gut -= dt * 0.9 * gut;
        }
        n += 1;
        hour[n] = schedule[k];
        concentration[n] = lognormal_rng(log(body / volume[s]), 0.15);
      }
    }
  }
}
