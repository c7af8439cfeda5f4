functions {
  real missing(real x); // error: never defined
  real same(real x) { return x; }
  int same(real y) { return 1; } // error: already defined
  real half(real x) { if (x > 0) return x; } // error: without returning
  int whole(real x) { return x; } // error: returns int, but this is real
  void change(real x) { x = 1; } // error: cannot be changed
  real sees() { return N; } // error: sees only its arguments
  real either(int a, real b) { return 1; }
  real either(real a, int b) { return 2; }
  real fixed(data real x) { return x; }
  real relay(real x) { return fixed(x); } // error: must be data
  real count_lpdf(int y) { return 0; } // error: name it count_lpmf
  real own_lupdf(real y) { return 0; } // error: define own_lpdf
  real own_lpdf(real y) { return 0; }
  real noisy() { return std_normal_rng(); } // error: end in _rng
}
data {
  int N;
  vector[N] y;
  real x = 1; // error: only declares
  vector[x] v; // error: a size must be an int
  int<lower=0.5> k; // error: a bound of int cannot be real
  complex<lower=0> w; // error: complex numbers cannot
  real N; // error: already declared, on line 19
}
parameters {
  real sigma;
  int z; // error: cannot hold integers
  vector[sigma > 0] varying; // error: fixed by the data
}
transformed parameters {
  sigma ~ normal(0, 1); // error: ~ can be used only in the model block
  real u = normal_lupdf(sigma | 0, 1); // error: normal_lupdf can be used only
}
model {
  real<lower=0> local; // error: cannot have constraints
  y ~ normal(0, sigam); // error: did you mean "sigma"?
  y ~ normal(0, sigma * undeclared + 1); // error: not declared
  y ~ norml(0, 1); // error: did you mean "normal"?
  y ~ normal_lpdf(0, 1); // error: write normal
  y ~ normal(0); // error: normal_lpdf(reals, reals, reals) => real
  N ~ poisson(1) T[0.5, ]; // error: must be int
  x ~ own() T[0, ]; // error: there is no own_lccdf
  sigma = 1; // error: belongs to the parameters block
  local = y * y; // error: use .* to work element by element
  local = y < 1; // error: compare one number at a time
  local = y % 2; // error: use fmod
  local = x %/% 2; // error: it divides ints
  local = y; // error: vector cannot be assigned to real
  local = y[1, 2]; // error: too many indices
  local = y[x]; // error: an index must be an int
  local = (1, 2).3; // error: has no slot 3
  local = N ? y : x; // error: must have one type
  local = either(1, 1); // error: fits both
  local = fixed(local); // error: must be data
  local = pow(x | 1); // error: use a comma
  local = normal(0, 1); // error: is a distribution
  local = y(1); // error: is a variable
  local = change(1); // error: returns no value
  local = "text"; // error: a string can only be
  local = same; // error: is a function
  exp(local) = 1; // error: only a variable
  normal_lpdf(y | 0, 1); // error: write target += before it
  target += 1i; // error: only reals
  jacobian += 1; // error: only in transformed parameters
  for (i in N) print(i); // error: a range is written 1:N
  for (i in 1:N) i = 2; // error: cannot be changed
  print([y]); // error: holds numbers or row vectors
  print({}); // error: at least one item
  if (y) print(1); // error: a condition must be an int
  break; // error: only inside a loop
  return; // error: only inside a function
  matrix[2, 2] m;
  m[1:2][1] = [1, 2]; // error: must be in the last brackets
}
generated quantities {
  real copy = local; // error: local to it
}
