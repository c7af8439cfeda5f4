functions {
  #include noise.stanfunctions
}
transformed data {
  int N = 1000;
  int P = 10;
  matrix[N, P] X = noise_rng(N, P);
  vector[N] y = to_vector(student_t_rng(5, 1.5 * X * cos(linspaced_vector(P, 0, 20)), 5));
}
