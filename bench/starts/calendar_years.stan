// A trend in calendar years, whose intercept and slope are nearly collinear, with robust errors.
data {
  int N;
  vector[N] year;
  vector[N] y;
}
parameters {
  real a;
  real b;
  real<lower=0> sigma;
}
model {
  y ~ student_t(4, a + b * year, sigma);
}
