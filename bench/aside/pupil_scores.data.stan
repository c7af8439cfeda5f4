transformed data {
  int N = 1500;
  int C = 90;
  int S = 30;
  array[N] int class_of = sort_asc(discrete_range_rng(rep_array(1, N), C));
  array[C] int school_of = sort_asc(discrete_range_rng(rep_array(1, C), S));
  vector[N] pretest = to_vector(normal_rng(zeros_vector(N), 1));
  vector[N] free_meals = to_vector(bernoulli_logit_rng(-1.2 - 0.5 * pretest));
  vector[S] selective = to_vector(bernoulli_rng(rep_vector(0.25, S)));
  vector[N] score;
  {
    array[S] real school = normal_rng(50 + 4 * selective, 3.5);
    vector[C] classroom = to_vector(normal_rng(school[school_of], 2.5));
    score = to_vector(normal_rng(classroom[class_of] + 6 * pretest - 2 * free_meals, 7));
  }
}
