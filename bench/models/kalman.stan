// A local linear trend, with its states integrated out by a Kalman filter.
data {
  int T;
  vector[T] y;
}
parameters {
  real<lower=0> noise;
  vector<lower=0>[2] drift;
}
model {
  matrix[2, 2] F = [[1, 1], [0, 1]];
  vector[2] m = [y[1], 0]';
  matrix[2, 2] P = identity_matrix(2);
  noise ~ lognormal(0, 1);
  drift ~ lognormal(-1.5, 1);
  for (t in 2 : T) {
    m = F * m;
    P = F * P * F' + diag_matrix(square(drift));
    real spread = P[1, 1] + square(noise);
    vector[2] gain = P[ : , 1] / spread;
    y[t] ~ normal(m[1], sqrt(spread));
    m += gain * (y[t] - m[1]);
    P -= gain * P[1];
  }
}
