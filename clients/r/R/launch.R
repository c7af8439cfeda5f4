#' Open the app on a fit
#'
#' A fit made elsewhere is first copied into the workspace, with its sampler's columns, program, data, log-likelihood
#' and predictions where it has them. A server that is running for the workspace is used. Otherwise one is started in
#' the background, and ends with this R session.
#'
#' @param x A `stanfit`, `stanreg`, `brmsfit`, `CmdStanMCMC` or `mcmc.list`; anything else that
#'   [posterior::as_draws_df()] takes; a `mixwell_fit` or its name; or `NULL` for the list of fits.
#' @param data The data as a named list, for predictive checks of a fit that does not hold them.
#' @param ... Flags of `mixwell import`, such as `name` and `replace`.
#' @param browse Whether to open a browser.
#' @return `launch` gives the address, invisibly. `import_fit` only copies the fit, and gives a `mixwell_fit`.
#' @examplesIf interactive()
#' launch(posterior::example_draws())
#' @export
launch <- function(x = NULL, data = NULL, ..., browse = interactive()) {
  if (is.character(x)) x <- load_fit(x)
  if (!is.null(x) && !inherits(x, "mixwell_fit")) x <- import_as(file_stem(substitute(x), "draws"), x, data, ...)
  url <- server_url(if (is.null(x)) current_workspace() else x$workspace)
  page <- if (!is.null(x)) paste0("fits/", utils::URLencode(x$ref, reserved = TRUE, repeated = TRUE))
  url <- sub("/?", paste0("/", page, "?"), url, fixed = TRUE)
  if (browse) utils::browseURL(url) else message("The app is at ", url)
  invisible(url)
}

# Holds the servers that this session started, which would otherwise end at the next garbage collection.
session <- new.env()

server_url <- function(workspace) {
  log <- tempfile("mixwell")
  server <- start("serve", NULL, list(reuse = TRUE, no_open = TRUE), workspace, "|", log)
  session$servers <- c(Filter(function(other) other$is_alive(), session$servers), server)
  while (server$is_incomplete_output()) {
    server$poll_io(200)
    url <- server$read_output_lines(1)
    if (length(url) > 0) return(url)
  }
  server$wait()
  relay(readLines(log, encoding = "UTF-8"), server$get_exit_status())
}

#' @rdname launch
#' @export
import_fit <- function(x, data = NULL, ...) import_as(file_stem(substitute(x), "draws"), x, data, ...)

import_as <- function(stem, x, data, ...) {
  folder <- local_folder()
  parts <- fit_parts(x)
  columns <- c(as.list(as.data.frame(posterior::as_draws_df(parts$draws))), as.data.frame(parts$sampler))
  # The binary counts all columns as parameters, but for those in ArviZ's groups.
  names(columns) <- sub("^(log_lik(\\[.*)?)$", "('log_likelihood', '\\1')", names(columns))
  names(columns) <- sub("^(\\w+_rep\\[[0-9,]+\\])$", "('posterior_predictive', '\\1')", names(columns))
  options <- list(
    data = values_file(if (is.null(data)) parts$data else data, folder, "data"),
    program = if (any(nzchar(parts$program))) program_file(parts$program, folder),
    max_depth = parts$control[["max_treedepth"]], adapt_delta = parts$control[["adapt_delta"]]
  )
  options <- utils::modifyList(options, list(...))
  make_fit("import", write_columns(columns, file.path(folder, paste0(stem, ".parquet"))), options, folder)
}

# Returns a fit's draws and, if it has them, its sampler's columns and settings, program and data.
fit_parts <- function(x) {
  if (inherits(x, "CmdStanMCMC")) {
    # A fit that was read from CSV files has neither data nor program.
    if_known <- function(value) tryCatch(value, error = function(e) NULL, warning = function(w) NULL)
    path <- if_known(x$data_file())
    return(list(
      draws = posterior::bind_draws(x$draws(format = "draws_array"), x$sampler_diagnostics(format = "draws_array")),
      control = x$metadata(), program = if_known(x$code()), data = if (isTRUE(file.exists(as.character(path)))) path
    ))
  }
  if (inherits(x, "brmsfit")) {
    parts <- stanfit_parts(x$fit)
    parts[c("program", "data")] <- list(brms::stancode(x), unclass(brms::standata(x)))
    return(with_predictions(parts, x))
  }
  if (inherits(x, "stanreg")) {
    requireNamespace("rstanarm", quietly = TRUE)
    parts <- stanfit_parts(x$stanfit)
    dimnames(parts$draws)[[3]] <- sub("^log-posterior$", "lp__", dimnames(parts$draws)[[3]])
    y <- rstanarm::get_y(x)
    if (is.matrix(y)) y <- y[, 1] # the successes
    if (is.factor(y)) y <- as.integer(y) - (nlevels(y) == 2)
    predictors <- Filter(function(column) is.numeric(column) && NCOL(column) == 1, stats::model.frame(x)[-1])
    parts$data <- c(list(y = y), predictors[setdiff(names(predictors), "y")])
    return(with_predictions(parts, x))
  }
  if (inherits(x, "stanfit")) stanfit_parts(x) else list(draws = x)
}

stanfit_parts <- function(x) {
  requireNamespace("rstan", quietly = TRUE)
  sampled <- !is.null(attr(x@sim$samples[[1]], "sampler_params"))
  list(
    draws = as.array(x), program = x@stanmodel@model_code, control = x@stan_args[[1]]$control,
    sampler = if (sampled) do.call(rbind, rstan::get_sampler_params(x, inc_warmup = FALSE))
  )
}

# A table of draws may have about this many columns and cells.
most_columns <- 32000
most_cells <- 1e8

with_predictions <- function(parts, x) {
  size <- dim(parts$draws)
  width <- size[3] + 2 * stats::nobs(x)
  if (width > most_columns || width * size[1] * size[2] > most_cells) {
    message("The log-likelihood and the predictions were left out, for their size.")
    return(parts)
  }
  parts$draws <- posterior::as_draws_array(parts$draws)
  for (name in c("log_lik", "y_rep")) {
    values <- tryCatch(if (name == "log_lik") log_lik(x) else posterior_predict(x), error = conditionMessage)
    if (!is.numeric(values) || !is.matrix(values)) {
      message(name, " was left out: ", if (length(values) == 1) values else "it is not a number for each observation.")
      next
    }
    names <- list(NULL, NULL, sprintf("%s[%d]", name, seq_len(ncol(values))))
    values <- posterior::as_draws_array(array(as.double(values), c(size[1:2], ncol(values)), names))
    parts$draws <- posterior::bind_draws(parts$draws, values)
  }
  parts
}
