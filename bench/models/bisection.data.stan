transformed data {
  int N = 100;
  vector[N] free = to_vector(lognormal_rng(zeros_vector(N), 1));
  vector[N] total = free + 2 * free ./ (0.7 + free);
  vector[N] y = to_vector(lognormal_rng(log(free), 0.2));
}
