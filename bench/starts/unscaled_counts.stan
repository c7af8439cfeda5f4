// A Poisson regression on raw predictors, whose random starts overflow.
data {
  int N;
  matrix[N, 2] X;
  array[N] int y;
}
parameters {
  real a;
  vector[2] b;
}
model {
  y ~ poisson_log(a + X * b);
}
