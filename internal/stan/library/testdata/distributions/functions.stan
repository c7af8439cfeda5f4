// Valid matrices and simplexes from one real, so that every derivative stays on the constraint.
functions {
  matrix chol(real x) {
    return [[1 + x ^ 2, 0, 0], [0.3 * x, 0.8, 0], [-0.4, x - 0.2, exp(x)]];
  }
  matrix spd(real x) {
    return chol(x) * chol(x)';
  }
  matrix corr_chol(real x) {
    return [[1, 0, 0], [sin(x), cos(x), 0], [0.6 * cos(2 * x), 0.6 * sin(2 * x), 0.8]];
  }
  matrix corr(real x) {
    return corr_chol(x) * corr_chol(x)';
  }
  matrix design(real x) {
    return [[x, -1], [0.5, 2 * x], [-0.3, 0.7]];
  }
  vector three(real x) {
    return [x, 2 * x + 0.1, x + 1.5]';
  }
  vector two(real x) {
    return [x, 0.9 + x ^ 2]';
  }
  vector shares(real x) {
    return three(x) / sum(three(x));
  }
}
