functions {
  // Irregular containers, every element of which depends on x in its own way.
  matrix mat(real x, int m, int n) {
    matrix[m, n] a;
    for (i in 1:m) for (j in 1:n) a[i, j] = sin(x * (1.7 * i * i + 0.9 * j * j + 0.6 * i * j)) + 0.1 * j;
    return a;
  }
  vector vec(real x, int n) { return col(mat(x, n, 1), 1); }
  row_vector rvec(real x, int n) { return row(mat(x, 1, n), 1); }
  array[] real arr(real x, int n) { return to_array_1d(vec(x, n)); }
  array[] vector vecs(real x, int count, int n) {
    array[count] vector[n] out;
    for (i in 1:count) out[i] = vec(x + 0.3 * i, n);
    return out;
  }
  matrix spd(real x, int n) { return add_diag(tcrossprod(mat(x, n, n)), 0.5); }
  matrix moves(real x, int n) {
    matrix[n, n] a;
    for (i in 1:n) a[i] = softmax(vec(x + i, n))';
    return a;
  }
  complex num(real x) { return to_complex(x, 0.4 - x * x); }
  complex_matrix cmat(real x, int m, int n) { return to_complex(mat(x, m, n), mat(x + 1, m, n)); }
  complex_vector cvec(real x, int n) { return to_complex(vec(x, n), vec(x + 1, n)); }
  complex_matrix adjoint(complex_matrix a) { return conj(a)'; }
  // Stan demands a symmetric matrix, and then decomposes the Hermitian one with its lower triangle.
  complex_matrix hermitian(real x, int n) {
    complex_matrix[n, n] a = cmat(x, n, n) + cmat(x, n, n)';
    for (i in 1:n) a[i, i] = get_real(a[i, i]);
    return a;
  }

  // Likelihoods of latent variables: log-concave, heavy-tailed, and coupled in pairs.
  real counts(vector theta, array[] int y, real phi, real shift) { return neg_binomial_2_log_lpmf(y | theta + shift, phi); }
  real heavy(vector theta, vector y, real sigma) { return student_t_lpdf(y | 4, theta, sigma); }
  real paired(vector theta, vector y, real scale) {
    return normal_lpdf(y | theta[{1, 3, 5}], scale * exp(0.3 * theta[{2, 4, 6}]));
  }

  // odd gives every second latent variable no variance, which makes paired normal.
  matrix odd(real x) {
    matrix[6, 6] k = rep_matrix(0, 6, 6);
    k[{1, 3, 5}, {1, 3, 5}] = spd(x, 3);
    return k;
  }

  // fold gives one number that tells shapes, and every element's place, apart.
  real fold(matrix a) {
    real total = rows(a) + 0.1 * cols(a);
    for (i in 1:rows(a)) for (j in 1:cols(a)) total += cos(1.3 * i + 0.7 * j * j) * a[i, j];
    return total;
  }
  real fold(vector a) { return fold(to_matrix(a)); }
  real fold(row_vector a) { return fold(to_matrix(a)); }
  real fold(array[] real a) { return 1 + fold(to_vector(a)); }
  real fold(array[,] real a) { return 1 + fold(to_matrix(a)); }
  real fold(array[] vector a) {
    real total = size(a);
    for (i in 1:size(a)) total += fold(a[i]) / i;
    return total;
  }
  real fold(complex z) { return get_real(z) + 0.37 * get_imag(z); }
  real fold(complex_matrix a) { return fold(get_real(a)) + 0.37 * fold(get_imag(a)); }
  real fold(complex_vector a) { return fold(to_matrix(a)); }
  real fold(complex_row_vector a) { return fold(to_matrix(a)); }

  // Products of factors, in which the arbitrary signs and phases cancel.
  real fold_eigen(tuple(matrix, vector) e) { return fold(diag_post_multiply(e.1, exp(e.2 / 9)) * e.1') + fold(e.2); }
  real fold_svd(tuple(matrix, vector, matrix) e) { return fold(diag_post_multiply(e.1, log(e.2)) * e.3') + fold(e.2); }
  real fold_qr(tuple(matrix, matrix) e) { return fold(e.1) + 2 * fold(e.2); }
  real fold_csr(tuple(vector, array[] int, array[] int) e) { return fold(e.1) + 2 * fold(to_vector(e.2)) + 3 * fold(to_vector(e.3)); }
}
