transformed data {
  int J = 30;
  int N = 200 * J;
  array[N] int g = discrete_range_rng(rep_array(1, N), J);
  vector[N] y = to_vector(normal_rng(normal_rng(rep_vector(2, J), 1.5)[g], 1));
}
