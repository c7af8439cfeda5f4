# Usage: Rscript peers.R summary|loo FILE VARIABLES. FILE holds 4 chains of 1000
# draws for each variable, as doubles. Prints CPU seconds and a check value.
arguments <- commandArgs(trailingOnly = TRUE)
count <- as.integer(arguments[3])
x <- array(readBin(arguments[2], "double", 4000 * count, endian = "little"), c(1000, 4, count))
invisible(loadNamespace("loo"))
time <- system.time(value <- if (arguments[1] == "summary") {
  mean(posterior::summarise_draws(posterior::as_draws_array(x))$ess_bulk)
} else {
  loo::loo(x, r_eff = loo::relative_eff(exp(x)))$estimates["elpd_loo", "Estimate"]
})
cat(sprintf("%.3f %.12g\n", time[["user.self"]] + time[["sys.self"]], value))
