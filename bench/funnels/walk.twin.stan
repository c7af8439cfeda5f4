// The posterior of walk.stan, rewritten by hand.
data {
  int T;
  vector[T] y;
}
parameters {
  real<lower=0> drift;
  real<lower=0> sigma;
  vector[T] z;
}
transformed parameters {
  vector[T] level = cumulative_sum(append_row(2 * z[1], drift * z[2 : T]));
}
model {
  drift ~ normal(0, 0.5);
  sigma ~ normal(0, 2);
  z ~ std_normal();
  y ~ normal(level, sigma);
}
