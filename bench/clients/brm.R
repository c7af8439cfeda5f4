# Times mixwell::brm beside brms::brm, in CPU seconds, and compares their posteriors.
# Usage: Rscript bench/clients/brm.R
invisible(lapply(c("brms", "mixwell"), loadNamespace))
Sys.setenv(MIXWELL_WORKSPACE = tempfile())

models <- list(
  sleepstudy = list(Reaction ~ Days + (Days | Subject), lme4::sleepstudy),
  cbpp = list(incidence | trials(size) ~ period + (1 | herd), lme4::cbpp, binomial()),
  epilepsy = list(count ~ zAge + zBase * Trt + (1 | patient), brms::epilepsy, poisson())
)

timed <- function(brm, model) {
  seconds <- system.time(fit <- do.call(brm, c(model, seed = 1, silent = 2, refresh = 0)))
  list(cpu = sum(seconds[-3]), draws = posterior::summarise_draws(fit, "mean", "sd", "mcse_mean", "ess_bulk"))
}

for (name in names(models)) {
  ours <- timed(mixwell::brm, models[[name]])
  theirs <- timed(brms::brm, models[[name]])
  a <- ours$draws
  b <- theirs$draws
  stopifnot(identical(a$variable, b$variable))
  cat(sprintf(
    "%s: brms %.1f s, mixwell %.2f s, %.0f times; least ESS %.0f and %.0f; of %d means, the largest gap is %.1f MCSE; sd ratios %.2f to %.2f\n",
    name, theirs$cpu, ours$cpu, theirs$cpu / ours$cpu, min(b$ess_bulk), min(a$ess_bulk), nrow(a),
    max(abs(a$mean - b$mean) / sqrt(a$mcse_mean^2 + b$mcse_mean^2)), min(a$sd / b$sd), max(a$sd / b$sd)
  ))
}
