transformed data {
  int M = 350;
  int T = 9;
  array[M, T] int seen = rep_array(0, M, T);
  array[M] int sex = discrete_range_rng(rep_array(1, M), 2);
  vector[M] mass = to_vector(normal_rng(zeros_vector(M), 1));
  vector[T] effort = to_vector(normal_rng(zeros_vector(T), 1));
  for (i in 1 : M) {
    int ringed = discrete_range_rng(1, T - 1);
    seen[i, ringed] = 1;
    for (t in (ringed + 1) : T) {
      if (!bernoulli_logit_rng(0.8 + 0.4 * sin(2 * t) + 0.35 * mass[i]))
        break;
      seen[i, t] = bernoulli_logit_rng(-0.3 + 0.5 * sex[i] + 0.4 * effort[t]);
    }
  }
}
