// A mixture of three normals.
data {
  int N;
  int K;
  vector[N] y;
}
parameters {
  simplex[K] share;
  ordered[K] mu;
  vector<lower=0>[K] sigma;
}
model {
  vector[K] log_share = log(share);
  mu ~ normal([-4, 0, 4], 1);
  sigma ~ lognormal(0, 0.3);
  share ~ dirichlet(rep_vector(10, K));
  for (n in 1 : N) {
    vector[K] parts = log_share;
    for (k in 1 : K) 
      parts[k] += normal_lpdf(y[n] | mu[k], sigma[k]);
    target += log_sum_exp(parts);
  }
}
