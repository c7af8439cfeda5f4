transformed data {
  int J = 25;
  int N = 4 * J;
  array[N] int g;
  for (n in 1 : N)
    g[n] = 1 + n % J;
  vector[N] x = to_vector(normal_rng(rep_vector(0.5, N), 1));
  vector[N] y = to_vector(normal_rng(to_vector(normal_rng(rep_vector(1, J), 0.5))[g] + to_vector(normal_rng(rep_vector(-1, J), 0.3))[g] .* x, 1));
}
