// Eight schools, with each effect as a standard score that is then shifted and scaled.
data {
  int<lower=1> J;
  vector[J] y;           // each school's estimated effect
  vector<lower=0>[J] se; // and its standard error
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
  mu ~ normal(0, 5);
  tau ~ cauchy(0, 5);
  z ~ normal(0, 1);
  y ~ normal(theta, se);
}
generated quantities {
  vector[J] log_lik;
  for (j in 1:J) {
    log_lik[j] = normal_lpdf(y[j] | theta[j], se[j]);
  }
}
