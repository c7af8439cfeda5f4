// Ordered logistic regression.
data {
  int N;
  int K;
  int C;
  matrix[N, K] X;
  array[N] int<lower=1, upper=C> y;
}
parameters {
  vector[K] beta;
  ordered[C - 1] cuts;
}
model {
  beta ~ normal(0, 2);
  cuts ~ normal(0, 5);
  for (n in 1 : N) 
    y[n] ~ ordered_logistic(X[n] * beta, cuts);
}
