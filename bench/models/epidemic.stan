// An SIR epidemic, solved by Runge-Kutta.
functions {
  vector sir(real t, vector y, real beta, real gamma) {
    real infections = beta * y[1] * y[2];
    return [-infections, infections - gamma * y[2]]';
  }
}
data {
  int T;
  array[T] real day;
  array[T] int ill;
  int population;
}
parameters {
  real<lower=0> beta;
  real<lower=0> gamma;
  real<lower=0> phi;
}
model {
  array[T] vector[2] y = ode_rk45(sir, [0.995, 0.005]', 0, day, beta, gamma);
  beta ~ lognormal(0, 0.4);
  gamma ~ lognormal(-1, 0.4);
  phi ~ gamma(4, 0.2);
  for (t in 1 : T) 
    ill[t] ~ neg_binomial_2(population * y[t, 2] + 0.01, phi);
}
