api <- function(url, page) {
  connection <- url(
    paste0(sub("/fits/", "/api/fits/", sub("\\?.*", "", url)), "/", page),
    headers = c(Authorization = paste("Bearer", sub(".*token=", "", url)))
  )
  on.exit(close(connection))
  jsonlite::fromJSON(readLines(connection, warn = FALSE))
}

test_that("the app shows the R-hat, ESS and divergences of an rstanarm fit", {
  skip_if_not_installed("rstanarm")
  made <- suppressWarnings(rstanarm::stan_glmer(
    mpg ~ wt + (1 | cyl), mtcars, chains = 2, iter = 400, adapt_delta = 0.6, seed = 1, refresh = 0
  ))
  url <- quietly(launch(made))
  ours <- api(url, "summary")$variables
  theirs <- posterior::summarise_draws(as.array(made), "rhat", "ess_bulk", "ess_tail")
  expect_equal(as.list(ours[match(theirs$variable, ours$name), names(theirs)[-1]]), lapply(theirs[-1], as.double))
  expect_false(any(startsWith(ours$name, "log_lik")))
  divergences <- rstan::get_num_divergent(made$stanfit)
  expect_gt(divergences, 0)
  expect_equal(api(url, "diagnose")$measures$divergences, divergences)
  expect_equal(api(url, "loo")$elpd_loo, suppressWarnings(loo::loo(made))$estimates[1, 1], tolerance = 0.005)
  expect_identical(load_fit("made")$info$settings$max_depth, 15L)
  expect_identical(api(url, "coverage")$n, 32L)
  expect_identical(sub("/fits/.*", "", url), sub("/\\?.*", "", quietly(launch())))
})

test_that("draws and coda's chains keep their values", {
  draws <- posterior::example_draws()
  chains <- coda::mcmc.list(lapply(1:4, function(chain) coda::mcmc(unclass(draws)[, chain, ])))
  for (x in list(draws, posterior::as_draws_rvars(draws), chains)) {
    expect_equal(posterior::as_draws_array(quietly(import_fit(x))), draws)
  }
})
