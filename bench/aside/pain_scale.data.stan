transformed data {
  int P = 70;
  int N = 4 * P;
  int K = 5;
  array[N] int patient;
  vector[N] week;
  vector[N] treated;
  array[N] int rating;
  for (i in 1 : P) {
    real u = normal_rng(0, 0.8);
    for (v in 1 : 4) {
      int n = 4 * (i - 1) + v;
      patient[n] = i;
      week[n] = (v - 1) / 3.0;
      treated[n] = i % 2;
      rating[n] = ordered_probit_rng(u - (0.4 + 0.7 * treated[n]) * week[n], [-1.7, -0.7, 0.2, 1.1]');
    }
  }
}
