#' Fit a formula or a Stan program
#'
#' Both run the `mixwell` binary, which is the one that the environment variable `MIXWELL` names, or else the one on
#' the path. The fit is kept in the workspace that `MIXWELL_WORKSPACE` names, or else in `.mixwell`, so it is there in
#' the app and in later sessions.
#'
#' An error of the binary has the classes `mixwell_error` and `mixwell_<code>`, such as `mixwell_name_taken`.
#'
#' @param formula A formula, a `bf()` of several, or the text of one.
#' @param data For `fit`, a data frame. For `stan`, a named list, or a data frame whose columns are the program's
#'   vectors. Either takes the path of a file.
#' @param family The name of a family, or one of R's or brms's family objects, whose link is then used.
#' @param ... Flags of `mixwell fit`, with `_` for `-`: `chains`, `warmup`, `draws`, `adapt_delta`, `prior`, `name`,
#'   `replace` and so on.
#' @param seed By default it comes from R's generator, so that [set.seed()] repeats a fit.
#' @return A `mixwell_fit`; see [summary.mixwell_fit()] for what to do with it.
#' @examplesIf nzchar(Sys.getenv("MIXWELL"))
#' cars <- fit(mpg ~ wt, mtcars)
#' coin <- stan("data { int k; } parameters { real<lower=0, upper=1> p; } model { k ~ binomial(10, p); }", list(k = 3))
#' @export
fit <- function(formula, data, family = "gaussian", ..., seed = sample.int(1e9, 1)) {
  if (inherits(list(...)[["prior"]], "brmsprior")) {
    abort("Give priors as text, such as \"wt ~ normal(0, 5)\", or use mixwell::brm.", code = "usage")
  }
  folder <- local_folder()
  stem <- file_stem(substitute(data), "data")
  written <- substitute(formula)
  if (is.call(written) && identical(written[[1]], quote(bf))) formula <- deparse1(written) # brms need not be there
  if (inherits(formula, "formula") && is.data.frame(data)) {
    model <- with_outside_variables(formula, data)
    formula <- model$formula
    data <- model$data
  }
  if (is.list(formula) && missing(family) && !is.null(formula$family)) family <- formula$family
  options <- c(list(formula = formula_text(formula), seed = seed), family_options(family), list(...))
  make_fit("fit", table_file(data, folder, stem), options, folder)
}

#' @rdname fit
#' @param file The path of a Stan program, or its text.
#' @param code The text of a Stan program.
#' @param init,truth Initial and known values of parameters, as named lists or paths.
#' @export
stan <- function(file = NULL, data = NULL, ..., code = NULL, init = NULL, truth = NULL, seed = sample.int(1e9, 1)) {
  if (is.null(file) == is.null(code)) abort("Give either the file or the code of a program.", code = "usage")
  folder <- local_folder()
  values <- list(data = data, init = init, truth = truth)
  options <- c(Map(values_file, values, folder, names(values)), list(seed = seed, ...))
  if (is.null(code) && length(file) == 1 && (!grepl("[{\n]", file) || file.exists(file))) {
    return(make_fit("fit", path.expand(file), options, folder))
  }
  make_fit("fit", program_file(c(file, code), folder), c(options, include_path = getwd()), folder)
}

#' @rdname fit
#' @param name The name of a fit in the workspace.
#' @export
load_fit <- function(name) {
  workspace <- current_workspace()
  new_fit(ask(list(ref = name, workspace = workspace), "show"), workspace)
}

program_file <- function(code, folder, stem = "model") {
  path <- file.path(folder, paste0(stem, ".stan"))
  writeLines(enc2utf8(as.character(code)), path, useBytes = TRUE)
  path
}

make_fit <- function(command, files, options, folder) {
  workspace <- current_workspace()
  new_fit(run(command, files, options, workspace, folder)$fit, workspace)
}

# The ref follows the fit through a rename, and never leads to another that took its name.
new_fit <- function(info, workspace) {
  fields <- list(name = info$name, ref = paste0(info$name, "~", info$id), workspace = workspace, info = info)
  structure(fields, class = "mixwell_fit")
}

# As in lm(), a name that is no column is looked for where the formula was written.
with_outside_variables <- function(formula, data) {
  constants <- list()
  for (name in setdiff(all.vars(formula), names(data))) {
    value <- get0(name, environment(formula))
    if (is.null(value) || !is.atomic(value) || identical(value, baseenv()[[name]])) next
    if (length(value) == nrow(data)) data[[name]] <- value else constants[[name]] <- value
  }
  for (name in intersect(all.vars(formula), names(data))) {
    if (!is.null(attr(data[[name]], "contrasts"))) {
      abort(name, " has contrasts of its own, which are not supported. Remove them, or use mixwell::brm.")
    }
  }
  list(formula = do.call(substitute, list(formula, constants)), data = data)
}

formula_text <- function(formula) {
  if (is.character(formula)) return(formula)
  if (inherits(formula, "mvbrmsformula")) abort("Give a formula of several responses as text.", code = "usage")
  if (!inherits(formula, "brmsformula")) return(deparse1(formula))
  fixed <- sprintf("%s = %s", names(formula$pfix), formula$pfix)
  parts <- c(vapply(c(formula$formula, formula$pforms), deparse1, ""), fixed)
  sprintf("bf(%s)", paste(c(parts, if (isTRUE(attr(formula$formula, "nl"))) "nl = TRUE"), collapse = ", "))
}

family_options <- function(family) {
  if (identical(family, "Gamma")) family <- stats::Gamma
  if (is.function(family)) family <- family()
  if (is.character(family)) list(family = family) else list(family = tolower(family$family), link = family$link)
}
