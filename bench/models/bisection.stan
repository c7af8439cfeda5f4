// Free ligand in a binding assay, found for each well by recursive bisection and one Newton step.
functions {
  real excess(real free, real total, real sites, real kd) {
    return free + sites * free / (kd + free) - total;
  }
  real bisect(real low, real high, real total, real sites, real kd) {
    real middle = (low + high) / 2;
    if (high - low < 1e-6) 
      return middle;
    if (excess(middle, total, sites, kd) > 0) 
      return bisect(low, middle, total, sites, kd);
    return bisect(middle, high, total, sites, kd);
  }
}
data {
  int N;
  vector[N] total;
  vector[N] y;
}
parameters {
  real<lower=0> sites;
  real<lower=0> kd;
  real<lower=0> sigma;
}
model {
  sites ~ lognormal(0, 1);
  kd ~ lognormal(0, 1);
  sigma ~ exponential(1);
  for (n in 1 : N) {
    real free = bisect(0, total[n], total[n], sites, kd);
    free -= excess(free, total[n], sites, kd) / (1 + sites * kd / square(kd + free));
    y[n] ~ lognormal(log(free), sigma);
  }
}
