// Test scores of pupils in classes in schools, with centred effects.
data {
  int<lower=1> N;
  int<lower=1> C;
  int<lower=1> S;
  array[N] int<lower=1, upper=C> class_of;
  array[C] int<lower=1, upper=S> school_of;
  vector[N] pretest;
  vector[N] free_meals;
  vector[S] selective;
  vector[N] score;
}
parameters {
  real gamma0;
  real gamma1;
  vector[2] beta;
  vector[S] school;
  vector[C] classroom;
  real<lower=0> sigma_school;
  real<lower=0> sigma_class;
  real<lower=0> sigma_y;
}
model {
  vector[N] y_hat;
  for (i in 1 : N)
    y_hat[i] = classroom[class_of[i]] + beta[1] * pretest[i] + beta[2] * free_meals[i];
  gamma0 ~ normal(50, 20);
  gamma1 ~ normal(0, 10);
  beta ~ normal(0, 10);
  sigma_school ~ cauchy(0, 5);
  sigma_class ~ cauchy(0, 5);
  sigma_y ~ cauchy(0, 5);
  school ~ normal(gamma0 + gamma1 * selective, sigma_school);
  for (c in 1 : C)
    classroom[c] ~ normal(school[school_of[c]], sigma_class);
  score ~ normal(y_hat, sigma_y);
}
generated quantities {
  real icc = square(sigma_school) / (square(sigma_school) + square(sigma_class) + square(sigma_y));
}
