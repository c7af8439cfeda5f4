transformed data {
  int J = 20;
  vector[J] se = to_vector(uniform_rng(rep_vector(0.2, J), 1));
  vector[J] y = to_vector(normal_rng(student_t_rng(4, rep_vector(0.4, J), 0.2), se));
}
