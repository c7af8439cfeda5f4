// Vaccine uptake by district, with a Leroux conditional autoregression over ragged neighbour lists.
functions {
  real leroux_lpdf(vector u, real rho, real tau, array[] int degree, array[] int neighbour, vector eigenvalues) {
    real roughness = 0;
    int pos = 1;
    for (i in 1 : rows(u)) {
      roughness += u[i] * (degree[i] * u[i] - sum(u[segment(neighbour, pos, degree[i])]));
      pos += degree[i];
    }
    return 0.5 * sum(log(tau * (rho * eigenvalues + 1 - rho))) - 0.5 * tau * (rho * roughness + (1 - rho) * dot_self(u));
  }
}
data {
  int<lower=1> N;
  array[N] int<lower=1> degree;
  array[sum(degree)] int<lower=1, upper=N> neighbour;
  vector[N] deprivation;
  array[N] int<lower=1> children;
  array[N] int<lower=0> vaccinated;
}
transformed data {
  vector[N] eigenvalues;
  {
    matrix[N, N] laplacian = diag_matrix(to_vector(degree));
    int pos = 1;
    for (i in 1 : N) {
      for (j in segment(neighbour, pos, degree[i]))
        laplacian[i, j] = -1;
      pos += degree[i];
    }
    eigenvalues = eigenvalues_sym(laplacian);
  }
}
parameters {
  real alpha;
  real beta;
  real<lower=0, upper=1> rho;
  real<lower=0> tau;
  vector[N] log_odds;
}
model {
  vector[N] residual = log_odds - alpha - beta * deprivation;
  alpha ~ normal(0, 2);
  beta ~ normal(0, 1);
  rho ~ beta(2, 2);
  tau ~ gamma(2, 0.5);
  residual ~ leroux(rho, tau, degree, neighbour, eigenvalues);
  vaccinated ~ binomial_logit(children, log_odds);
}
generated quantities {
  vector[N] log_lik;
  for (i in 1 : N)
    log_lik[i] = binomial_logit_lpmf(vaccinated[i] | children[i], log_odds[i]);
}
