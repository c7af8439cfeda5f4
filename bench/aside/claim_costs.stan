// Insurance claim sizes: a gamma regression on rating factors, with the QR decomposition.
data {
  int<lower=1> N;
  int<lower=1> K;
  matrix[N, K] X;
  vector<lower=0>[N] cost;
}
transformed data {
  matrix[N, K] Q = qr_thin_Q(X) * sqrt(N - 1);
  matrix[K, K] R_inverse = inverse(qr_thin_R(X) / sqrt(N - 1));
}
parameters {
  real alpha;
  vector[K] theta;
  real<lower=0> shape;
}
model {
  vector[N] mu = exp(alpha + Q * theta);
  alpha ~ normal(0, 5);
  theta ~ normal(0, 2);
  shape ~ exponential(0.2);
  cost ~ gamma(shape, shape ./ mu);
}
generated quantities {
  vector[K] relativity = exp(R_inverse * theta);
}
