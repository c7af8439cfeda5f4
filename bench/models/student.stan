// workflow_student without its generated quantities.
data {
  int N;
  int P;
  matrix[N, P] X;
  vector[N] y;
}
parameters {
  real<lower=0> first;
  vector[P - 1] others;
  real<lower=0> sigma;
  real<lower=0> nu;
}
transformed parameters {
  vector[P] beta = append_row(first, others);
}
model {
  beta ~ normal(0, 5);
  sigma ~ cauchy(0, 2.5);
  nu ~ cauchy(7, 5);
  y ~ student_t(nu, X * beta, sigma);
}
