// Every constrained type. Each enters the density through weights that differ by
// element, so a wrong order or transform changes the gradient.
functions {
  real weigh(matrix m) {
    vector[num_elements(m)] v = to_vector(m);
    return sin(dot_product(v, linspaced_vector(rows(v), 0.3, 1.7)));
  }
  real weigh(vector v) { return weigh(to_matrix(v)); }
}
transformed data {
  vector[3] floors = [-1, negative_infinity(), 2]';
  array[2] vector[2] ceilings = {[1, 2]', [positive_infinity(), 4]'};
}
parameters {
  real<lower=1> low;
  real<upper=low> high;
  real<lower=high, upper=low> between;
  vector<lower=floors>[3] by_vector;
  array[2] vector<lower=-1, upper=ceilings>[2] by_array;
  matrix<offset=between, multiplier=low>[2, 3] affine;
  row_vector<multiplier=[1, 2]>[2] scaled;
  array[2, 2] matrix[2, 2] nested;
  ordered[3] rising;
  positive_ordered[3] rising_positive;
  array[2] simplex[4] shares;
  simplex[1] certain;
  unit_vector[3] direction;
  sum_to_zero_vector[4] contrasts;
  sum_to_zero_matrix[3, 4] interactions;
  column_stochastic_matrix[3, 2] by_column;
  row_stochastic_matrix[2, 3] by_row;
  cholesky_factor_corr[4] corr_factor;
  cholesky_factor_cov[4, 2] tall_factor;
  corr_matrix[4] corr;
  cov_matrix[3] cov;
  array[2, 2] tuple(real<lower=0>, tuple(simplex[3], array[2] real)) pairs;
  complex_matrix[2, 2] waves;
  array[2] complex points;
  vector[0] nothing;
}
model {
  target += low * high - square(between) + weigh(by_vector) + weigh(by_array[1]) - weigh(by_array[2]);
  target += weigh(affine) + weigh(scaled') + weigh(nested[1, 2]) * weigh(nested[2, 1]) + weigh(nested[2, 2]);
  target += weigh(rising) + weigh(rising_positive) + weigh(shares[1]) - weigh(shares[2]) + weigh(certain);
  target += weigh(direction) + weigh(contrasts) + weigh(interactions .* interactions) + interactions[1, 2];
  target += weigh(by_column) + weigh(by_row) + weigh(corr_factor) + weigh(tall_factor) + weigh(corr) + weigh(cov);
  for (i in 1:2) for (j in 1:2) target += (i + 3 * j) * pairs[i, j].1 * weigh(pairs[i, j].2.1) + i * pairs[i, j].2.2[j];
  target += weigh(get_real(waves)) * weigh(get_imag(waves)) + get_real(points[1]) - 2 * get_imag(points[2]);
}
