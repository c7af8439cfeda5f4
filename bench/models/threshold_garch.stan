// Autoregressive returns with Student-t shocks, whose variance rises more after a fall.
data {
  int<lower=2> T;
  vector[T] r;
}
parameters {
  real mu;
  real<lower=-1, upper=1> phi;
  real<lower=0> omega;
  real<lower=0, upper=1> alpha;
  real<lower=0, upper=1 - alpha> beta;
  real<lower=0, upper=2 * (1 - alpha - beta)> leverage;
  real<lower=2> nu;
}
transformed parameters {
  vector[T] shock;
  vector<lower=0>[T] h;
  shock[1] = r[1] - mu;
  h[1] = variance(r);
  for (t in 2 : T) {
    real impact = shock[t - 1] < 0 ? alpha + leverage : alpha;
    h[t] = omega + impact * square(shock[t - 1]) + beta * h[t - 1];
    shock[t] = r[t] - mu - phi * (r[t - 1] - mu);
  }
}
model {
  mu ~ normal(0, 1);
  phi ~ normal(0, 0.5);
  omega ~ normal(0, 0.5);
  beta ~ beta(5, 2);
  nu ~ gamma(2, 0.1);
  target += student_t_lpdf(shock | nu, 0, sqrt(h * (nu - 2) / nu));
}
generated quantities {
  real persistence = alpha + beta + leverage / 2;
}
