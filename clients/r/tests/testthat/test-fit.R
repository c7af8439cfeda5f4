test_that("a formula gives least squares, and its results have R's types", {
  cars <- quietly(fit(mpg ~ wt, mtcars, prior = "flat", seed = 1))
  reference <- lm(mpg ~ wt, mtcars)
  expect_equal(mean_of(cars)[1:2], coef(reference), tolerance = 0.01)
  expect_output(print(cars), "wt.*can be trusted")
  expect_identical(attr(diagnose(cars), "verdict"), "ok")
  expect_identical(nrow(diagnose(cars)), 0L)
  expect_identical(load_fit(cars$name)$ref, cars$ref)

  new <- data.frame(wt = c(2, NA, 4), mpg = 20)
  draws <- posterior::as_draws_df(cars)
  expected <- unname(draws$`(Intercept)` + outer(draws$wt, new$wt))
  expect_identical(posterior::nchains(draws), 4L)
  expect_equal(quietly(predict(cars, new))$mean, colMeans(expected))
  expect_equal(unname(quietly(posterior_epred(cars, new))), expected)
  expect_equal(unname(quietly(log_lik(cars, new))[, 3]), dnorm(20, expected[, 3], draws$sigma, log = TRUE))
  expect_equal(predict(cars)$mean, unname(colMeans(posterior_epred(cars))))
  expect_equal(sd(posterior_predict(cars) - posterior_epred(cars)), mean(draws$sigma), tolerance = 0.03)

  ours <- loo::loo(cars)
  theirs <- loo::loo(cars, r_eff = 1)
  expect_equal(ours$estimates, theirs$estimates, tolerance = 0.005)
  expect_output(print(ours), "4000 by 32")
  expect_lt(abs(loo::loo_compare(ours, theirs)[2, "elpd_diff"]), 0.05)
})

test_that("estimates and reviews are data frames", {
  set.seed(1)
  d <- data.frame(x = rnorm(120), site = c("Oslo", "Paris, TX"))
  d$y <- 2 * d$x^2 + rnorm(120)
  made <- quietly(fit(y ~ x * site, d))
  means <- mean_of(made)
  got <- estimate(made, contrast = "site", values = c("Oslo", "Paris, TX"), set = list(x = c(0, 2)), rope = c(-1, 1))
  expect_identical(got$x, c("0", "2"))
  expect_equal(got$mean, means[["siteParis, TX"]] + c(0, 2) * means[["x:siteParis, TX"]])
  expect_identical(estimate(made, slope = "x", by = "site")$site, unique(d$site))
  expect_true("shape" %in% review(made)$kind)
})

test_that("columns cross unchanged", {
  set.seed(1)
  d <- data.frame(
    dose = factor(rep(c("low", "NA", "high"), 20), c("low", "high", "NA", "unused")),
    code = rep(c("007", "7"), each = 30), day = as.Date("2024-01-01") + sample(60), ok = runif(60) > 0.5,
    id = bit64::as.integer64("9007199254740992") + rep(0:1, 30), z = scale(rnorm(60)), y = c(NA, rnorm(59))
  )
  d[["gr\u00f6\u00dfe"]] <- rnorm(60)
  d$list <- as.list(1:60)
  degree <- 2
  model <- reformulate(c("dose", "code", "day", "ok", "factor(id)", "I(z^degree)", "`gr\u00f6\u00dfe`"), "y")
  expect_message(made <- fit(model, d, prior = "flat"), "59 of 60 rows") |> quietly()
  d$id <- as.character(d$id)
  reference <- summary(lm(model, d))$coefficients
  got <- mean_of(made)[seq_len(nrow(reference))]
  expect_identical(names(got), enc2utf8(sub("degree", "2", rownames(reference))))
  expect_lt(max(abs(got - reference[, 1]) / reference[, 2]), 0.1)
})

