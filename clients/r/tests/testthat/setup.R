# The tests run the real binary, in a workspace and a cache folder of their own.
withr::local_envvar(
  MIXWELL_WORKSPACE = withr::local_tempdir(.local_envir = teardown_env()),
  XDG_CACHE_HOME = withr::local_tempdir(.local_envir = teardown_env()),
  MIXWELL_DATABASE = NA, .local_envir = teardown_env()
)

quietly <- suppressMessages

mean_of <- function(fit, ...) {
  rows <- summary(fit, ...)
  stats::setNames(rows$mean, rows$name)
}
