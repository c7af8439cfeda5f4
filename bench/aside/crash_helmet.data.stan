transformed data {
  int N = 180;
  int M_f = 25;
  int M_g = 12;
  vector[N] x = sort_asc(to_vector(uniform_rng(zeros_vector(N), 60)));
  vector[N] y = to_vector(normal_rng(-100 * exp(-square((x - 21) / 6)) + 40 * exp(-square((x - 33) / 7)),
                                     14 + 22 * exp(-square((x - 30) / 14))));
}
