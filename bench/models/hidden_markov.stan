// A hidden Markov model by the forward algorithm.
data {
  int T;
  int K;
  vector[T] y;
}
parameters {
  array[K] simplex[K] move;
  ordered[K] mu;
  real<lower=0> sigma;
}
model {
  array[T] vector[K] forward;
  mu ~ normal([-3, 0, 3], 0.5);
  sigma ~ lognormal(0, 0.3);
  for (k in 1 : K) 
    forward[1, k] = normal_lpdf(y[1] | mu[k], sigma) - log(K);
  for (t in 2 : T) 
    for (k in 1 : K) {
      vector[K] from;
      for (j in 1 : K) 
        from[j] = forward[t - 1, j] + log(move[j, k]);
      forward[t, k] = log_sum_exp(from) + normal_lpdf(y[t] | mu[k], sigma);
    }
  target += log_sum_exp(forward[T]);
}
