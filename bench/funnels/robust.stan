// A meta-analysis with Student-t effects.
data {
  int J;
  vector[J] y;
  vector[J] se;
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[J] theta;
}
model {
  mu ~ normal(0, 2);
  tau ~ normal(0, 1);
  theta ~ student_t(4, mu, tau);
  y ~ normal(theta, se);
}
