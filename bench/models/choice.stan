// Multinomial logistic regression.
data {
  int N;
  int K;
  int C;
  matrix[N, K] X;
  array[N] int y;
}
parameters {
  matrix[K, C - 1] beta;
}
model {
  matrix[N, C] utility = append_col(X * beta, zeros_vector(N));
  to_vector(beta) ~ normal(0, 2);
  for (n in 1 : N) 
    y[n] ~ categorical_logit(utility[n]');
}
