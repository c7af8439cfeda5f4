# Prints the CPU seconds of one fit at rstanarm's defaults, and its least bulk ESS.
# Starting R, reading the table and summarising are not counted.
suppressPackageStartupMessages(library(rstanarm))
arguments <- commandArgs(TRUE)
rows <- read.csv(arguments[1], stringsAsFactors = TRUE)
family <- switch(arguments[3], gaussian = gaussian(), bernoulli = binomial(), poisson = poisson(), negbinomial = neg_binomial_2())
fitter <- if (grepl("|", arguments[2], fixed = TRUE)) stan_glmer else stan_glm
time <- system.time(fit <- fitter(as.formula(arguments[2]), data = rows, family = family, cores = 1, seed = 1, refresh = 0))
draws <- as.array(fit)
reported <- draws[, , !startsWith(dimnames(draws)[[3]], "b["), drop = FALSE]
cat(time[["user.self"]] + time[["sys.self"]], min(apply(reported, 3, posterior::ess_bulk)), "\n")
