# Returns the draws after warm-up, with the columns .chain, .iteration and .draw.
draws_table <- function(x, ...) {
  folder <- local_folder()
  path <- file.path(folder, "draws.parquet")
  ask(x, "export", to = "parquet", output = path, ...)
  nanoparquet::read_parquet(path, options = nanoparquet::parquet_options(class = character()))
}

index_columns <- c(".chain", ".iteration", ".draw")

is_sampler <- function(names) endsWith(names, "__") & names != "lp__"

draws_matrix <- function(x, variable, ...) {
  draws <- draws_table(x, variables = variable, ...)
  as.matrix(draws[!names(draws) %in% index_columns], rownames.force = FALSE)
}

#' Draws of a fit, for posterior, loo and bayesplot
#'
#' @param x,object A fit from [fit()], [stan()] or [load_fit()].
#' @param variables Names or patterns, such as `"beta"` or `"divergent__"`. By default, all but the sampler's columns.
#' @param newdata For a formula fit, rows to use instead of the fitted ones.
#' @param variable The variable that holds the draws, if a Stan program calls it something else.
#' @param ... For `loo`, arguments of [loo::loo()], which then does the computing. The others take none.
#' @return `as_draws` gives a `draws_df`, and `loo` a `psis_loo`. The others give a matrix with a row for each draw,
#'   chain after chain, and a column for each observation.
#' @name draws
#' @exportS3Method posterior::as_draws
as_draws.mixwell_fit <- function(x, variables = NULL, ...) {
  draws <- draws_table(x, variables = variables)
  posterior::as_draws_df(if (is.null(variables)) draws[!is_sampler(names(draws))] else draws)
}

#' @importFrom rstantools log_lik
#' @export
rstantools::log_lik

#' @importFrom rstantools posterior_epred
#' @export
rstantools::posterior_epred

#' @importFrom rstantools posterior_predict
#' @export
rstantools::posterior_predict

#' @rdname draws
#' @method log_lik mixwell_fit
#' @export
log_lik.mixwell_fit <- function(object, newdata = NULL, variable = "log_lik", ...) {
  draws_matrix(object, variable, newdata = newdata, ...)
}

#' @rdname draws
#' @method posterior_epred mixwell_fit
#' @export
posterior_epred.mixwell_fit <- function(object, newdata = NULL, variable = "y_expected", ...) {
  draws_matrix(object, variable, newdata = newdata, ...)
}

#' @rdname draws
#' @method posterior_predict mixwell_fit
#' @export
posterior_predict.mixwell_fit <- function(object, newdata = NULL, variable = "y_rep", ...) {
  draws_matrix(object, variable, newdata = newdata, ...)
}

#' @rdname draws
#' @exportS3Method loo::loo
loo.mixwell_fit <- function(x, ...) {
  if (...length() > 0) {
    return(loo::loo(unclass(posterior::as_draws_array(as_draws.mixwell_fit(x, "log_lik"))), ...))
  }
  answer <- ask(x, "loo")
  each <- answer$pointwise
  cases <- rep(seq_along(each$elpd_loo), if (is.null(each$counts)) 1 else each$counts)
  each <- lapply(each, function(values) as.double(values)[cases])
  totals <- c("elpd_loo", "p_loo", "looic")
  estimates <- cbind(Estimate = unlist(answer[totals]), SE = unlist(answer[paste0("se_", totals)]))
  unknown <- rep(NA_real_, length(cases))
  pointwise <- cbind(
    elpd_loo = each$elpd_loo, mcse_elpd_loo = unknown, p_loo = each$p_loo, looic = -2 * each$elpd_loo,
    influence_pareto_k = each$pareto_k
  )
  structure(
    list(estimates = estimates, pointwise = pointwise, diagnostics = list(pareto_k = each$pareto_k, n_eff = unknown)),
    dims = c(answer$draws, length(cases)), model_name = x$name, class = c("psis_loo", "importance_sampling_loo", "loo")
  )
}
