transformed data {
  int N = 500;
  vector[N] x = to_vector(normal_rng(zeros_vector(N), 1));
  array[N] int y = bernoulli_logit_rng(x);
}
