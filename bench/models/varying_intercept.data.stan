functions {
  #include noise.stanfunctions
}
transformed data {
  int N = 1200;
  int J = 60;
  array[N] int g = discrete_range_rng(rep_array(1, N), J);
  vector[N] x = noise_rng(N, 1)[ : , 1];
  vector[N] y = to_vector(normal_rng(1 + 0.8 * noise_rng(J, 1)[g, 1] + 0.5 * x, 1));
}
