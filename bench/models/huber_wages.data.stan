transformed data {
  int N = 1500;
  int S = 4;
  array[N] int sector;
  array[N] int part_time = bernoulli_rng(rep_vector(0.2, N));
  vector[N] schooling = 8 + to_vector(binomial_rng(rep_array(12, N), 0.4));
  vector[N] experience = to_vector(uniform_rng(zeros_vector(N), 42));
  vector[N] wage;
  for (i in 1 : N) {
    sector[i] = categorical_rng([0.4, 0.3, 0.2, 0.1]');
    real mu = 2 + 0.1 * sector[i] + 0.08 * (schooling[i] - 12) + 0.04 * experience[i]
              - 0.0006 * square(experience[i]) - 0.2 * part_time[i];
    wage[i] = lognormal_rng(mu, bernoulli_rng(0.06) ? 1.2 : 0.2 + 0.04 * sector[i]);
  }
}
