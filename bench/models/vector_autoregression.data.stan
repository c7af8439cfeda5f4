transformed data {
  int T = 200;
  int K = 3;
  array[T] vector[K] y = rep_array(zeros_vector(K), T);
  for (t in 3 : T) 
    y[t] = multi_normal_rng(0.2 + 0.5 * y[t - 1] - 0.2 * reverse(y[t - 2]),
                            add_diag(rep_matrix(0.4, K, K), 0.6));
}
