transformed data {
  int N = 730;
  int M = 14;
  vector[N] temperature;
  array[N] int weekday;
  array[N] int deaths;
  for (n in 1 : N) {
    temperature[n] = normal_rng(14 - 10 * cos(2 * pi() * n / 365), 3.5);
    weekday[n] = n % 7 + 1;
    deaths[n] = neg_binomial_2_log_rng(3 + 0.015 * fdim(18, temperature[n]) + 0.006 * square(fdim(temperature[n], 21))
                                       + 0.05 * (weekday[n] == 1), 30);
  }
}
