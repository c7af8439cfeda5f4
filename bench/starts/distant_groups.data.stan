transformed data {
  int J = 60;
  int N = 10 * J;
  array[N] int g = discrete_range_rng(rep_array(1, N), J);
  vector[N] y = to_vector(normal_rng(normal_rng(rep_vector(25000, J), 100)[g], 25));
}
