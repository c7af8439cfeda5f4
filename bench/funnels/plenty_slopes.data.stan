transformed data {
  int J = 20;
  int N = 150 * J;
  array[N] int g = discrete_range_rng(rep_array(1, N), J);
  vector[N] x = to_vector(normal_rng(zeros_vector(N), 1));
  vector[N] y = to_vector(normal_rng(to_vector(normal_rng(rep_vector(1, J), 1))[g] + to_vector(normal_rng(rep_vector(-1, J), 1))[g] .* x, 1));
}
