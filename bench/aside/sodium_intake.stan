// Hypertension on true sodium intake, which is measured with error on one to three days.
data {
  int<lower=1> N;
  int<lower=N> M;
  array[M] int<lower=1, upper=N> person;
  vector[M] measured;
  vector[N] age;
  vector[N] smoker;
  array[N] int<lower=0, upper=1> hypertensive;
}
parameters {
  vector[N] intake;
  vector[2] gamma;
  real<lower=0> sd_intake;
  real<lower=0> sd_error;
  real alpha;
  vector[3] beta;
}
model {
  gamma ~ normal(0, 2);
  sd_intake ~ exponential(1);
  sd_error ~ exponential(1);
  alpha ~ student_t(4, 0, 2.5);
  beta ~ student_t(4, 0, 2.5);
  intake ~ normal(gamma[1] + gamma[2] * age, sd_intake);
  measured ~ normal(intake[person], sd_error);
  hypertensive ~ bernoulli_logit(alpha + beta[1] * intake + beta[2] * age + beta[3] * smoker);
}
generated quantities {
  real odds_ratio = exp(beta[1]);
  real reliability = sd_intake ^ 2 / (sd_intake ^ 2 + sd_error ^ 2);
}
