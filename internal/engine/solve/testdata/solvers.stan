// Each solver adds a term to the target, so that one gradient checks them all.
functions {
  vector epidemic(real t, vector y, real contact, array[] real rates, int n) {
    real flow = contact * (1 + 0.2 * sin(t)) * y[1] * y[2] / n;
    return [-flow, flow - (t > 1 ? rates[1] : rates[2]) * y[2]]';
  }
  vector kinetics(real t, vector y, vector k) {
    real gain = k[1] * y[1] - k[2] * y[2] * y[3];
    return [-gain, gain - k[3] * y[2]^2, k[3] * y[2]^2]';
  }
  vector balance(real t, vector y, vector dy, vector k) {
    vector[3] f = kinetics(t, y, k);
    return [dy[1] - f[1], dy[2] - f[2], sum(y) - 1]';
  }
  array[] real pendulum(real t, array[] real y, array[] real theta, array[] real x_r, array[] int x_i) {
    return {y[2], -theta[1] * sin(y[1]) - x_r[x_i[1]] * y[2]};
  }
  vector market(vector y, real a, vector b) {
    return [y[1]^3 + y[2] - a, exp(y[2]) - b[1] * y[1] - b[2]]';
  }
  vector old_market(vector y, vector theta, array[] real x_r, array[] int x_i) {
    return market(y, theta[1], [theta[2], x_r[1]]');
  }
  real bell(real x, real xc, array[] real theta, array[] real x_r, array[] int x_i) {
    return exp(normal_lpdf(x | theta[1], theta[2])) * inv_logit(x);
  }
  real spike(real x, real xc, array[] real theta, array[] real x_r, array[] int x_i) {
    return x^(theta[1] - 1) * (x > 0.5 ? xc : 1 - x)^(theta[2] - 1);
  }
}
transformed data {
  array[1] real x_r = {0.3};
  array[1] int x_i = {1};
}
parameters {
  array[10, 3] real u;
}
model {
  array[10, 3] real p = exp(u);
  vector[3] k = [0.04, 1e4, 3e7]';
  target += ode_rk45_tol(epidemic, [9, p[1, 1]]', -p[1, 2], {0.5, 2 + p[1, 3]}, 1e-11, 1e-11, 100000, 2.5, {0.4, 0.4}, 10)[2];
  target += ode_ckrk_tol(epidemic, [9, 1]', 0, {1.5, 3.0}, 1e-11, 1e-11, 100000, p[2, 1], p[2, 2:3], 10)[2, 1];
  target += log(ode_bdf_tol(kinetics, [1, 0, 0]', 0, {0.4, 400}, 1e-11, 1e-14, 100000, k .* to_vector(p[3]))[2]);
  target += ode_adams(epidemic, to_vector(p[4, 1:2]), 0, {0.9}, p[4, 3], {1.0, 2.0}, 3)[1];
  target += dae(balance, [1, 0, 0]', [-0.04 * p[5, 1], 0.04 * p[5, 1], 0]', 0, {0.4, 40.0}, k .* to_vector(p[5]))[2, 3];
  target += integrate_ode_bdf(pendulum, p[6, 1:2], 0, {1.0, 4.0}, {p[6, 3]}, x_r, x_i)[2];
  target += solve_newton_tol(market, [1, 1]', 1e-10, 1e-12, 200, 2 * p[7, 1], to_vector(p[7, 2:3]));
  target += algebra_solver(old_market, [1, 1]', to_vector(p[8, 1:2]), x_r, x_i)[1];
  target += integrate_1d(bell, -p[9, 3], positive_infinity(), p[9, 1:2], x_r, x_i);
  target += integrate_1d(spike, 0, 1, {p[10, 1] / 2, p[10, 2] / 2}, x_r, x_i, 1e-9);
  target += ode_adjoint_tol_ctl(epidemic, [9, 1]', 0, {0.8}, 1e-11, [1e-11, 1e-11]', 1e-11, [1e-11, 1e-11]',
                                1e-11, 1e-11, 100000, 100, 1, 2, 2, p[10, 3], {1.0, 2.0}, 10)[1, 1];
}
