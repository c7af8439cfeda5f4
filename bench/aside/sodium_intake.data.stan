transformed data {
  int N = 600;
  int M = N + 400 + 150;
  array[M] int person = sort_asc(append_array(linspaced_int_array(N, 1, N),
                                              append_array(linspaced_int_array(400, 1, 400), linspaced_int_array(150, 1, 150))));
  vector[N] age = to_vector(normal_rng(zeros_vector(N), 1));
  vector[N] smoker = to_vector(bernoulli_rng(rep_vector(0.25, N)));
  vector[M] measured;
  array[N] int hypertensive;
  {
    vector[N] intake = to_vector(normal_rng(0.2 * age, 1));
    measured = to_vector(normal_rng(intake[person], 0.7));
    hypertensive = bernoulli_logit_rng(-0.8 + 0.6 * intake + 0.7 * age + 0.4 * smoker);
  }
}
