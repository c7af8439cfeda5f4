// A cumulative hazard by adaptive Simpson's rule, which calls itself twice.
functions {
  real h(real t, real a, real b) {
    return exp(a + b * sqrt(t + 0.1));
  }
  real simp(real l, real r, real fl, real fm, real fr, real whole, real tol, int depth, real a, real b) {
    real m = (l + r) / 2;
    real f1 = h((l + m) / 2, a, b);
    real f2 = h((m + r) / 2, a, b);
    real left = (m - l) / 6 * (fl + 4 * f1 + fm);
    real right = (r - m) / 6 * (fm + 4 * f2 + fr);
    if (depth <= 0 || abs(left + right - whole) <= 15 * tol)
      return left + right + (left + right - whole) / 15;
    return simp(l, m, fl, f1, fm, left, tol / 2, depth - 1, a, b)
           + simp(m, r, fm, f2, fr, right, tol / 2, depth - 1, a, b);
  }
}
data {
  int N;
  vector[N] t;
}
parameters {
  real a;
  real b;
}
model {
  a ~ normal(0, 2);
  b ~ normal(0, 1);
  for (n in 1 : N) {
    real fl = h(0, a, b);
    real fm = h(t[n] / 2, a, b);
    real fr = h(t[n], a, b);
    target += log(fr) - simp(0, t[n], fl, fm, fr, t[n] / 6 * (fl + 4 * fm + fr), 1e-6, 12, a, b);
  }
}
