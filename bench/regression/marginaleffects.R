# Prints the CPU seconds of one average contrast, and its median. Starting R, loading the packages and fitting are not counted.
suppressPackageStartupMessages({
  library(rstanarm)
  library(marginaleffects)
})
rows <- read.csv(commandArgs(TRUE)[1])
fit <- stan_glm(y ~ x1 + x2 + x3 + x4 + x5, data = rows, family = binomial(), cores = 1, seed = 1, refresh = 0)
time <- system.time(answer <- avg_comparisons(fit, variables = list(x1 = c(0, 1))))
cat(time[["user.self"]] + time[["sys.self"]], answer$estimate, "\n")