test_that("a family object brings its link", {
  counts <- quietly(fit(hp ~ wt, mtcars, poisson("sqrt"), prior = "flat", seed = 1))
  expect_equal(mean_of(counts)[1:2], coef(glm(hp ~ wt, poisson("sqrt"), mtcars)), tolerance = 0.01)
})

test_that("bf() is taken as it is written, and as brms's object", {
  written <- mean_of(quietly(fit(bf(mpg ~ wt, sigma ~ wt), mtcars, seed = 1, adapt_delta = 0.95)))
  expect_true("sigma_wt" %in% names(written))
  skip_if_not_installed("brms")
  object <- brms::bf(mpg ~ wt, sigma ~ wt)
  expect_identical(mean_of(quietly(fit(object, mtcars, seed = 1, adapt_delta = 0.95))), written)
})

test_that("arrays of every shape cross unchanged", {
  code <- "data {
    real third; vector[1] one; array[2, 3, 4] int cube; matrix[1, 1] cell; vector[0] none; matrix[0, 2] flat;
    array[2, 0] real thin; array[2] vector[2] rows; array[2] int f; real top; complex z; tuple(int, vector[2]) pair;
  } generated quantities {
    array[9] real v = {third, one[1], cube[2, 1, 3], cell[1, 1], rows[2, 1], f[1], top, get_imag(z), pair.2[2]};
  }"
  cube <- array(1:24, 2:4)
  made <- quietly(stan(code, draws = 1, chains = 1, list(
    third = 1 / 3, one = 1e5, cube = cube, cell = matrix(5), none = numeric(), flat = matrix(0, 0, 2),
    thin = matrix(0, 2, 0), rows = list(1:2, 3:4), f = factor(c("a", "b"), c("b", "a")), top = Inf, z = 1 + 7i,
    pair = list(`1` = TRUE, `2` = c(8, 9)), label = "not for Stan"
  )))
  got <- posterior::as_draws_matrix(posterior::as_draws(made, variables = "v"))
  expect_identical(as.vector(got), c(1 / 3, 1e5, cube[2, 1, 3], 5, 3, 2, Inf, 7, 9))
  expect_error(stan(code, list(one = NA)), "one has a missing value")
})

test_that("errors are conditions with our message and code", {
  expect_error(fit(mpg ~ wtt, mtcars), 'did you mean "wt"', class = "mixwell_invalid_input")
  expect_error(fit(mpg ~ wt, mtcars, chain_count = 2), "--chain-count", class = "mixwell_usage")
  expect_error(load_fit("absent"), class = "mixwell_not_found")
  withr::local_envvar(MIXWELL = tempfile())
  expect_error(load_fit("any"), "go install", class = "mixwell_no_binary")
  skip_on_os("windows")
  writeLines(c("#!/bin/sh", "echo 'mixwell: unknown flag --progress' >&2", "exit 2"), Sys.getenv("MIXWELL"))
  Sys.chmod(Sys.getenv("MIXWELL"))
  expect_error(load_fit("any"), "too old", class = "mixwell_old_binary")
})

test_that("an interrupt cancels the fit", {
  skip_on_os("windows")
  interrupt <- function(line) if (!is.null(line)) tools::pskill(Sys.getpid(), tools::SIGINT)
  local_mocked_bindings(progress_line = function() interrupt)
  endless <- function() fit(mpg ~ wt, mtcars, name = "endless", warmup = 1e8, thin = 1e6)
  expect_identical(tryCatch(endless(), interrupt = function(condition) "stopped"), "stopped")
  expect_identical(load_fit("endless")$info$status, "cancelled")
})

test_that("a figure is a file, and shows in a knitted document", {
  withr::local_dir(withr::local_tempdir())
  cars <- quietly(fit(mpg ~ wt, mtcars))
  expect_match(readLines(plot(cars, "trace", file = "trace.svg"), warn = FALSE), ">wt<", all = FALSE)
  page <- knitr::knit(text = c("```{r}", "plot(cars)", "```"), quiet = TRUE)
  expect_true(file.exists(sub(".*\\]\\((figure/[^)]*)\\).*", "\\1", page)))
})
