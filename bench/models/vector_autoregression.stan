// A VAR(2) with correlated errors.
data {
  int T;
  int K;
  array[T] vector[K] y;
}
parameters {
  vector[K] c;
  array[2] matrix[K, K] A;
  vector<lower=0>[K] scale;
  cholesky_factor_corr[K] L;
}
model {
  matrix[K, K] factor = diag_pre_multiply(scale, L);
  c ~ normal(0, 1);
  scale ~ exponential(1);
  L ~ lkj_corr_cholesky(2);
  for (lag in 1 : 2) 
    to_vector(A[lag]) ~ normal(0, 0.5);
  for (t in 3 : T) 
    y[t] ~ multi_normal_cholesky(c + A[1] * y[t - 1] + A[2] * y[t - 2], factor);
}
