skip_if_not_installed("brms")

test_that("brm gives a brmsfit that brms and marginaleffects work on", {
  chicks <- as.data.frame(ChickWeight)[ChickWeight$Time %% 6 == 0, ]
  made <- quietly(brm(log(weight) ~ Time + (Time | Chick), chicks, chains = 2, iter = 1500, seed = 1))
  expect_s3_class(made, "brmsfit")
  expect_identical(brms::ndraws(made), 1500L)
  expect_false(any(startsWith(brms::variables(made), "z_")))
  # The estimate and standard error of lme4::lmer.
  expect_equal(brms::fixef(made)["Time", 1:2], c(Estimate = 0.08146, Est.Error = 0.00316), tolerance = 0.02)
  expect_output(print(suppressWarnings(summary(made))), "cor\\(Intercept,Time\\)")
  expect_s3_class(brms::pp_check(made, ndraws = 2), "ggplot")
  expect_s3_class(suppressWarnings(brms::loo(made)), "loo")
  expect_named(brms::conditional_effects(made, resolution = 2), "Time")
  slope <- marginaleffects::avg_slopes(made, variables = "Time", type = "link", re_formula = NA)
  expect_equal(slope$estimate, 0.08146, tolerance = 0.02)

  early <- chicks[chicks$Time < 15, ]
  again <- quietly(update(made, . ~ Time, newdata = early, control = list(adapt_delta = 0.9)))
  expect_equal(brms::fixef(again)[, 1], coef(lm(log(weight) ~ Time, early)), tolerance = 0.01, ignore_attr = TRUE)
  expect_identical(brms::ndraws(again), 1500L)
  expect_identical(brms::control_params(again)$adapt_delta, 0.9)

  imported <- quietly(import_fit(again))
  expect_equal(loo::loo(imported)$estimates, brms::loo(again)$estimates, tolerance = 0.005)
  expect_identical(ask(imported, "coverage")$n, nrow(early))
})

test_that("a file is used until the model changes", {
  file <- withr::local_tempfile()
  expect_no_warning(first <- quietly(brm(mpg ~ wt, mtcars, file = file)))
  expect_identical(brms::fixef(brm(mpg ~ wt, mtcars, file = file, file_refit = "on_change")), brms::fixef(first))
  changed <- quietly(brm(mpg ~ 1, mtcars, file = file, file_refit = "on_change"))
  expect_identical(rownames(brms::fixef(changed)), "Intercept")
})

test_that("init = 0 starts every parameter at 0", {
  # No random start meets a likelihood that is zero unless the slope is within 1e-12 of 0.
  barrier <- brms::stanvar(scode = "if (abs(b[1]) > 1e-12) reject(1);", block = "model")
  made <- suppressWarnings(quietly(brm(mpg ~ wt, mtcars, stanvars = barrier, init = 0, chains = 1, iter = 20)))
  expect_lt(max(abs(as.matrix(made, variable = "b_wt"))), 1e-12)
})
