transformed data {
  int N = 1200;
  int n_state = 30;
  int n_age = 6;
  int n_edu = 5;
  array[N] int state;
  array[N] int age = discrete_range_rng(rep_array(1, N), n_age);
  array[N] int edu = discrete_range_rng(rep_array(1, N), n_edu);
  vector[N] male = to_vector(bernoulli_rng(rep_vector(0.48, N))) - 0.5;
  vector[n_state] past_vote = to_vector(normal_rng(zeros_vector(n_state), 1));
  array[N] int y;
  array[n_state, n_age, n_edu, 2] int census;
  {
    vector[n_state] size_of = to_vector(normal_rng(zeros_vector(n_state), 0.8));
    vector[n_state] u = to_vector(normal_rng(0.4 * past_vote, 0.35));
    for (n in 1 : N) {
      state[n] = categorical_logit_rng(size_of);
      y[n] = bernoulli_logit_rng(-0.2 + 0.3 * male[n] + u[state[n]] + 0.2 * (age[n] - 3.5) - 0.25 * (edu[n] - 3));
    }
    for (s in 1 : n_state)
      for (a in 1 : n_age)
        for (e in 1 : n_edu)
          census[s, a, e] = neg_binomial_2_log_rng(rep_vector(8 + size_of[s], 2), 5);
  }
}
