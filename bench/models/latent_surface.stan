// Germination over two conditions: a latent Gaussian process with a length scale for each.
functions {
  matrix matern_kernel(array[] vector x, real amplitude, vector length_scale) {
    int n = size(x);
    matrix[n, n] K;
    for (i in 1 : n) {
      K[i, i] = square(amplitude) + 1e-6;
      for (j in 1 : (i - 1)) {
        real d = sqrt(3 * dot_self((x[i] - x[j]) ./ length_scale));
        K[i, j] = square(amplitude) * (1 + d) * exp(-d);
        K[j, i] = K[i, j];
      }
    }
    return K;
  }
}
data {
  int<lower=1> N;
  int<lower=1> D;
  array[N] vector[D] x;
  array[N] int<lower=1> sown;
  array[N] int<lower=0> sprouted;
}
parameters {
  real level;
  real<lower=0> amplitude;
  vector<lower=0>[D] length_scale;
  vector[N] eta;
}
transformed parameters {
  vector[N] f = level + cholesky_decompose(matern_kernel(x, amplitude, length_scale)) * eta;
}
model {
  level ~ normal(0, 1);
  amplitude ~ normal(0, 1);
  length_scale ~ inv_gamma(5, 5);
  eta ~ std_normal();
  sprouted ~ binomial_logit(sown, f);
}
generated quantities {
  array[N] int sprouted_rep = binomial_rng(sown, inv_logit(f));
}
