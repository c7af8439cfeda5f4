functions {
  #include noise.stanfunctions
}
transformed data {
  int N = 300;
  matrix[N, 2] centre = inv_logit(noise_rng(N, 2) * 1.5);
  vector[N] deprivation = noise_rng(N, 1)[ : , 1];
  array[N] int children = discrete_range_rng(rep_array(40, N), 300);
  array[N] int degree;
  array[N] int vaccinated;
  array[4 * N * 2] int listed = rep_array(0, 4 * N * 2);
  {
    // Each district borders the four nearest to it.
    matrix[N, N] borders = rep_matrix(0, N, N);
    for (i in 1 : N) {
      array[N] int nearest = sort_indices_asc(rows_dot_self(centre - rep_matrix(centre[i], N)));
      for (j in nearest[2 : 5]) {
        borders[i, j] = 1;
        borders[j, i] = 1;
      }
    }
    int pos = 0;
    for (i in 1 : N) {
      degree[i] = to_int(sum(borders[i]));
      for (j in 1 : N)
        if (borders[i, j] == 1) {
          pos += 1;
          listed[pos] = j;
        }
    }
    matrix[N, N] precision = 2 * add_diag(-0.8 * borders, 0.8 * to_vector(degree) + 0.2);
    vector[N] u = cholesky_decompose(inverse_spd(precision)) * noise_rng(N, 1)[ : , 1];
    vaccinated = binomial_rng(children, inv_logit(1 - 0.3 * deprivation + u));
  }
  array[sum(degree)] int neighbour = head(listed, sum(degree));
}
