transformed data {
  int T = 150;
  array[T] int accidents = poisson_rng(append_row(rep_vector(3.1, 60), rep_vector(1.2, T - 60)));
}
