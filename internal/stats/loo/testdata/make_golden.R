# Writes golden.json: simulated log-likelihoods and what R's loo says of them.
library(loo)
set.seed(11)
y <- c(0.2, -1.1, 3, 9)
describe <- function(name, draws, phi, shift = 0) {
  mu <- replicate(2, 0.4 * sqrt(1 - phi^2) * stats::filter(rnorm(draws), phi, "recursive"))
  ll <- round(sapply(y, function(v) dnorm(v, mu, log = TRUE)), 4)
  fit <- loo(ll - shift, r_eff = relative_eff(exp(ll), chain_id = rep(1:2, each = draws)))
  w <- waic(ll - shift)$pointwise
  list(name = name, loglik = aperm(array(ll - shift, c(draws, 2, length(y))), 3:1),
    elpdloo = fit$pointwise[, "elpd_loo"], ploo = fit$pointwise[, "p_loo"], k = fit$diagnostics$pareto_k,
    elpdwaic = w[, "elpd_waic"], se = fit$estimates["elpd_loo", "SE"])
}
cases <- list(describe("independent", 150, 0), describe("autocorrelated", 200, 0.6),
  describe("very negative", 20, 0, 2000))
writeLines(jsonlite::toJSON(list(loo = format(packageVersion("loo")), cases = cases), auto_unbox = TRUE, digits = I(14)), "golden.json")
