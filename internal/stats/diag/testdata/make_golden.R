# Writes golden.json: simulated chains and what R's posterior says of them.
library(posterior)
set.seed(7)
ar <- function(n, m, phi) replicate(m, as.numeric(stats::filter(rnorm(n), phi, "recursive")))
cases <- list(
  independent = ar(100, 4, 0), antithetic = ar(100, 2, -0.7), odd_length = ar(75, 3, 0.6),
  one_chain = ar(200, 1, 0.5), slow = ar(500, 2, 0.5) + rep(c(0, 6), each = 500),
  counts = matrix(rpois(300, 2), 100), cauchy = matrix(rcauchy(240), 60),
  wider_chain = ar(80, 3, 0) * rep(c(1, 1, 4), each = 80), shortest = ar(12, 2, 0))
describe <- function(name) {
  x <- signif(cases[[name]], 4)
  list(name = name, chains = t(x),
    summary = unname(c(mean(x), sd(x), median(x), mad(x), quantile(x, c(0.025, 0.25, 0.75, 0.975)),
      rhat(x), ess_bulk(x), ess_tail(x), mcse_mean(x), mcse_sd(x))),
    quantiles = unname(ess_quantile(x, c(0.1, 0.5, 0.8))),
    acf = c(acf(x[, 1], 5, plot = FALSE)$acf))
}
out <- list(posterior = format(packageVersion("posterior")), cases = lapply(names(cases), describe))
writeLines(jsonlite::toJSON(out, auto_unbox = TRUE, digits = I(14)), "golden.json")
