// The posterior of robust.stan, rewritten by hand.
data {
  int J;
  vector[J] y;
  vector[J] se;
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[J] z;
}
transformed parameters {
  vector[J] theta = mu + tau * z;
}
model {
  mu ~ normal(0, 2);
  tau ~ normal(0, 1);
  z ~ student_t(4, 0, 1);
  y ~ normal(theta, se);
}
