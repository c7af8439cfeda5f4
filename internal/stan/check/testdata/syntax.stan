data {
  int N // error: a `;` is missing here
  vector y; // error: write vector[N]
  real<lowr=0> s; // error: did you mean "lower"?
  simplex<lower=0>[3] p; // error: cannot have bounds
  real<lower=0, offset=1> t; // error: cannot be combined
  flaot f; // error: is not a type
  real lp__; // error: reserved for the sampler
  real for; // error: reserved word
  array[] real a; // error: expected a size
}
model {
  y ~ normal(0, ; // error: expected an expression
  if (N = 1) { // error: write == to compare
    y ~ normal(0, 1);
  } else {
    y ~ normal(1, 1);
  }
  target = 1; // error: can only be added to
  N + 1; // error: expected `=` or `~`
  print(3000000000); // error: add .0
  print(-2147483648, 1e999); // error: too large
}
parameters { } // error: out of order
---
functions {
  real f(vector[3] x) { return 1; } // error: have no sizes
  real g(simplex x) { return 1; } // error: write vector
  real h(real<lower=0> x) { return 1; } // error: have no bounds
}
paramters { } // error: did you mean "parameters"?
---
data { // error: never closed
  int N;
model { }
---
model {
  real x = 1 – 2; // error: plain ASCII
  print("open); // error: not closed on its line
  /* open // error: never closed
}
