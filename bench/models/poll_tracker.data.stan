transformed data {
  int W = 104;
  int H = 8;
  int N = 220;
  real last_result = 0.47;
  array[N] int week = sort_asc(discrete_range_rng(rep_array(1, N), W));
  array[N] int house = discrete_range_rng(rep_array(1, N), H);
  array[N] int asked = discrete_range_rng(rep_array(500, N), 1500);
  array[N] int in_favour;
  {
    vector[W] state = cumulative_sum(append_row(logit(last_result), to_vector(normal_rng(zeros_vector(W - 1), 0.025))));
    vector[H] lean = to_vector(normal_rng(zeros_vector(H), 0.08));
    in_favour = binomial_rng(asked, inv_logit(state[week] + lean[house]));
  }
}
