parameters { real mu; vector<lower=0>[2] s; }
model { mu ~ normal(1, 2); s ~ lognormal(0, 0.5); }
generated quantities {
  matrix[2, 2] M = [[mu, 1], [s[1], s[2]]];
  array[2] complex z = {to_complex(mu, 1), to_complex(2, s[1])};
  array[2] tuple(real, vector[2]) t = {(mu, s), (3.0, 2 * s)};
  real bad = mu > 0 ? positive_infinity() : not_a_number();
}
