// Returns whose variance follows the last shock and the last variance.
functions {
  vector volatilities(vector y, real mu, real omega, real alpha, real beta, real first) {
    vector[rows(y)] s;
    s[1] = first;
    for (t in 2:rows(y)) {
      s[t] = sqrt(omega + alpha * square(y[t - 1] - mu) + beta * square(s[t - 1]));
    }
    return s;
  }
}
data {
  int<lower=2> T;
  vector[T] y;
  real<lower=0> first; // the volatility on the first day
}
parameters {
  real mu;
  real<lower=0> omega;
  real<lower=0, upper=1> alpha;
  real<lower=0, upper=1 - alpha> beta; // keeps the long-run variance finite
}
model {
  mu ~ normal(0, 1);
  omega ~ exponential(1);
  y ~ normal(mu, volatilities(y, mu, omega, alpha, beta, first));
}
generated quantities {
  real persistence = alpha + beta;
  vector[T] volatility = volatilities(y, mu, omega, alpha, beta, first);
  vector[T] y_rep; // each day, given the real days before it
  vector[T] log_lik;
  for (t in 1:T) {
    y_rep[t] = normal_rng(mu, volatility[t]);
    log_lik[t] = normal_lpdf(y[t] | mu, volatility[t]);
  }
}
