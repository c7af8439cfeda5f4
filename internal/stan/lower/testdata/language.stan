// Indexing, control flow, user functions, truncation and dropped constants.
functions {
  real factorial(int n) { return n <= 1 ? 1 : n * factorial(n - 1); }
  real bump_lpdf(real y, real mu) { return normal_lupdf(y | mu, 2) + exponential_lpdf(abs(y) | 3); }
  real bump_lcdf(real y, real mu) { return logistic_lcdf(y | mu, 2); }
  real bump_lccdf(real y, real mu) { return logistic_lccdf(y | mu, 2); }
  void shrink_lp(vector v, real scale) { v ~ normal(0, scale); }
  real positive_jacobian(real u) { jacobian += u; return exp(u); }
  real halvings(real x) { real y = x; int n = 0; while (y > 0.01) { y /= 2; n += 1; } return n * y; }
  real part_lpdf(array[] real y, int from, int to, vector mu) { return normal_lupdf(y | mu[from:to], 3); }
  vector shard(vector shared, vector own, data array[] real x, data array[] int k) { return shared * own[1] * x[1] + k[1]; }
  tuple(real, vector) parts(vector v) { return (v[1], v[2:]); }
}
transformed data {
  array[4] real y = {0.5, 1.5, 2.5, 0.1};
  array[3] int k = {2, 5, 3};
  array[3] int order = {3, 1, 2};
}
parameters { real a; real u; vector[4] v; matrix[3, 3] m; }
transformed parameters {
  real s = positive_jacobian(u);
  matrix[3, 3] shuffled = m;
  shuffled[order] = shuffled;
  shuffled[2:3, 1] = shuffled[1:2, 1];
  shuffled[:, 3] .*= v[order];
  shuffled[1, {3, 2}] += [a, s];
}
model {
  real local = 2;
  tuple(real, vector[3]) both = parts(v);
  real first; vector[3] rest; real other = s;
  (first, rest) = both;
  (first, other) = (other, first);
  target += first * rest[3] - 3 * other + factorial(4) * a + (-7) %/% 2 + (-7) % 3;
  for (x in shuffled) { target += sin(x * local); local += 0.1; }
  y ~ normal(0, local);
  y ~ normal(0, 1);
  y ~ logistic(a, s) T[0, 5];
  y ~ cauchy(v, s) T[0, 5];
  y[1] ~ gumbel(v, s) T[0, ];
  a ~ student_t(3, v[1], s) T[, 4];
  k ~ poisson(s) T[2, ];
  k[1] ~ poisson(s) T[2, 7];
  y[2] ~ bump(a) T[-1, 3];
  target += bump_lpdf(y[3] | a) + bump_lupdf(y[4] | a);
  shrink_lp(v, 2);
  shrink_lp(rep_vector(1, 2), s);
  target += reduce_sum(part_lupdf, y, 1, v) + reduce_sum(part_lpdf, y, 2, v);
  target += map_rect(shard, v[1:2], {v[3:3], v[4:4]}, {{1.5}, {2.5}}, {{1}, {2}});
  target += halvings(s) + 0.01 * target();
  target += v[5:4];
}
generated quantities {
  array[2, 3] int table;
  array[2] tuple(int, row_vector[2]) records = {(1, [a, s]), (2, m[1, 1:2])};
  complex z = to_complex(a, s) * 2i;
  for (i in 1:2) for (j in 1:3) table[i, j] = 10 * i + j + (m[i, j] > 0);
  real largest = v[sort_indices_desc(v)[1]];
}
