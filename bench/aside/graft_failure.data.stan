functions {
  #include "../models/noise.stanfunctions"
}
transformed data {
  int N = 900;
  int H = 35;
  int P = 4;
  int J = 6;
  vector[J + 1] breaks = [0, 0.5, 1, 2, 3, 5, 8]';
  array[N] int hospital = discrete_range_rng(rep_array(1, N), H);
  matrix[N, P] X = append_col(noise_rng(N, 3), to_vector(bernoulli_rng(rep_vector(0.4, N))));
  vector[N] years;
  array[N] int failed;
  {
    array[H] real frailty = gamma_rng(rep_vector(3, H), 3);
    for (i in 1 : N) {
      real event = weibull_rng(0.8, (0.2 * frailty[hospital[i]] * exp(X[i] * [0.4, -0.2, 0.1, -0.5]')) ^ -1.25);
      years[i] = fmin(event, uniform_rng(1, 8));
      failed[i] = years[i] == event;
    }
  }
}
