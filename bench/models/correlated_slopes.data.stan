functions {
  #include noise.stanfunctions
}
transformed data {
  int N = 500;
  int J = 50;
  array[N] int g = discrete_range_rng(rep_array(1, N), J);
  vector[N] x = noise_rng(N, 1)[ : , 1];
  vector[N] y;
  {
    matrix[J, 2] u = noise_rng(J, 2) * [[0.7, 0.2], [0, 0.4]];
    y = to_vector(normal_rng(2 + u[g, 1] + (0.5 + u[g, 2]) .* x, 1));
  }
}
