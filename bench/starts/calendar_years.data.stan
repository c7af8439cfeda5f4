transformed data {
  int N = 120;
  vector[N] year = linspaced_vector(N, 1990, 2020);
  vector[N] y = to_vector(student_t_rng(4, 30000 + 800 * (year - 2000), 2000));
}
