// A trend with a slope and an autoregression, integrated out by a Kalman filter.
data {
  int T;
  vector[T] y;
}
parameters {
  real<lower=0, upper=1> rho;
  vector<lower=0>[3] q;
  real<lower=0> r;
}
model {
  matrix[3, 3] F = [[1, 1, 0], [0, 1, 0], [0, 0, rho]];
  row_vector[3] H = [1, 0, 1];
  matrix[3, 3] Q = diag_matrix(square(q));
  vector[3] m = zeros_vector(3);
  matrix[3, 3] P = identity_matrix(3);
  q ~ lognormal(log([0.3, 0.05, 0.6]), 0.4);
  r ~ lognormal(-0.7, 0.3);
  rho ~ beta(4, 2);
  for (t in 1 : T) {
    m = F * m;
    P = F * P * F' + Q;
    real S = H * P * H' + r ^ 2;
    real v = y[t] - H * m;
    target += normal_lpdf(v | 0, sqrt(S));
    vector[3] K = P * H' / S;
    m += K * v;
    P -= K * S * K';
  }
}
